//go:build ignore

// Build this with "go build examples/mains/groupby.go" and run it with "muster run ./groupby".
package main

import "github.com/muster-mr/muster/examples/groupby"

func main() { groupby.Program.Main() }
