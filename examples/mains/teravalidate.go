//go:build ignore

// Build this with "go build examples/mains/teravalidate.go" and run it with "muster run ./teravalidate".
package main

import "github.com/muster-mr/muster/examples/tera"

func main() { tera.Validate.Main() }
