package jobtracker

import (
	"context"
	"time"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/taskscheduler/protocol"
)

// rounds is the JobTracker's end of the conversation with the scheduler.
type rounds struct {
	jt   *JobTracker
	news chan struct{}
	// asking waits for the next round's answer, and asked for that of the round in flight.
	asking, asked []chan struct{}
}

func (r *rounds) signal() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

func (r *rounds) News() <-chan struct{} { return r.news }

func (r *rounds) Next() (round *protocol.Round) {
	r.jt.stepQuietly(func(c *core.Core) {
		if round = c.NextRound(); round != nil {
			r.asked, r.asking = append(r.asked, r.asking...), nil
		}
	})
	return round
}

func (r *rounds) Decide(answer *protocol.Answer) (rejections []protocol.Rejection) {
	r.jt.stepQuietly(func(c *core.Core) {
		if rejections = c.Decide(answer); answer.Drifted {
			return
		}
		for _, answered := range r.asked {
			close(answered)
		}
		r.asked = nil
	})
	return rejections
}

func (r *rounds) Resync() { r.jt.stepQuietly((*core.Core).Resync) }

// consultPatience is how long a reader waits for the scheduler before it makes do with the last answer.
const consultPatience = time.Second

// consult puts a question in the next round and waits for its answer.
func (jt *JobTracker) consult(ctx context.Context, ask func(*core.Core)) {
	answered := make(chan struct{})
	jt.step(func(c *core.Core) {
		ask(c)
		jt.rounds.asking = append(jt.rounds.asking, answered)
	})
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(consultPatience):
	}
}

// Scheduler returns the state of the scheduler plugin.
func (jt *JobTracker) Scheduler() api.Scheduler { return jt.scheduler.Status() }
