package driver

// A job can run its attempts one after the other in this process, on the real data path
// but without a cluster. It is for tests, Muster's own and those of job authors.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
)

// RunInProcess runs a request and returns its counters, or the error of the first attempt that fails. Attempts
// run in the process's working folder: nothing is shipped.
func RunInProcess(ctx context.Context, runner task.Runner, request job.Request) (mr.Counters, error) {
	planned, err := plan.New(request)
	if err != nil {
		return mr.Counters{}, err
	}
	if err := planned.SplitInput(ctx, 1); err != nil {
		return mr.Counters{}, err
	}
	dir, err := os.MkdirTemp("", "muster-job-")
	if err != nil {
		return mr.Counters{}, err
	}
	defer os.RemoveAll(dir)
	if err := planned.Stage(ctx); err != nil {
		return mr.Counters{}, err
	}
	j := &task.JobContext{ID: mr.JobsPerStamp + 1, Spec: planned.Spec, Maps: len(planned.Splits), Reduces: conf.Reduces.Get(planned.Spec.Properties)}
	r := &run{runner: runner, job: j, dir: dir}
	if err := r.all(ctx, planned.Splits); err != nil {
		_ = planned.Unstage(ctx) // The attempt's error is the one to show.
		return mr.Counters{}, err
	}
	return r.counters, nil
}

type run struct {
	runner   task.Runner
	job      *task.JobContext
	dir      string
	feed     task.Feed
	winners  []task.Winner
	counters mr.Counters
}

func (r *run) all(ctx context.Context, splits []job.Split) error {
	for i, s := range splits {
		if err := r.attempt(ctx, mr.Map, i, &task.Task{Split: s}); err != nil {
			return err
		}
	}
	if failure := task.CheckRejected(&r.counters, conf.SkipBad.Get(r.job.Properties), true); failure != nil {
		return failure
	}
	for i := range r.job.Reduces {
		if err := r.attempt(ctx, mr.Reduce, i, &task.Task{}); err != nil {
			return err
		}
	}
	return r.attempt(ctx, mr.Commit, 0, &task.Task{Winners: r.winners, Gaps: task.DescribeGaps(r.job.Properties, &r.counters, nil)})
}

func (r *run) attempt(ctx context.Context, kind mr.TaskKind, index int, t *task.Task) error {
	t.Attempt = mr.AttemptID{Task: mr.TaskID{Job: r.job.ID, Kind: kind, Index: index}}
	t.OutputFile = filepath.Join(r.dir, t.Attempt.String())
	t.ScratchDir = t.OutputFile + ".scratch"
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	result, err := r.runner(ctx, r.job, t, &host{feed: &r.feed, fail: cancel})
	if err != nil {
		return err
	}
	if kind == mr.Map {
		r.feed.Add(task.MapOutput{Attempt: t.Attempt, Digest: result.Digest, File: t.OutputFile})
	}
	r.winners = append(r.winners, task.Winner{Attempt: t.Attempt, Manifest: result.Manifest})
	r.counters.Merge(result.Counters, 1)
	return nil
}

// host stands in for the tracker. Every map has finished before a reduce asks for its output, and none can run again.
type host struct {
	feed *task.Feed
	fed  int
	fail context.CancelCauseFunc
}

func (*host) Report(task.Progress) {}

// RenewFolder does nothing, because the folder is the caller's.
func (*host) RenewFolder() error { return nil }

func (h *host) MapOutputs(ctx context.Context) ([]task.MapOutput, error) {
	return h.feed.Await(ctx, &h.fed)
}

func (h *host) FetchFailed(failure task.FetchFailure) {
	h.fail(fmt.Errorf("read the output of %s: %s", failure.Map, failure.Message))
}
