package jobrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/cli/follow"
	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/submit"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// killPatience is how long an interrupted command waits for its job's processes to end.
const killPatience = 30 * time.Second

// Runner runs jobs one after another on one cluster.
type Runner struct {
	cmd     *cobra.Command
	options *Options
	cluster *kit.Cluster
	view    follow.View
	// jobs counts the calls of Run.
	jobs int
}

// With calls use with a Runner, and a context that Ctrl-C and --timeout cancel. Return its error from the command.
func With(cmd *cobra.Command, options *Options, use func(context.Context, *Runner) error) error {
	r := &Runner{cmd: cmd, options: options, view: follow.NewView(cmd.ErrOrStderr(), options.HadoopLog)}
	// A reader of the progress that leaves early, as head does, must not end the command and with it an embedded job.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)
	ctx := cmd.Context()
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Timeout)
		defer cancel()
	}
	release, err := r.admit(ctx)
	if err == nil {
		defer release()
		for _, warning := range options.Warnings() {
			r.view.Warn(warning)
		}
		settings := func() (conf.Settings, error) { return options.Settings, nil }
		err = options.Cluster.Use(ctx, settings, func(ctx context.Context, cluster *kit.Cluster) error {
			r.cluster = cluster
			// An embedded job cannot outlive its terminal, so it ends as after Ctrl-C, unless nohup is in charge.
			if cluster.Embedded && !signal.Ignored(syscall.SIGHUP) {
				var stop context.CancelFunc
				ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
				defer stop()
			}
			return use(ctx, r)
		})
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &kit.ExitError{Code: kit.ExitTimeout, Err: fmt.Errorf("--timeout %s ran out", options.Timeout)}
	}
	return err
}

// admit refuses options that cannot work together, and waits its turn for an embedded job's key.
func (r *Runner) admit(ctx context.Context) (release func(), _ error) {
	endpoint, err := r.options.Cluster.Endpoint()
	switch embedded := len(endpoint.URLs) == 0; {
	case err != nil:
		return nil, err
	case r.options.Detach && embedded:
		return nil, kit.Refusef("--detach needs a cluster that outlives this command: start 'muster dev' or name one with --cluster")
	case r.options.Detach && r.options.Timeout > 0:
		return nil, kit.Refusef("--timeout cannot watch a detached job: use 'muster job wait --timeout'")
	case r.options.Key != "" && embedded:
		return r.holdKey(ctx)
	}
	return func() {}, nil
}

// One runs a single job.
func One(cmd *cobra.Command, options *Options, request job.Request) error {
	return With(cmd, options, func(ctx context.Context, r *Runner) error {
		_, err := r.Run(ctx, request)
		return err
	})
}

// Cluster sums up the cluster that the jobs run on.
func (r *Runner) Cluster(ctx context.Context) (cluster api.Cluster, err error) {
	if r.jobs <= 1 {
		// A cluster that has never answered is not waited for.
		return r.cluster.Cluster(ctx)
	}
	err = r.retry(ctx, func() (err error) {
		cluster, err = r.cluster.Cluster(ctx)
		return err
	})
	return cluster, err
}

func (r *Runner) retry(ctx context.Context, call func() error) error {
	return r.cluster.Retry(ctx, r.view.Warn, func(func()) error { return call() })
}

// Run submits a job with the command line's properties and files, shows its progress and reports its end.
// The request's own properties win. The error is nil only if the job succeeded or was detached.
func (r *Runner) Run(ctx context.Context, request job.Request) (api.JobDetail, error) {
	if r.jobs++; r.jobs > 1 && r.options.Detach {
		return api.JobDetail{}, kit.Refusef("--detach cannot run a chain of jobs, because each waits for the one before; only the first was submitted")
	}
	accepted, own, err := r.submit(ctx, r.complete(request))
	if err != nil {
		return api.JobDetail{}, err
	}
	detail := api.JobDetail{Job: accepted}
	if !r.options.Detach {
		detail, err = r.attach(ctx, accepted, own)
	} else if !r.options.JSON {
		err = kit.Printf(r.cmd, "%s\n", accepted.ID)
	}
	if r.options.JSON {
		err = cmp.Or(err, kit.PrintJSON(r.cmd.OutOrStdout(), detail))
	}
	return detail, err
}

