package jobtracker

import (
	"context"

	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// step gives the core one input, carries out what follows from it, and lets the scheduler know.
func (jt *JobTracker) step(input func(*core.Core)) {
	jt.stepQuietly(input)
	jt.rounds.signal()
}

// stepQuietly is step for the scheduler's own goroutine.
func (jt *JobTracker) stepQuietly(input func(*core.Core)) {
	jt.mu.Lock()
	defer jt.mu.Unlock()
	now := jt.now()
	jt.core.Advance(now)
	input(jt.core)
	for jt.carryOut(jt.core.TakeOutput()) {
		jt.core.Stored(jt.core.Position())
	}
	if deadline := jt.core.Deadline(); jt.alarmAt.IsZero() || deadline.Before(jt.alarmAt) {
		jt.alarmAt = deadline
		jt.alarm.Reset(deadline.Sub(now))
	}
}

// serve is step on behalf of a client, whom it lets see only what is durable.
func (jt *JobTracker) serve(_ context.Context, request func(*core.Core) error) (err error) {
	jt.step(func(c *core.Core) { err = request(c) })
	return err
}

// carryOut reports whether the journal has grown.
func (jt *JobTracker) carryOut(output core.Output) bool {
	for _, verdict := range output.Admissions {
		jt.admitted(verdict)
	}
	for _, dispatch := range output.Dispatches {
		jt.dispatch(dispatch)
	}
	for _, link := range output.Hangups {
		if c := jt.links[link]; c != nil {
			c.hangUp()
		}
	}
	for _, event := range output.Journal {
		jt.logEvent(event)
		if finished, ok := event.(*model.JobFinished); ok {
			close(jt.jobs[finished.Job].finished)
		}
	}
	for _, job := range output.Retired {
		jt.retire(job)
	}
	return len(output.Journal) > 0
}
