// Package runner runs jobs on a cluster, from the request to the job's end. It knows no terminal, signal or exit code:
// it tells a [Reporter] what happens, is stopped through its context, and returns errors that say how a job ended.
//
// [Runner.Run] takes a job through these steps:
//
//  1. It gathers every property, starts the plan and reads the files to ship.
//  2. If there is a key, it looks for an earlier job that can take this one's place. See key.go.
//  3. It has the planner split the input and stage the output.
//  4. It uploads the files and submits the job. A repeat is harmless, because the job's nonce identifies it.
//  5. It follows the job to its end, through restarts and failovers of the JobTracker.
//
// Nothing has changed before step 3. From then on the runner cleans up what it began: if the context ends it kills
// the job, and if the job does not succeed it removes the staged output. The exception is a job that may still be
// running, whose staged output is left for the cluster to publish or remove.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/job"
)

// killTimeout is how long an interrupted runner waits for its job's processes to end.
const killTimeout = 30 * time.Second

// Options apply to every job of a [Runner].
type Options struct {
	// Properties override the cluster's defaults. A request's own properties override both.
	Properties conf.Properties
	// Typed holds those of the Properties that were given for this very run. Unlike those from a file, they turn on
	// the features that they need: see [conf.Properties.Imply].
	Typed conf.Properties
	// Files and Archives are shipped with each job. They are paths with an optional #alias.
	Files, Archives []string
	// Key makes the run safe to repeat. With an embedded cluster, hold [LockKey] too.
	Key string
	// Detach makes Run return as soon as the cluster has accepted the job.
	Detach bool
	// Warnings are reported before the first job.
	Warnings []string
	// Stdin and Stdout are what a program's jobs name as [driver.Stream]. Stdout is nil if it is taken.
	Stdin  io.Reader
	Stdout io.Writer
	// OnResult, if set, is given the last known state of each job that was accepted, however it ended.
	OnResult func(api.JobDetail) error
}

// Runner runs jobs one after another on one cluster. Together they form a chain.
type Runner struct {
	// Options may be changed until the first job runs.
	Options Options

	cluster  *client.Session
	reporter Reporter
	// summary describes the cluster as it was when the current job began.
	summary api.Cluster
	// defaults are the cluster's properties when the runner was opened, so that all jobs of a chain have the same.
	defaults conf.Properties
	// jobs counts the calls of Run.
	jobs  int
	chain chainState
	// read holds the files that the jobs have read, which none of them may overwrite.
	read map[job.Path]bool
	// leftRunning means that a job may outlive the runner, and so still needs its input.
	leftRunning bool
	// records is a folder with a [stagedOutput] for each embedded job.
	records folder.Hold
}

// Open returns a runner for a cluster. It does not wait for a cluster that has never answered.
func Open(ctx context.Context, cluster *client.Session, reporter Reporter) (*Runner, error) {
	if cluster.Embedded {
		removeAbandoned(ctx)
	}
	summary, err := cluster.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	return &Runner{cluster: cluster, reporter: reporter, summary: summary, defaults: summary.Properties, read: map[job.Path]bool{}}, nil
}

// Close removes the runner's records. It leaves the session open.
func (r *Runner) Close() {
	if r.records.File != nil {
		_ = r.records.Discard() // A record that stays behind names nothing that still exists.
	}
}

// Cluster describes the cluster that the jobs run on.
func (r *Runner) Cluster() api.Cluster { return r.summary }

// Run runs a job to its end. The error is nil only if the job succeeded or was detached.
// If ctx ends, the job is killed, unless the cause is a [Leave]. The deadline of ctx also becomes the job's time limit.
func (r *Runner) Run(ctx context.Context, request job.Request) (api.JobDetail, error) {
	r.jobs++
	if r.jobs > 1 && r.Options.Detach {
		return api.JobDetail{}, refusef("--detach cannot run a chain of jobs, because each waits for the one before; only the first was submitted")
	}
	own, err := r.load(ctx, request)
	if err != nil {
		return api.JobDetail{}, err
	}
	accepted, err := r.submit(ctx, own)
	own.uploads.close()
	if err != nil {
		return api.JobDetail{}, err
	}
	detail := api.JobDetail{JobSummary: accepted}
	r.leftRunning = true
	if !r.Options.Detach {
		detail, err = r.attach(ctx, accepted, own)
	}
	if r.Options.OnResult != nil {
		err = cmp.Or(err, r.Options.OnResult(detail))
	}
	return detail, err
}

func (r *Runner) retry(ctx context.Context, call func() error) error {
	return r.cluster.Retry(ctx, r.reporter.Warn, func(func()) error { return call() })
}

// baseProperties returns the properties that every job starts from.
func (r *Runner) baseProperties() conf.Properties {
	properties := r.defaults.With(nil)
	maps.Copy(properties, r.Options.Properties)
	return properties
}

// complete adds the cluster's defaults and the options' properties and files to a request.
func (r *Runner) complete(request job.Request) (job.Request, error) {
	base, own := r.baseProperties(), request.Properties
	request.Properties = base.With(own)
	request.Properties.Imply(r.Options.Typed)
	request.Files = slices.Concat(r.Options.Files, request.Files)
	request.Archives = slices.Concat(r.Options.Archives, request.Archives)
	if request.Entry == job.StreamingEntry {
		// Streaming's options have already put the cache's files in the request, and the inputs in its properties.
		return request, base.CheckInputDir()
	}
	request.Properties.Imply(own)
	expanded, err := request.Properties.Expanded()
	request.Files = append(request.Files, conf.CacheFiles.Get(expanded)...)
	request.Archives = append(request.Archives, conf.CacheArchives.Get(expanded)...)
	return request, cmp.Or(err, expanded.CheckInputDir())
}