func (r *Runner) complete(request job.Request) job.Request {
	request.Properties = r.options.Properties.With(request.Properties)
	request.Files = slices.Concat(r.options.Files, request.Files)
	request.Archives = slices.Concat(r.options.Archives, request.Archives)
	return request
}

// submit returns the job to follow. own is nil if that is an earlier one with the same key.
func (r *Runner) submit(ctx context.Context, request job.Request) (accepted api.Job, own *submit.Job, err error) {
	cluster, err := r.Cluster(ctx)
	if err != nil {
		return accepted, nil, err
	}
	if scheduler := cluster.Scheduler; scheduler.Fallback != "" {
		r.view.Warn("the cluster runs its fallback scheduler " + scheduler.Name + ": see 'muster scheduler status'")
	}
	// The key comes first, because the earlier run may have written the output or used up the input.
	if earlier, found, err := r.earlier(ctx, request); found || err != nil {
		return earlier, nil, err
	}
	if own, err = submit.Prepare(ctx, request, cluster); err != nil {
		return accepted, nil, kit.Refuse(err)
	}
	defer own.Close()
	r.advise(own)
	err = r.retry(ctx, func() (err error) {
		accepted, err = own.Send(ctx, r.cluster.Client, r.key())
		return err
	})
	if err == nil && own.Is(accepted) {
		return accepted, own, nil
	}
	r.unstage(ctx, own)
	if err == nil {
		err = r.adopt(ctx, accepted, request)
	}
	return accepted, nil, err
}

// advise speaks before the job runs, while its author can still save the wait.
func (r *Runner) advise(own *submit.Job) {
	if r.jobs == 1 { // The others of a chain have the same command line.
		for _, doubt := range own.Doubts {
			r.view.Warn(doubt)
		}
	}
	if own.Note != "" {
		r.view.Note(own.Note)
	}
}

func (r *Runner) unstage(ctx context.Context, own *submit.Job) {
	if err := own.Unstage(ctx); err != nil {
		r.view.Warn("Cannot remove the unfinished output: " + err.Error())
	}
}

// attach follows a job to its end, and kills it if ctx ends first.
func (r *Runner) attach(ctx context.Context, accepted api.Job, own *submit.Job) (api.JobDetail, error) {
	follower := follow.New(r.cluster, r.view, accepted)
	detail, err := follower.Wait(ctx)
	if err != nil && ctx.Err() != nil {
		detail, err = r.kill(ctx, follower, accepted.ID)
	}
	// The cluster removes the staged output too, but only once a tracker is there to do it.
	if own != nil && detail.State != model.JobSucceeded && (err == nil || errors.Is(err, follow.ErrForgotten) || r.cluster.Embedded) {
		r.unstage(ctx, own)
	}
	if err != nil {
		return detail, err
	}
	r.view.Finish(detail)
	if ctx.Err() != nil && detail.State == model.JobKilled {
		return detail, &kit.ExitError{Code: kit.ExitInterrupted}
	}
	return detail, follow.Outcome(detail)
}

func (r *Runner) kill(ctx context.Context, follower *follow.Follower, id model.JobID) (api.JobDetail, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killPatience)
	defer cancel()
	r.view.Note("Killing " + id.String())
	err := r.retry(ctx, func() error {
		_, err := r.cluster.Kill(ctx, id.String())
		return err
	})
	if client.Status(err) != 0 {
		// A job that has begun to commit refuses, and finishes by itself.
		r.view.Note(err.Error())
	}
	detail, err := follower.Wait(ctx)
	if err != nil {
		r.view.Warn(fmt.Sprintf("%s may still run: check with 'muster job status %[1]s'", id))
		err = &kit.ExitError{Code: kit.ExitInterrupted}
	}
	return detail, err
}
