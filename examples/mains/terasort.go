//go:build ignore

// Build this with "go build examples/mains/terasort.go" and run it with "muster run ./terasort".
package main

import "github.com/muster-mr/muster/examples/tera"

func main() { tera.Sort.Main() }
