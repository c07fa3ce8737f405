package jobrun

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/job"
)

// Runner runs jobs on one cluster.
type Runner struct{}

// With calls use with a Runner, and a context that Ctrl-C and --timeout cancel. Return its error from the command.
func With(cmd *cobra.Command, _ *Options, use func(context.Context, *Runner) error) error {
	return use(cmd.Context(), &Runner{})
}

// One runs a single job.
func One(cmd *cobra.Command, options *Options, request job.Request) error {
	return With(cmd, options, func(ctx context.Context, r *Runner) error {
		_, err := r.Run(ctx, request)
		return err
	})
}

// Run submits a job, shows its progress and returns how it ended.
func (r *Runner) Run(context.Context, job.Request) (api.JobDetail, error) {
	return api.JobDetail{}, errors.New("this build cannot submit jobs")
}
