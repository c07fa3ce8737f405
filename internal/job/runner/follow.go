package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
)

// stallTime is how long a job may go without progress before its follower asks why it waits.
const stallTime = 5 * time.Second

// Follow reports a job until it has finished. If the job did not succeed, the error is a [*JobError].
// Unlike [Runner.Run], it leaves the job alone when ctx ends.
func Follow(ctx context.Context, cluster *client.Session, reporter Reporter, job api.JobSummary) (api.JobDetail, error) {
	detail, err := newFollower(cluster, reporter, job).wait(ctx)
	if err != nil {
		return detail, err
	}
	reporter.Finish(detail)
	if detail.State != mr.JobSucceeded {
		return detail, &JobError{Job: detail}
	}
	return detail, nil
}

// follower follows one job.
type follower struct {
	cluster  *client.Session
	reporter Reporter
	job      api.JobDetail
	// quietSince is when the job last made progress, or when the follower last asked why it makes none.
	quietSince time.Time
	inOutage   bool
	// reported holds the waiting reasons and the causes of failed attempts that the reporter has been given.
	reported map[string]bool
	// store, if set, has the user's storage credentials. needsNone means that the job is known to have no credentials.
	store     *storage.Client
	needsNone bool
}

// newFollower announces a job and returns its follower.
func newFollower(cluster *client.Session, reporter Reporter, job api.JobSummary) *follower {
	reporter.Start(job, PageURL(cluster, job.ID))
	return &follower{cluster: cluster, reporter: reporter, job: api.JobDetail{JobSummary: job}, quietSince: time.Now(), reported: map[string]bool{}}
}

// wait reports progress until the job has finished, through restarts and failovers of the JobTracker.
// After an error it may be called again.
func (f *follower) wait(ctx context.Context) (api.JobDetail, error) {
	err := f.cluster.Retry(ctx, f.outage, func(served func()) error {
		for {
			if err := f.watch(ctx, served); !errors.Is(err, errSilent) {
				return err
			}
		}
	})
	switch {
	case client.Status(err) == http.StatusNotFound:
		err = fmt.Errorf("%s: %w", f.job.ID, ErrForgotten)
	case client.IsUnreachable(err) || client.Status(err) != 0:
		err = fmt.Errorf("%w with %s, which may still run: %w", ErrLostTouch, f.job.ID, err)
	}
	return f.job, err
}

func (f *follower) outage(warning string) {
	f.inOutage = true
	f.reporter.Warn(warning)
}

// errSilent means that the JobTracker has kept the stream open but does not answer, as a frozen one does.
var errSilent = errors.New("the JobTracker is silent")

// watch follows one event stream to its end.
func (f *follower) watch(ctx context.Context, served func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	updates, ended := make(chan api.JobDetail), make(chan error, 1)
	go func(c *client.Client, id string) {
		ended <- c.Watch(ctx, id, func(job api.JobDetail) {
			select {
			case updates <- job:
			case <-ctx.Done():
			}
		})
	}(f.cluster.Client, f.job.ID.String())
	warnings := make(chan string, 1)
	if !f.needsNone {
		renewer := &renewer{cluster: f.cluster.Client, job: f.job.ID.String(), store: f.store}
		go renewer.run(ctx, warnings)
	}
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case job := <-updates:
			served()
			f.update(job)
		case warning := <-warnings:
			if f.firstTime("renewal") {
				f.reporter.Warn(warning)
			}
		case now := <-tick.C:
			f.showProgress(now)
			// Without the margin, the tick that falls on stallTime could come just too early.
			if now.Sub(f.quietSince) > stallTime-100*time.Millisecond && !f.askWhy(ctx) {
				return errSilent
			}
		case err := <-ended:
			if err == nil && !f.job.State.Finished() {
				return ctx.Err()
			}
			return err
		}
	}
}

func (f *follower) update(job api.JobDetail) {
	if f.inOutage {
		f.inOutage = false
		f.reporter.Note("The cluster is back")
	}
	if job.Maps.Progress != f.job.Maps.Progress || job.Reduces.Progress != f.job.Reduces.Progress {
		f.quietSince = time.Now()
	}
	f.job = job
	f.showProgress(time.Now())
	// The cause is left for the final report, so that it appears only once.
	for _, failure := range job.AttemptFailures {
		if !job.State.Finished() && job.Failure == nil && f.firstTime("failed "+string(failure.Cause)) {
			f.reporter.Warn(fmt.Sprintf("An attempt failed on %s; see 'muster job logs %s'", failure.Host, failure.Attempt))
		}
	}
}

// showProgress skips a job that is already failing, because its abandoned tasks count as done.
func (f *follower) showProgress(now time.Time) {
	if f.job.Failure == nil {
		f.reporter.Progress(f.job, now)
	}
}

// askWhy shows new reasons for waiting, and reports whether the JobTracker answered in time.
func (f *follower) askWhy(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, stallTime)
	defer cancel()
	why, err := f.cluster.Why(ctx, f.job.ID.String())
	f.quietSince = time.Now()
	for _, reason := range why.Reasons {
		if f.firstTime("waiting " + reason.Code) {
			f.reporter.Note("Waiting: " + reason.Message)
		}
	}
	return !errors.Is(err, context.DeadlineExceeded)
}

func (f *follower) firstTime(topic string) bool {
	before := f.reported[topic]
	f.reported[topic] = true
	return !before
}