// load checks a request and reads what it ships. It gives its warnings now, so that the author need not wait for the job.
func (r *Runner) load(ctx context.Context, request job.Request) (*submission, error) {
	if r.jobs > 1 {
		err := r.retry(ctx, func() (err error) {
			r.summary, err = r.cluster.Cluster(ctx)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	request, err := r.complete(request)
	if err != nil {
		return nil, refuse(err)
	}
	if r.jobs == 1 { // The later jobs have the same options.
		for _, warning := range slices.Concat(r.Options.Warnings, request.Properties.UnusedOptions()) {
			r.reporter.Warn(warning)
		}
	}
	if scheduler := r.summary.Scheduler; scheduler.Fallback != "" {
		r.reporter.Warn("the cluster runs its fallback scheduler " + scheduler.Name + ": see 'muster scheduler status'")
	}
	own, err := newSubmission(ctx, request, r.summary.Platforms)
	return own, refuse(err)
}

// submit returns the job to follow, which is either own or another job with the same key.
func (r *Runner) submit(ctx context.Context, own *submission) (api.JobSummary, error) {
	// The key comes first, because an earlier run may have written the output or used up the input.
	earlier, reusable, err := r.findByKey(ctx, own)
	if reusable || err != nil {
		return earlier, err
	}
	r.recordStaged(own.Spec)
	if err := own.prepare(ctx, r.summary.MapSlots, r.read); err != nil {
		return api.JobSummary{}, refuse(err)
	}
	if own.Note != "" {
		r.reporter.Note(own.Note)
	}
	if err := r.addRanges(ctx, own); err != nil {
		r.unstage(ctx, own)
		return api.JobSummary{}, err
	}
	accepted, err := r.send(ctx, own, earlier.ID)
	if err != nil || own.is(accepted) {
		return accepted, err
	}
	return accepted, r.join(ctx, accepted, own)
}

// send submits a staged job, and unstages it unless the cluster accepts it as a new one.
func (r *Runner) send(ctx context.Context, own *submission, after mr.JobID) (accepted api.JobSummary, err error) {
	err = r.retry(ctx, func() (err error) {
		accepted, err = own.send(ctx, r.cluster.Client, after)
		return err
	})
	if err != nil || !own.is(accepted) {
		r.unstage(ctx, own)
	}
	return accepted, err
}

func (r *Runner) unstage(ctx context.Context, own *submission) {
	if err := own.Unstage(ctx); err != nil {
		r.reporter.Warn("Cannot remove the unfinished output: " + err.Error())
	}
}

// attach follows a job to its end and cleans up after it.
func (r *Runner) attach(ctx context.Context, accepted api.JobSummary, own *submission) (api.JobDetail, error) {
	follower := newFollower(r.cluster, r.reporter, accepted)
	follower.store, follower.needsNone = own.Store, own.is(accepted) && len(own.Spec.Secrets) == 0
	detail, err := follower.wait(ctx)
	if err != nil && ctx.Err() != nil {
		detail, err = r.interrupt(ctx, follower, own.is(accepted))
	}
	r.leftRunning = err != nil && !r.cluster.Embedded && !errors.Is(err, ErrForgotten)
	// The cluster removes the staged output too, but only once a tracker is there to do it.
	if own.is(accepted) && detail.State != mr.JobSucceeded && !r.leftRunning {
		r.unstage(ctx, own)
	}
	if err != nil {
		return detail, err
	}
	r.reporter.Finish(detail)
	if detail.State == mr.JobSucceeded {
		return detail, nil
	}
	return detail, &JobError{Job: detail, Interrupted: ctx.Err() != nil && detail.State == mr.JobKilled}
}

// interrupt deals with a job whose context has ended. It leaves the job running, or kills it and waits for its end.
func (r *Runner) interrupt(ctx context.Context, follower *follower, isOwn bool) (api.JobDetail, error) {
	id := follower.job.ID
	if leave, ok := errors.AsType[Leave](context.Cause(ctx)); ok && !r.cluster.Embedded {
		return follower.job, fmt.Errorf("%w, but %s runs on: 'muster job kill %[2]s' ends it", leave, id)
	}
	// The JobTracker knows the deadline of a job that this runner submitted. It kills the job itself, with that cause.
	timedOut := isOwn && errors.Is(ctx.Err(), context.DeadlineExceeded)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	if !timedOut {
		r.kill(ctx, id)
	}
	detail, err := follower.wait(ctx)
	switch {
	case err == nil:
		return detail, nil
	case r.cluster.Embedded:
		r.reporter.Warn(fmt.Sprintf("%s has not ended, so this command removes its unfinished output; Ctrl-C leaves at once", id))
	default:
		r.reporter.Warn(fmt.Sprintf("%s may still run: check with 'muster job status %[1]s'", id))
	}
	return detail, &JobError{Job: detail, Interrupted: true}
}

func (r *Runner) kill(ctx context.Context, id mr.JobID) {
	r.reporter.Note("Killing " + id.String())
	err := r.retry(ctx, func() error {
		_, err := r.cluster.Kill(ctx, id.String())
		return err
	})
	if client.Status(err) != 0 {
		// A job that has begun to commit refuses the kill, and finishes by itself.
		r.reporter.Note(err.Error())
	}
}
