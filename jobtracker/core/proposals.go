package core

import (
	"time"

	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/protocol"
)

// maxReservation bounds how long one reservation keeps other jobs off a tracker.
const maxReservation = 10 * time.Minute

// verify carries out a proposal, or returns why not. Nothing in a proposal is trusted.
func (c *Core) verify(p *protocol.Proposal) (rejection string) {
	kind := p.Target.Task.Kind
	if kind > model.Reduce {
		return "schedulers handle only maps and reduces"
	}
	if p.Action == protocol.Release {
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
	case protocol.AssignNext, protocol.AssignTask:
		if rejection = c.assign(j, p); rejection != "" {
			c.reoffer(p)
		}
		return rejection
	case protocol.InitJob:
		if j.State == model.JobPrep {
			c.initialize(j)
		}
		return ""
	case protocol.KillJob:
		c.end(j, model.JobKilled, because(model.CauseRequested, "killed by the scheduler: %s", clip(p.Reason)))
		return ""
	case protocol.KillAttempt, protocol.WarnAttempt:
		return c.preempt(p)
	case protocol.Reserve:
		return c.reserve(j, p)
	}
	return "the action is unknown"
}

// reoffer gives the scheduler one more try at a tracker, so that a stream of nonsense cannot make rounds spin.
func (c *Core) reoffer(p *protocol.Proposal) {
	if t := c.trackers[p.Tracker]; t != nil && t.offer.last != model.AfterRejection {
		c.offer(t, model.AfterRejection)
	}
}

func (c *Core) assign(j *job, p *protocol.Proposal) (rejection string) {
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
	if p.Action == protocol.AssignNext {
		if chosen = j.Next(kind, t.Tracker, p.Farthest); chosen == nil {
			return "the job has no task for this tracker"
		}
	} else {
		chosen = c.cluster.Task(p.Target.Task)
		if chosen == nil || !chosen.MayRunOn(t.Tracker) || chosen.NextAttempt() != p.Target || p.Backup != (chosen.LiveAttempts() > 0) {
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

func (c *Core) preempt(p *protocol.Proposal) (rejection string) {
	attempt := c.cluster.Attempt(p.Target)
	switch {
	case attempt == nil || !attempt.Preemptible():
		return "the attempt is unknown or has ended"
	case p.Action == protocol.WarnAttempt:
		c.emit(&model.AttemptWarned{Attempt: p.Target, KillAt: p.Until})
	default:
		c.stop(attempt, model.AttemptKilled, because(model.CausePreempted, "preempted by the scheduler: %s", clip(p.Reason)))
	}
	return ""
}

func (c *Core) reserve(j *job, p *protocol.Proposal) (rejection string) {
	t, kind := c.trackers[p.Tracker], p.Target.Task.Kind
	if t == nil || !j.MayReserve(kind, t.Tracker) || !p.Until.After(c.now) {
		return "the job cannot reserve this tracker"
	}
	if t.Reservations[kind].Job == 0 {
		j.reservations = append(j.reservations, t)
	}
	reservation := model.Reservation{Job: j.ID, Until: earliest(p.Until, c.now.Add(maxReservation))}
	c.emit(&model.TrackerReserved{Tracker: t.Name, Kind: kind, Reservation: reservation})
	return ""
}

func (c *Core) releaseReservation(t *tracker, kind model.TaskKind) {
	if t.Reservations[kind].Job != 0 {
		c.emit(&model.TrackerReserved{Tracker: t.Name, Kind: kind})
		c.offer(t, model.NewDemand)
	}
}

// releaseReservations frees the trackers that a job has reserved for tasks it no longer has.
func (c *Core) releaseReservations(j *job) {
	kept := j.reservations[:0]
	for _, t := range j.reservations {
		c.expireReservations(t)
		if t.Reservations[model.Map].Job == j.ID || t.Reservations[model.Reduce].Job == j.ID {
			kept = append(kept, t)
		}
	}
	j.reservations = kept
}

// expireReservations frees a tracker of the reservations that are out of time, or of no more use.
func (c *Core) expireReservations(t *tracker) {
	for _, kind := range model.ScheduledKinds {
		if held := &t.Reservations[kind]; held.Job != 0 {
			if j := c.jobs[held.Job]; j == nil || j.Runnable(kind) == 0 || t.State != model.TrackerActive || !c.now.Before(held.Until) {
				c.releaseReservation(t, kind)
			}
		}
	}
}
