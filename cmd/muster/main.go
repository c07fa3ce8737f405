// Muster is a MapReduce cluster and its command line in one binary.
package main

import (
	"os"

	"github.com/muster-mr/muster/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
