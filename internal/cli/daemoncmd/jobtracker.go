package daemoncmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/internal/home"
	"github.com/muster-mr/muster/jobtracker/server"
)

// JobTracker returns "muster jobtracker".
func JobTracker() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "jobtracker",
		Short:   "Run a cluster's master",
		Long:    "Run a JobTracker in the foreground, and print the command that joins a worker to it. SIGHUP reloads the settings.",
		Example: "  muster jobtracker --listen 0.0.0.0:8021 --scheduler fair",
		Args:    cobra.NoArgs,
	}
	read := masterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := read()
		if err != nil {
			return err
		}
		ctx, stop := kit.Interruptible(cmd.Context())
		defer stop()
		hangups := catchHangups()
		master, err := server.Start(ctx, options)
		if err != nil {
			return kit.Refuse(err)
		}
		role := "ready"
		if jt := master.Leader(); jt == nil && options.Settings.Failover.On() {
			role = "ready, as a standby,"
		} else if jt == nil || jt.Ready() != nil {
			<-master.Done()
			return kit.Refuse(master.Close())
		}
		if err = home.WriteEndpoint(master.Endpoint); err == nil {
			err = kit.Printf(cmd, "The JobTracker is %s at %s. On each worker, run:\n\n  muster tasktracker --join %s\n\n",
				role, master.URL, client.EncodeToken(master.Endpoint))
		}
		if err == nil {
			serveUntilDone(ctx, master, hangups, options)
		}
		return errors.Join(err, master.Close())
	}
	return cmd
}
