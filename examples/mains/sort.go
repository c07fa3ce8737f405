//go:build ignore

// Build this with "go build examples/mains/sort.go" and run it with "muster run ./sort".
package main

import "github.com/muster-mr/muster/examples/sort"

func main() { sort.Program.Main() }
