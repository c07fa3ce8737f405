package daemoncmd

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/internal/home"
	"github.com/muster-mr/muster/jobtracker/server"
)

// JobTracker returns "muster jobtracker".
func JobTracker() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobtracker",
		Short: "Run a cluster's master",
		Long: `Run a JobTracker in the foreground, and print the command that joins a worker to it. Beyond loopback it serves TLS.
It records an admin's token in $MUSTER_HOME. SIGHUP reloads the settings, and replaces either token if it is lost or revoked.`,
		Example: "  muster jobtracker --listen 0.0.0.0:8021 --scheduler fair",
		Args:    cobra.NoArgs,
	}
	advertise := cmd.Flags().String("advertise", "", "the `HOST[:PORT]` by which others reach it (default: the listen address, or the first interface's)")
	read := masterFlags(cmd, func(s *conf.JobTracker) { s.Advertise = cmp.Or(*advertise, s.Advertise) })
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
		out := &announcer{cmd: cmd, master: master}
		if err = out.announce(fmt.Sprintf("The JobTracker is %s at %s.", role, master.URL)); err == nil {
			serveUntilDone(ctx, master, hangups, options, func() {
				if err := out.announce("The join token is new."); err != nil {
					options.Log.Error(err)
				}
			})
		}
		return errors.Join(err, master.Close())
	}
	return cmd
}

// announcer hands out a JobTracker's two standing tokens.
type announcer struct {
	cmd     *cobra.Command
	master  *server.Server
	printed *string
}

// announce records the owner's token, and prints the trackers' after a lead-in unless it has done so before.
func (a *announcer) announce(leadIn string) error {
	owner, join, err := a.master.Tokens()
	if err == nil && owner.Token != "" {
		err = record(a.master, owner)
	}
	if err != nil || a.printed != nil && *a.printed == join.Token {
		return err
	}
	if a.printed = &join.Token; join.Token == "" {
		return kit.Printf(a.cmd, "%s Its tokens have been revoked: make others with \"muster token create\".\n", leadIn)
	}
	return kit.Printf(a.cmd, "%s On each worker, run:\n\n  muster tasktracker --join %s\n\n", leadIn, client.EncodeToken(join))
}

// record makes a cluster the one that this $MUSTER_HOME uses.
func record(master *server.Server, endpoint api.Endpoint) error {
	if endpoint.Pin != "" {
		if err := home.WriteAuthority(master.Authority()); err != nil {
			return err
		}
	}
	return home.WriteEndpoint(endpoint)
}
