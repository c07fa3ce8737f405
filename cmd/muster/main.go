// Muster is a MapReduce cluster and its command line in one binary.
package main

import (
	"os"

	"github.com/muster-mr/muster/internal/builtin"
	"github.com/muster-mr/muster/internal/cli"
	"github.com/muster-mr/muster/internal/pluginhost"
	"github.com/muster-mr/muster/internal/task"
	"github.com/muster-mr/muster/internal/worker"
)

func main() {
	if os.Getenv(task.WorkerEnv) != "" {
		worker.Serve(builtin.Runner())
	}
	pluginhost.ServeBuiltin()
	os.Exit(cli.Main(os.Args[1:]))
}
