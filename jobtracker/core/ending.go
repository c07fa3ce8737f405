package core

import (
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// A job ends in three steps. First its outcome is fixed and its attempts are told to stop. Once the outcome is stored,
// the core launches one commit or one abort on a tracker, outside slots and without asking the scheduler. When that
// has ended, the job is finished, and trackers are told to purge it.
//
// The wait for the store keeps a restarted JobTracker from aborting a job whose output its predecessor published, or
// the reverse. Both tasks are safe to repeat, so a crash during one only runs it again. A commit that fails for good
// turns the outcome into a failure, and the steps start over with an abort.

const (
	// stopTimeout is how long an abort waits for the job's attempts to stop. Those on a frozen tracker never do.
	stopTimeout = 2 * time.Second
	// abortTimeout is how long an abort waits for a tracker before the job ends with its staging folder in place.
	abortTimeout = 5 * time.Second
)

// end fixes a job's outcome and stops its attempts.
func (c *Core) end(j *job, outcome model.JobState, failure *mr.Failure) {
	c.emit(&modelevent.JobEnding{Job: j.ID, Outcome: outcome, Failure: failure})
	for _, kind := range model.ScheduledKinds {
		for _, attempt := range j.Running(kind) {
			c.stop(attempt, mr.AttemptKilled, failuref(mr.CauseSuperseded, "its job ended"))
		}
	}
	c.releaseReservations(j)
	c.awaitOutcome(j)
}

// awaitOutcome holds the commit or abort until the outcome is durable: neither can be taken back.
func (c *Core) awaitOutcome(j *job) {
	outcome := j.Outcome
	j.endingSince, j.outcomeStored = c.now, false
	c.whenStored(deferred{then: func() {
		j.outcomeStored = j.Outcome == outcome
		c.advance(j)
	}})
}

// commitOrAbort runs the commit or the abort of an ending job, and then finishes it.
func (c *Core) commitOrAbort(j *job) {
	kind, waited := mr.Commit, c.now.Sub(j.endingSince)
	if j.Outcome != model.JobSucceeded {
		kind = mr.Abort
	}
	if !j.outcomeStored || kind == mr.Abort && j.liveTasks() > 0 && waited < stopTimeout {
		return
	}
	control := &j.Tasks(kind)[0]
	state := control.State()
	switch {
	case state == model.TaskRunning:
	case state == model.TaskFailed && kind == mr.Commit:
		c.end(j, model.JobFailed, control.LastFailed().Failure)
	case state != model.TaskPending || j.Output == "" || kind == mr.Abort && c.givesUpAbort(j, control):
		c.finish(j)
	default:
		if t := c.pickCommitTracker(j, control); t != nil {
			c.launch(j, control, t)
		} else if kind == mr.Abort && waited >= abortTimeout && !c.Recovering() && len(j.pauses) == 0 {
			c.finish(j)
		} else {
			c.unplaced = true
		}
	}
}

// placeCommits gives a tracker that has joined the commits and aborts that had none.
func (c *Core) placeCommits() {
	if c.unplaced {
		c.unplaced = false
		for _, j := range c.jobList {
			c.advance(j)
		}
	}
}

// pickCommitTracker picks a tracker for a commit or an abort. Best is one that has run the job's tasks, as it
// is known to reach the output, and on which this task has not failed.
func (c *Core) pickCommitTracker(j *job, control *model.TaskInProgress) *tracker {
	usable := func(t *tracker) bool {
		return t != nil && t.link != nil && t.Serves(j.User, j.Admin) && !j.PausedOn(t.Name)
	}
	promising := func(t *tracker) bool {
		return usable(t) && t.State == model.TrackerActive && j.Avoids(t.Name) != model.Unreliable &&
			!slices.ContainsFunc(control.Attempts, func(a *model.Attempt) bool { return a.Tracker == t.Name })
	}
	if promising(j.latest) {
		return j.latest
	}
	for _, on := range j.onTrackers {
		if on.successes > 0 && promising(on.tracker) {
			return on.tracker
		}
	}
	for _, wanted := range []func(*tracker) bool{promising, usable} {
		if i := slices.IndexFunc(c.trackerList, wanted); i >= 0 {
			return c.trackerList[i]
		}
	}
	return nil
}

// results lists the attempts that wrote to the job's output, and says which input that lacks. A map that lost its
// shuffle output after the last reduce had read it was not run again, and its side files still count.
func (j *job) results() (winners []task.Winner, gaps string) {
	var counters mr.Counters
	var skipped []*mr.Failure
	for _, kind := range model.ScheduledKinds {
		tasks := j.Tasks(kind)
		for i := range tasks {
			winner := tasks[i].Winner
			if winner == nil && tasks[i].State() != model.TaskFailed {
				winner = tasks[i].LastWinner()
			}
			if tasks[i].State() == model.TaskFailed {
				skipped = append(skipped, tasks[i].LastFailed().Failure)
			}
			if winner == nil {
				continue
			}
			counters.Merge(mr.Counters{Builtin: winner.Result.Counters.Builtin}, 1)
			if kind == mr.Reduce || j.Reduces == 0 || len(winner.Result.Manifest) > 0 {
				winners = append(winners, task.Winner{Attempt: winner.ID(), Manifest: winner.Result.Manifest})
			}
		}
	}
	return winners, task.DescribeGaps(j.Properties, &counters, skipped)
}

func (c *Core) finish(j *job) {
	c.emit(&modelevent.JobFinished{Job: j.ID, Time: c.now})
	if j.State == model.JobSucceeded && j.Counts(mr.Map).Failed+j.Counts(mr.Reduce).Failed == 0 {
		c.recordFaults(j)
	}
	for _, on := range j.onTrackers {
		on.releaseOutputs()
		c.purge(on.tracker, j.ID)
		c.checkDrained(on.tracker)
	}
	c.sweepAll(model.NewDemand)
	c.retire(j)
}

// retire drops a finished job from the model once its last attempt has ended.
func (c *Core) retire(j *job) {
	if j.Over() {
		j.retired = true
		delete(c.jobs, j.ID)
		c.emit(&modelevent.JobRetired{Job: j.ID})
		c.output.Retired = append(c.output.Retired, j.JobInProgress)
	}
}
