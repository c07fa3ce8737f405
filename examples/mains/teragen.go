//go:build ignore

// Build this with "go build examples/mains/teragen.go" and run it with "muster run ./teragen".
package main

import "github.com/muster-mr/muster/examples/tera"

func main() { tera.Gen.Main() }
