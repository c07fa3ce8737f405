package clustercmd

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/muster-mr/muster/internal/proto/api"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/jobtracker"
)

// JobTracker returns "muster jobtracker".
func JobTracker() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobtracker",
		Short: "Run a cluster's master",
		Long: `Run a JobTracker in the foreground, and print the command that joins a worker to it. Beyond loopback it serves TLS.
It records an admin's token in $MUSTER_HOME, and the workers' in join.token there; only a terminal is shown that one.
SIGHUP reloads the settings, and replaces either token if it is lost or revoked.`,
		Example: "  muster jobtracker --listen 0.0.0.0:8021 --scheduler fair",
		Args:    cobra.NoArgs,
	}
	advertise := cmd.Flags().String("advertise", "", "the `HOST[:PORT]` by which others reach it (default: the listen address, or the first interface's)")
	read := jobTrackerFlags(cmd, func(s *conf.JobTracker) { s.Advertise = cmp.Or(*advertise, s.Advertise) })
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, flush, err := read()
		if err != nil {
			return err
		}
		defer flush()
		ctx, stop := cmdutil.Interruptible(cmd.Context())
		defer stop()
		hangups := catchHangups()
		server, err := jobtracker.Start(ctx, options)
		if err != nil {
			return failedStart(err)
		}
		role := "ready"
		jt := server.Leader()
		if jt == nil && options.Settings.Failover.On() {
			role = "ready, as a standby,"
		} else if jt == nil || jt.Ready() != nil {
			<-server.Done()
			return failedStart(server.Close())
		}
		out := &announcer{cmd: cmd, server: server, log: options.Log}
		err = out.announce(fmt.Sprintf("The JobTracker is %s at %s.", role, server.URL))
		if err == nil {
			serveUntilDone(ctx, server, hangups, options, func() {
				if err := out.announce("The join token is new."); err != nil {
					options.Log.Error(err)
				}
			})
		}
		return errors.Join(err, server.Close())
	}
	return cmd
}

// announcer publishes the two tokens that a JobTracker makes for itself: its owner's and the trackers'.
type announcer struct {
	cmd    *cobra.Command
	server *jobtracker.Server
	log    logrus.FieldLogger
	// last is the join token's secret when it was last announced.
	last *string
}

// announce records both tokens. If the join token is new, it prints leadIn and the command that joins a worker.
func (a *announcer) announce(leadIn string) error {
	owner, join, err := a.server.Tokens()
	token := client.EncodeToken(api.Endpoint(join))
	if err == nil && owner.Token != "" {
		err = recordCluster(a.server, api.Endpoint(owner), a.log)
	}
	if err == nil && join.Token != "" {
		err = writeJoinFile(token)
	}
	if err != nil || a.last != nil && *a.last == join.Token {
		return err
	}
	a.last = &join.Token
	switch {
	case join.Token == "":
		return cmdutil.Printf(a.cmd, "%s Its tokens have been revoked: make others with \"muster token create\".\n", leadIn)
	case cmdutil.IsTerminal(a.cmd.OutOrStdout()):
		return cmdutil.Printf(a.cmd, "%s On each worker, run:\n\n  muster tasktracker --join %s\n\n", leadIn, token)
	}
	// Anything but a terminal may be a log, which others read and keep.
	return cmdutil.Printf(a.cmd, "%s On each worker, run this with a copy of the file, or with the token in it:\n\n  muster tasktracker --join %s\n\n", leadIn, joinFile())
}
