//go:build ignore

// Build this with "go build examples/mains/grep.go" and run it with "muster run ./grep".
package main

import "github.com/muster-mr/muster/examples/grep"

func main() { grep.Program.Main() }
