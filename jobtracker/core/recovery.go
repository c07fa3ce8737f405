package core

import (
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Each start of a JobTracker on a store is an epoch. Its number is stored before any tracker may register.
//
// Launches do not wait for the store, so after a crash the journal may lack attempts that trackers are running or
// have finished. Three things make that safe:
//
//   - A task's attempt numbers start higher in each epoch (see [modelevent.NextAttempt]). A new attempt therefore never
//     has the id, or the output name, of one that was launched and not stored.
//   - A tracker keeps each result until the core acknowledges it, which it does only once the result is stored.
//   - Every connection opens with the tracker's whole inventory. The core adopts the attempts that only the tracker
//     knows, ends those that only the model knows, and notes the map outputs that are gone.
//
// The last step is the same for a reconnection, a restarted tracker and a restarted JobTracker. A restart only adds a
// wait: nothing is launched until the trackers in the journal have registered or their grace has run out, because
// they may be running tasks that the model shows as pending.

// recover rebuilds the core's own state from a replayed model. The journal may end between any two events,
// so it also completes whatever the last input had begun.
func (c *Core) recover() {
	for _, known := range c.cluster.Jobs() {
		c.track(known)
		c.lastJob = known.ID
	}
	for _, known := range c.cluster.Trackers() {
		t := c.trackerNamed(known.Name)
		t.awaited, t.deadline = true, c.now.Add(c.config.RecoveryGrace)
		c.awaited++
	}
	for _, name := range modelevent.RecordedTrackers(c.cluster) {
		c.noteAbsence(name)
	}
	c.endAttemptsWithoutTracker()
	for _, j := range c.jobList {
		c.recoverJob(j)
	}
	for _, t := range c.trackerList {
		c.refreshState(t)
	}
}

// endAttemptsWithoutTracker ends the attempts that run on no tracker, which only a journal with gaps can hold.
func (c *Core) endAttemptsWithoutTracker() {
	onTracker := map[*model.Attempt]bool{}
	for _, t := range c.trackerList {
		for _, attempt := range t.Running() {
			onTracker[attempt] = true
		}
	}
	for _, j := range c.jobList {
		for _, attempt := range slices.Concat(j.Running(mr.Map), j.Running(mr.Reduce), j.Running(mr.Commit), j.Running(mr.Abort)) {
			if !onTracker[attempt] {
				failure := withLocation(failuref(mr.CauseTrackerLost, "tracker %s is unknown", attempt.Tracker), attempt)
				c.endAttempt(attempt, mr.AttemptKilled, mr.Result{}, failure)
			}
		}
	}
}

func (c *Core) recoverJob(j *job) {
	for _, tracker := range modelevent.PausedTrackers(j.JobInProgress) {
		j.pauses = append(j.pauses, pause{tracker, c.now})
	}
	startOver := !conf.Recover.Get(j.Properties) && !j.Ending()
	restarted := failuref(mr.CauseRequested, "the JobTracker restarted, and %s is false", conf.Recover.Name())
	for _, kind := range model.ScheduledKinds {
		tasks := j.Tasks(kind)
		for i := range tasks {
			next := &tasks[i]
			for _, attempt := range next.Attempts {
				switch {
				case attempt.Live() && startOver:
					c.stop(attempt, mr.AttemptKilled, restarted)
				case attempt.Live() && (j.Ending() || next.State() != model.TaskRunning):
					c.stop(attempt, mr.AttemptKilled, failuref(mr.CauseSuperseded, "its task was decided"))
				case attempt == next.Winner && startOver:
					c.revoke(j, attempt, mr.AttemptKilled, restarted)
				case outputNeeded(attempt) && j.Reduces > 0 && c.trackers[attempt.Tracker] == nil:
					j.shuffle.lostOutputs = append(j.shuffle.lostOutputs, attempt)
				case outputNeeded(attempt) && j.Reduces > 0:
					j.onTracker(c.trackers[attempt.Tracker]).addOutput(attempt)
				}
			}
		}
	}
	if j.Ending() {
		c.awaitOutcome(j)
	}
	c.advance(j)
}

// GiveUpOn ends a recovery's wait for the trackers that the owner knows will not come back.
func (c *Core) GiveUpOn(gone func(name string) bool) {
	for _, t := range c.trackerList {
		if t.awaited && gone(t.Name) {
			c.lose(t, died, "ended with the JobTracker")
		}
	}
}

// stopAwaiting ends the wait for one tracker of an earlier epoch.
func (c *Core) stopAwaiting(t *tracker) {
	if t.awaited {
		t.awaited = false
		c.awaited--
		if c.awaited == 0 {
			c.sweepAll(model.NewDemand)
		}
	}
}

// reconcile makes the model agree with a tracker's inventory.
func (c *Core) reconcile(t *tracker, hello *wire.Hello, way departure) {
	present := reported(hello.Attempts)
	missing := slices.DeleteFunc(slices.Clone(t.Running()), func(a *model.Attempt) bool { return present[a.ID()] })
	c.endLostAttempts(missing, way, t, "restarted, or the launch never reached it")
	// Ended attempts go first, because they free the room that running ones are adopted into. Ended maps go before
	// ended reduces, because a reduce's digest is checked against the maps'.
	reports := slices.Clone(hello.Attempts)
	rank := func(r wire.AttemptReport) int {
		if r.State == mr.AttemptRunning {
			return len(mr.AllKinds)
		}
		return int(r.ID.Task.Kind)
	}
	slices.SortStableFunc(reports, func(a, b wire.AttemptReport) int { return rank(a) - rank(b) })
	for i := range reports {
		c.adopt(t, &reports[i])
		c.report(t, &reports[i], true)
	}
	c.reconcileOutputs(t, hello.Outputs)
	for _, attempt := range t.Running() {
		c.sendJob(c.jobs[attempt.Task.ID.Job], t, attempt.Task.ID.Kind)
		if attempt.Stopping != mr.AttemptRunning {
			c.orderKill(t, attempt.ID())
		}
	}
	for _, id := range hello.Jobs {
		if j := c.jobs[id]; j != nil && !j.State.Finished() {
			j.onTracker(t)
		} else {
			c.purge(t, id)
		}
	}
}

// adopt takes on an attempt that an earlier epoch launched but did not get to store, if its task still needs it.
func (c *Core) adopt(t *tracker, report *wire.AttemptReport) {
	id := report.ID
	j := c.jobs[id.Task.Job]
	if j == nil || !j.recovered || j.Ending() || !id.Task.Kind.Scheduled() || c.cluster.Attempt(id) != nil || !conf.Recover.Get(j.Properties) {
		return
	}
	if j.State == model.JobPrep {
		c.initialize(j)
	}
	orphan := c.cluster.Task(id.Task)
	if orphan == nil || orphan.State() > model.TaskRunning || report.State == mr.AttemptKilled ||
		report.State == mr.AttemptRunning && !t.HasRoom(&j.Request[id.Task.Kind]) {
		return
	}
	j.shuffle.announced = c.now // The earlier epoch may have told the attempt of an output since replaced.
	started := modelevent.StartOn(orphan, t.Tracker, c.now)
	started.Attempt = id
	c.emit(started)
}

// reconcileOutputs notes the map outputs that a tracker no longer has. It announces the others again, because the
// tracker's address may have changed.
func (c *Core) reconcileOutputs(t *tracker, held []mr.AttemptID) {
	present := make(map[*model.Attempt]bool, len(held))
	for _, attempt := range c.attemptsOn(t, held) {
		present[attempt] = true
	}
	var kept, gone []*model.Attempt
	for _, winner := range t.outputs {
		if !present[winner] {
			gone = append(gone, winner)
		} else if outputNeeded(winner) {
			kept = append(kept, winner)
			c.announce(c.jobs[winner.Task.ID.Job], winner.Task)
		}
	}
	t.outputs = kept
	c.noteLostOutputs(gone)
}

// purge has a tracker forget a job, once the job's end is durable.
func (c *Core) purge(t *tracker, id mr.JobID) {
	c.whenStored(deferred{then: func() {
		if t.link != nil {
			orders := c.orders(t.link)
			orders.Purge = append(orders.Purge, id)
		}
	}})
}
