package core

import (
	"slices"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// An attempt that ends because its job's storage is unavailable counts as killed, so it costs neither its task nor its
// tracker anything. The core cannot tell at first whether the storage is away or that tracker is cut off from it, and
// one response suits both: the job pauses on that tracker, and the task goes to another if there is one.
//
// The job fails once one task has waited long enough. That time is read from the task's attempts, so a restart of the
// JobTracker does not reset it. Every time here follows from the job's patience, which is how long an attempt keeps
// trying before it ends.

const (
	// A job pauses on a tracker for patience/firstPause, and then twice as long each time, up to patience/longestPause.
	firstPause, longestPause = 120, 4
	// outageLimit is how many times its patience a task waits for storage.
	outageLimit = 5
	// doubtFactor lengthens the limit while other trackers may reach the storage: the task runs on one, or is not tried on any.
	doubtFactor = 4
)

// pause is a time for which a job starts nothing on a tracker.
type pause struct {
	tracker string
	until   time.Time
}

// noteOutage follows an attempt that found its storage unavailable.
func (c *Core) noteOutage(j *job, attempt *model.Attempt) {
	waiting := attempt.Task
	switch {
	case waiting.ID.Kind.Scheduled() && (j.Ending() || waiting.State() > model.TaskRunning):
	case !c.waitedTooLong(j, waiting):
		c.pauseOn(j, attempt.Tracker)
	case waiting.ID.Kind != mr.Abort:
		failure := failuref(mr.CauseStorage, "the job's storage stayed unavailable for %s, which is %d times %s: %s",
			outageLimit*j.patience, outageLimit, conf.StoragePatience.Name(), attempt.Failure.Message)
		if waiting.ID.Kind == mr.Commit {
			failure.Message += "; the commit may have published the output, so look for _SUCCESS"
		}
		c.end(j, model.JobFailed, withLocation(failure, attempt))
	}
}

// waitedTooLong reports whether a task has waited for storage as long as it may. The time between two of its attempts'
// ends counts only as far as trying and pausing explain it. The rest was spent on work, or waiting for a slot.
func (c *Core) waitedTooLong(j *job, waiting *model.TaskInProgress) bool {
	var waited time.Duration
	var last, before *model.Attempt
	for _, attempt := range waiting.Attempts {
		if !attempt.MetOutage() {
			continue
		}
		before, last = last, attempt
		if before != nil {
			waited += min(max(last.Finished.Sub(before.Finished), 0), j.patience+j.patience/longestPause)
		}
	}
	limit := outageLimit * j.patience
	if waited < limit {
		return false
	}
	doubtful := waiting.LiveAttempts() > 0 || before.Tracker == last.Tracker && c.hasOtherTracker(j, waiting.ID.Kind, last.Tracker)
	return !doubtful || waited >= doubtFactor*limit
}

// hasOtherTracker reports whether a task could run on another tracker than the named one, given room.
func (c *Core) hasOtherTracker(j *job, kind mr.TaskKind, name string) bool {
	return slices.ContainsFunc(c.trackerList, func(t *tracker) bool {
		serves := t.Name != name && t.link != nil && t.State == model.TrackerActive && t.Serves(j.User, j.Admin)
		return serves && (!kind.Scheduled() || j.Mismatch(kind, t.Tracker) == model.NoObstacle)
	})
}

// givesUpAbort reports whether a job ends with its staging folder in place, because the storage is away. A job that
// has failed of that has waited already, so its abort gets one try.
func (c *Core) givesUpAbort(j *job, abort *model.TaskInProgress) bool {
	return abort.WaitsForStorage() && (j.Failure != nil && j.Failure.Cause == mr.CauseStorage || c.waitedTooLong(j, abort))
}

func (c *Core) pauseOn(j *job, tracker string) {
	if j.PausedOn(tracker) {
		return
	}
	if j.lastPause == nil {
		j.lastPause = map[string]time.Duration{}
	}
	length := min(max(2*j.lastPause[tracker], j.patience/firstPause), j.patience/longestPause)
	j.lastPause[tracker], j.pauses = length, append(j.pauses, pause{tracker, c.now.Add(length)})
	c.setPaused(j, tracker, true)
}

// endPauses ends the job's pauses that have run out.
func (c *Core) endPauses(j *job) {
	j.pauses = slices.DeleteFunc(j.pauses, func(p pause) bool {
		if p.until.After(c.now) {
			return false
		}
		c.setPaused(j, p.tracker, false)
		c.sweepAll(model.NewDemand)
		return true
	})
}

func (c *Core) setPaused(j *job, tracker string, paused bool) {
	c.emit(&modelevent.JobAvoids{Job: j.ID, Tracker: tracker, Avoidance: j.Avoids(tracker), Paused: paused})
}

func (c *Core) setAvoidance(j *job, tracker string, avoidance model.Avoidance) {
	c.emit(&modelevent.JobAvoids{Job: j.ID, Tracker: tracker, Avoidance: avoidance, Paused: j.PausedOn(tracker)})
}
