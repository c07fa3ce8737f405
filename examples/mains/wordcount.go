//go:build ignore

// Build this with "go build examples/mains/wordcount.go" and run it with "muster run ./wordcount".
package main

import "github.com/muster-mr/muster/examples/wordcount"

func main() { wordcount.Program.Main() }
