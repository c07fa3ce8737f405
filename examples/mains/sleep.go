//go:build ignore

// Build this with "go build examples/mains/sleep.go" and run it with "muster run ./sleep".
package main

import "github.com/muster-mr/muster/examples/sleep"

func main() { sleep.Program.Main() }
