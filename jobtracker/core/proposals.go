package core

import (
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/rounds"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// RejectedForStorage is the rejection of an assignment that an outage stands in the way of.
const RejectedForStorage = "the tracker " + string(model.PausedForStorage)

// verify carries out a proposal, or returns why not. Nothing in a proposal is trusted.
func (c *Core) verify(p *rounds.Proposal) (rejection string) {
	kind := p.Target.Task.Kind
	if !kind.Scheduled() {
		return "schedulers handle only maps and reduces"
	}
	if p.Action == rounds.Release {
		if t := c.trackers[p.Tracker]; t != nil {
			c.releaseReservation(t, kind)
		}
		return ""
	}
	j := c.jobs[p.Target.Task.Job]
	if j == nil || j.Ending() {
		c.reoffer(p)
		return "the job is unknown or has ended"
	}
	switch p.Action {
	case rounds.AssignNext, rounds.AssignTask:
		rejection = c.assign(j, p)
		if rejection != "" {
			c.reoffer(p)
		}
		return rejection
	case rounds.InitJob:
		if j.State == model.JobPrep {
			c.initialize(j)
		}
		return ""
	case rounds.KillJob:
		c.end(j, model.JobKilled, failuref(mr.CauseRequested, "killed by the scheduler: %s", truncate(p.Reason)))
		return ""
	case rounds.KillAttempt, rounds.WarnAttempt:
		return c.preempt(p)
	case rounds.Reserve:
		return c.reserve(j, p)
	}
	return "the action is unknown"
}

// reoffer offers a tracker again after a rejection. It does so only once in a row, so that a scheduler whose
// proposals are always rejected cannot make rounds spin.
func (c *Core) reoffer(p *rounds.Proposal) {
	if t := c.trackers[p.Tracker]; t != nil && t.offer.last != model.AfterRejection {
		c.offer(t, model.AfterRejection)
	}
}

func (c *Core) assign(j *job, p *rounds.Proposal) (rejection string) {
	t, kind := c.trackers[p.Tracker], p.Target.Task.Kind
	switch {
	case t == nil:
		return "the tracker is unknown"
	case c.launchesHeld():
		return "launches are held"
	case j.Runnable(kind) == 0:
		return "the job has no such task to run"
	}
	if obstacle := j.Obstacle(kind, t.Tracker); obstacle != model.NoObstacle {
		return "the tracker " + string(obstacle)
	}
	var chosen *model.TaskInProgress
	if p.Action == rounds.AssignNext {
		chosen = j.Next(kind, t.Tracker, p.Farthest)
		if chosen == nil {
			return "the job has no task for this tracker"
		}
	} else {
		chosen = c.cluster.Task(p.Target.Task)
		if chosen != nil && chosen.WaitsForStorage() && !chosen.MayRunOn(t.Tracker) {
			return RejectedForStorage
		}
		if chosen == nil || !chosen.MayRunOn(t.Tracker) || modelevent.NextAttempt(chosen) != p.Target || p.Backup != (chosen.LiveAttempts() > 0) {
			return "the task does not need this attempt here"
		}
	}
	c.launch(j, chosen, t)
	if t.Reservations[kind].Job == j.ID {
		c.releaseReservation(t, kind)
	}
	if j.Runnable(kind) == 0 {
		c.releaseReservations(j)
	}
	c.offer(t, model.AfterAssignment)
	return ""
}

func (c *Core) preempt(p *rounds.Proposal) (rejection string) {
	attempt := c.cluster.Attempt(p.Target)
	switch {
	case attempt == nil || !attempt.Preemptible():
		return "the attempt is unknown or has ended"
	case p.Action == rounds.WarnAttempt:
		c.emit(&modelevent.AttemptWarned{Attempt: p.Target, KillAt: p.Until})
	default:
		c.stop(attempt, mr.AttemptKilled, failuref(mr.CausePreempted, "preempted by the scheduler: %s", truncate(p.Reason)))
	}
	return ""
}
