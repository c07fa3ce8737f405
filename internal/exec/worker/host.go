package worker

import (
	"context"
	"sync"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/gobstream"
	"github.com/muster-mr/muster/internal/proto/task"
)

// reportDelay is how long progress reports are gathered into one reply. A shorter attempt sends only its final reply.
const reportDelay = 100 * time.Millisecond

// attempt is the [task.Host] of one attempt.
type attempt struct {
	task      *task.Task
	replies   *replier
	workspace *workspace
	feed      *task.Feed
	// feedPosition is how far the attempt has read feed. The feed's lock guards it.
	feedPosition int

	mu       sync.Mutex
	progress task.Progress
	shuffled time.Time
	// unsent is set from a report until a reply carries it.
	unsent  bool
	waiters int
	// outage stands in for the status while the attempt waits for its storage.
	outage string
}

// update applies a change, and schedules a reply that carries it.
func (a *attempt) update(change func()) {
	a.mu.Lock()
	change()
	first := !a.unsent
	a.unsent = true
	a.mu.Unlock()
	if first {
		a.replies.sendSoon()
	}
}

func (a *attempt) Report(p task.Progress) {
	a.update(func() {
		a.progress = p
		if p.Phase > mr.PhaseShuffle && a.shuffled.IsZero() && a.task.Attempt.Task.Kind == mr.Reduce {
			a.shuffled = time.Now()
		}
	})
}

func (a *attempt) RenewFolder() error {
	if err := a.workspace.restore(); err != nil {
		return &mr.Failure{Cause: mr.CauseSetup, Message: "cannot prepare the task's folder: " + err.Error()}
	}
	return nil
}

func (a *attempt) FetchFailed(f task.FetchFailure) { a.replies.send(a, Reply{FetchFailure: &f}) }

func (a *attempt) MapOutputs(ctx context.Context) ([]task.MapOutput, error) {
	a.update(func() { a.waiters++ })
	defer a.update(func() { a.waiters-- })
	return a.feed.Await(ctx, &a.feedPosition)
}

// replier sends the replies of the running attempt, and drops those of attempts that have ended.
type replier struct {
	mu      sync.Mutex
	conn    *gobstream.Conn
	running *attempt
	// due is set while the timer runs. Short attempts that follow each other share one timer.
	due bool
}

func (r *replier) begin(a *attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = a
}

func (r *replier) sendSoon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arm()
}

func (r *replier) arm() {
	if r.due {
		return
	}
	r.due = true
	time.AfterFunc(reportDelay, func() {
		r.mu.Lock()
		a := r.running
		r.due = false
		r.mu.Unlock()
		r.send(a, Reply{})
	})
}

func (r *replier) send(a *attempt, reply Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a == nil || a != r.running {
		return
	}
	a.mu.Lock()
	reply.Progress, a.unsent = a.progress, false
	if reply.End != nil && !a.shuffled.IsZero() {
		reply.Progress.AfterShuffle = time.Since(a.shuffled)
	}
	if reply.End == nil && a.outage != "" {
		reply.Progress.Status = a.outage
	}
	waiting := a.waiters > 0
	a.mu.Unlock()
	if reply.End != nil {
		r.running = nil
	} else if waiting {
		r.arm() // Keep replying, so that a reduce that waits for maps does not time out.
	}
	_ = r.conn.Send(&reply) // If the tracker is gone, the reader ends the process.
}
