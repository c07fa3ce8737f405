package jobcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/cmd/muster/internal/jobview"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/job/runner"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
)

// errHungUp is why the context of a command ends when its terminal closes.
const errHungUp = runner.Leave("the terminal has closed")

// withRunner opens the cluster that the options name and calls use with a runner. Ctrl-C, a closed terminal and
// --timeout cancel the context. By then the options hold the JobTracker's defaults.
func withRunner(cmd *cobra.Command, options *cmdutil.JobOptions, use func(context.Context, *runner.Runner) error) (err error) {
	// A reader of the progress may leave early, as head does. That must not end the command, and with it an embedded job.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)
	ctx := cmd.Context()
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Timeout)
		defer cancel()
		defer func() {
			if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = &cmdutil.ExitError{Code: cmdutil.ExitTimeout, Err: fmt.Errorf("--timeout %s ran out", options.Timeout)}
			}
		}()
	}
	view := jobview.New(cmd.ErrOrStderr(), options.HadoopLog)
	embedded, err := options.Cluster.IsEmbedded()
	switch {
	case err != nil:
		return err
	case embedded && options.Detach:
		return cmdutil.Refusef("--detach needs a cluster that outlives this command: start 'muster dev' or name one with --cluster")
	case embedded && options.Key != "":
		unlock, err := runner.LockKey(ctx, options.Key, view)
		if err != nil {
			return err
		}
		defer unlock()
	}
	settings := func() (conf.Settings, error) { return options.Settings, nil }
	return options.Cluster.Use(ctx, settings, func(ctx context.Context, cluster *cmdutil.Cluster) error {
		ctx, stop := untilHangUp(storage.WithOutageWarnings(ctx, view.Warn))
		defer stop()
		r, err := runner.Open(ctx, &cluster.Session, view)
		if err != nil {
			return err
		}
		defer r.Close()
		options.AddClusterDefaults(r.Cluster().Properties)
		r.Options = runnerOptions(cmd, options)
		return use(ctx, r)
	})
}

// runnerOptions turns a command line's options into a runner's.
func runnerOptions(cmd *cobra.Command, o *cmdutil.JobOptions) runner.Options {
	stdout := cmd.OutOrStdout()
	if o.JSON {
		stdout = nil
	}
	return runner.Options{
		Stdin: cmd.InOrStdin(), Stdout: stdout,
		Properties: o.Properties, Typed: o.Typed, Files: o.Files, Archives: o.Archives,
		Key: o.Key, Detach: o.Detach, Warnings: o.Warnings(false),
		OnResult: func(job api.JobDetail) error {
			switch {
			case o.JSON:
				return cmdutil.PrintJSON(cmd.OutOrStdout(), job)
			case o.Detach:
				return cmdutil.Printf(cmd, "%s\n", job.ID)
			}
			return nil
		},
	}
}

// untilHangUp returns a context that SIGHUP cancels with errHungUp. Under nohup the signal stays ignored.
func untilHangUp(parent context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	hangUps := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hangUps, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-hangUps:
			cancel(errHungUp)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(hangUps)
		cancel(nil)
	}
}
