package clustercmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/cmd/muster/internal/localcluster"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/syntax"
)

// maxDevTrackers is far more than one host can use.
const maxDevTrackers = 256

// Dev returns "muster dev".
func Dev() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run a whole cluster on this machine, in the foreground",
		Long:  "Run a JobTracker and TaskTrackers on loopback. Until it stops, your jobs run on it, and any login is set aside.",
		Example: `  muster dev
  muster dev --trackers 3 --scheduler ./myscheduler`,
		Args: cobra.NoArgs,
	}
	// An advertised address in the settings is meant for "muster jobtracker", not for this loopback cluster.
	read := jobTrackerFlags(cmd, func(s *conf.JobTracker) { s.Advertise = "" })
	trackers := cmd.Flags().Int("trackers", 1, "run `N` TaskTrackers")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, flush, err := read()
		if err != nil {
			return err
		}
		defer flush()
		if *trackers < 0 || *trackers > maxDevTrackers {
			return cmdutil.Refusef("--trackers takes 0 to %d", maxDevTrackers)
		}
		ctx, stop := cmdutil.Interruptible(cmd.Context())
		defer stop()
		hangups := catchHangups()
		cluster, err := localcluster.Start(ctx, options, *trackers)
		if err != nil {
			return failedStart(err)
		}
		err = recordCluster(cluster.Server, cluster.Endpoint, options.Log)
		if err == nil {
			err = cmdutil.Printf(cmd, "Muster is ready at %s with %s and the %s scheduler. `muster ui` signs you in to the web UI there; Ctrl-C stops it.\n",
				cluster.Endpoint.URLs[0], syntax.Count(*trackers, "tracker"), cmdutil.Line(cluster.Leader().SchedulerName()))
		}
		if err == nil {
			serveUntilDone(ctx, cluster.Server, hangups, options, func() {})
		}
		return errors.Join(err, restoreEarlierCluster(cluster.Endpoint), cluster.Close())
	}
	return cmd
}
