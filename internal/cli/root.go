// Package cli is the muster command: its root, and the commands that are too small for a package of their own.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/cli/clustercmd"
	"github.com/muster-mr/muster/internal/cli/daemoncmd"
	"github.com/muster-mr/muster/internal/cli/fscmd"
	"github.com/muster-mr/muster/internal/cli/gocmd"
	"github.com/muster-mr/muster/internal/cli/jobcmd"
	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/cli/reruncmd"
	"github.com/muster-mr/muster/internal/cli/schedulercmd"
	"github.com/muster-mr/muster/internal/cli/streamcmd"
	"github.com/muster-mr/muster/internal/version"
)

// Main runs the command line and returns its exit code.
func Main(args []string) int {
	root := &cobra.Command{
		Use:     "muster",
		Short:   "Run MapReduce jobs on a laptop or a cluster",
		Version: version.Release,
		Example: `  muster example wordcount books counts
  muster streaming -input logs -output hits -mapper map.py -reducer reduce.py -files map.py,reduce.py
  muster job status last`,
	}
	kit.AddGroup(root, "Run jobs:",
		streamcmd.Streaming(),
		gocmd.Run(),
		gocmd.Example(),
		streamcmd.Jar(),
	)
	kit.AddGroup(root, "Look after jobs and data:",
		jobcmd.New(gocmd.New(), reruncmd.New()),
		fscmd.New(),
		clustercmd.UI(),
	)
	kit.AddGroup(root, "Run a cluster:",
		daemoncmd.Dev(),
		daemoncmd.JobTracker(),
		daemoncmd.TaskTracker(),
		schedulercmd.New(),
		clustercmd.Tracker(),
		clustercmd.Queue(),
		clustercmd.Admin(daemoncmd.Restore()),
		clustercmd.Token(),
		clustercmd.Login(),
	)
	root.AddCommand(
		confCommand(),
		versionCommand(),
	)
	return kit.Execute(root, args)
}
