//go:build ignore

// Build this with "go build examples/mains/join.go" and run it with "muster run ./join".
package main

import "github.com/muster-mr/muster/examples/join"

func main() { join.Program.Main() }
