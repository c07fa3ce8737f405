package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// Attempt is a running map or reduce, as its stages see it. Its methods are safe for concurrent use. The methods that
// report take a lock, so only [Attempt.Tick] is cheap enough to call for every record.
type Attempt struct {
	// Context ends when the attempt is killed.
	Context context.Context
	Job     *task.JobContext
	Task    *task.Task
	// Log takes what the job's commands write to stderr.
	Log io.Writer

	host   task.Host
	output *commit.AttemptOutput
	parts  parts
	// read says which records a map is given. isTrial means that it runs only to see whether it crashes on them.
	read    format.ReadOptions
	isTrial bool
	// crash is set if the job's own map has failed.
	crash *crash
	// The timer sets due when tickInterval has passed since Tick last reported.
	due atomic.Bool
	// ticks counts how often the timer has fired.
	ticks atomic.Uint32
	timer *time.Timer

	mu       sync.Mutex
	progress task.Progress
	counters mr.Counters
}

const tickInterval = 100 * time.Millisecond

func newAttempt(ctx context.Context, j *task.JobContext, t *task.Task, host task.Host) *Attempt {
	a := &Attempt{Context: ctx, Job: j, Task: t, Log: os.Stderr, host: host, output: commit.NewAttempt(&j.Spec, t)}
	a.timer = time.AfterFunc(tickInterval, func() {
		a.due.Store(true)
		a.ticks.Add(1)
	})
	return a
}

// RunStandalone gives use an attempt that belongs to no tracker, so that a client can run a map over a sample. What
// the attempt reports is discarded.
func RunStandalone(ctx context.Context, j *task.JobContext, t *task.Task, use func(*Attempt) error) error {
	a := newAttempt(ctx, j, t, discardHost{})
	defer a.close()
	return use(a)
}

// discardHost drops progress reports. It supports no other method of a host.
type discardHost struct{ task.Host }

func (discardHost) Report(task.Progress) {}

func (a *Attempt) close() {
	a.timer.Stop()
	a.discardOutput()
}

// WorkDir returns a local folder whose files join the job's output if this attempt wins. It must be called before the
// attempt emits anything.
func (a *Attempt) WorkDir() (string, error) { return a.output.WorkDir(a.Context) }

// RenewFolder resets the working folder to the state in which the attempt found it. Nothing else may be using that
// folder.
func (a *Attempt) RenewFolder() error { return a.host.RenewFolder() }

// Tick is a form of [Attempt.Alive] that may be called for every record. It usually costs one atomic load, and
// reports at most once in each tickInterval. It returns an error soon after the attempt is killed.
func (a *Attempt) Tick() error {
	if !a.due.Load() {
		return nil
	}
	return a.tickSlow()
}

// tickSlow is kept apart from Tick so that Tick can be inlined.
func (a *Attempt) tickSlow() error {
	if err := context.Cause(a.Context); err != nil {
		return err
	}
	a.due.Store(false)
	a.timer.Reset(tickInterval)
	a.Alive()
	return nil
}

// Add changes a built-in counter by n.
func (a *Attempt) Add(id mr.Builtin, n int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.counters.Add(id, n)
}

// AddUser changes one of the author's counters by n and shows that the attempt is alive.
// Past the job's limit on counters it returns an error, with which the stage must end.
func (a *Attempt) AddUser(group, name string, n int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	known := len(a.counters.User)
	a.counters.AddUser(group, name, n)
	a.host.Report(a.progress)
	if overflow := a.counters.Overflow(); overflow != nil {
		return overflow
	}
	if len(a.counters.User) == known {
		return nil
	}
	if limit := conf.CounterLimit.Get(a.Job.Properties); known >= limit {
		return &mr.Failure{Cause: mr.CauseLimit, Permanent: true, Message: fmt.Sprintf(
			"the task uses more than %d counters; use fewer or raise %s", limit, conf.CounterLimit.Name())}
	}
	return nil
}

// Progress says which share of its work the stage has done, from 0 to 1.
func (a *Attempt) Progress(fraction float64) {
	a.report(func(p *task.Progress) {
		p.Fraction = min(max(fraction, 0), 1)
		if p.Phase == mr.PhaseReduce {
			p.Fraction = reduceStart + (1-reduceStart)*p.Fraction
		}
	})
}

// Status publishes the author's status text.
func (a *Attempt) Status(text string) { a.report(func(p *task.Progress) { p.Status = text }) }

// Alive tells the tracker that the attempt is working, so that it does not time out.
func (a *Attempt) Alive() { a.report(func(*task.Progress) {}) }

// A reduce's progress is in thirds, as in Hadoop: shuffle, sort, reduce.
const (
	sortStart   = 1.0 / 3
	reduceStart = 2.0 / 3
)

func (a *Attempt) report(change func(*task.Progress)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.progress)
	a.host.Report(a.progress)
}

func (a *Attempt) enterPhase(phase mr.Phase, fraction float64) {
	a.report(func(p *task.Progress) { p.Phase, p.Fraction = phase, fraction })
}
