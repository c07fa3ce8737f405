package core

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/taskscheduler/model"
)

func failuref(cause mr.Cause, format string, args ...any) *mr.Failure {
	return &mr.Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// withLocation returns a copy of a failure that names the attempt and its host.
func withLocation(failure *mr.Failure, attempt *model.Attempt) *mr.Failure {
	if failure == nil {
		failure = failuref(mr.CauseError, "the tracker gave no cause")
	}
	placed := *failure
	placed.Attempt, placed.Host = attempt.ID(), attempt.Host
	// A user's program can choose these, and the journal takes only UTF-8 for them.
	placed.Cause, placed.Signal = mr.Cause(truncate(string(placed.Cause))), truncate(placed.Signal)
	return &placed
}

// launch starts a task's next attempt on a connected tracker.
func (c *Core) launch(j *job, next *model.TaskInProgress, t *tracker) {
	started, kind := modelevent.StartOn(next, t.Tracker, c.now), next.ID.Kind
	c.emit(started)
	order := wire.Launch{Attempt: started.Attempt}
	switch kind {
	case mr.Commit:
		order.Winners, order.Gaps = j.results()
	case mr.Map, mr.Reduce:
		order.MemoryLimitMB = j.memoryMB[kind]
	}
	c.sendJob(j, t, kind)
	orders := c.orders(t.link)
	orders.Launch = append(orders.Launch, order)
}

// sendJob sends a tracker what an attempt needs to know of its job, once for each connection. For a reduce,
// that includes the map outputs.
func (c *Core) sendJob(j *job, t *tracker, kind mr.TaskKind) {
	on := j.onTracker(t)
	if on.jobSentOn != t.link {
		on.jobSentOn = t.link
		orders := c.orders(t.link)
		orders.Jobs = append(orders.Jobs, task.JobContext{ID: j.ID, Maps: len(j.Splits), Reduces: j.Reduces})
	}
	if kind == mr.Reduce && on.subscribedOn != t.link {
		c.subscribe(j, on)
	}
}

// ResendJob sends a job again to the trackers that have it, because the owner of the core has changed its secrets.
// A tracker that is away gets it before its next launch, or when it comes back with attempts of the job.
func (c *Core) ResendJob(id mr.JobID) {
	j := c.jobs[id]
	if j == nil || j.State.Finished() {
		return
	}
	for _, on := range j.onTrackers {
		if on.jobSentOn != nil && on.jobSentOn == on.tracker.link {
			on.jobSentOn = nil
			c.sendJob(j, on.tracker, mr.Map)
		}
	}
}

// KillAttempt ends a running attempt as killed or, if it is to count against its task, as failed.
func (c *Core) KillAttempt(id mr.AttemptID, state mr.AttemptState, reason string) error {
	attempt := c.cluster.Attempt(id)
	switch {
	case attempt == nil:
		return refuse(NotFound, "%s is not an attempt of an unfinished job", id)
	case !attempt.Live():
		return refuse(Conflict, "%s has already ended", id)
	case !id.Task.Kind.Scheduled():
		return refuse(Conflict, "%s publishes or removes the job's output and cannot be stopped", id)
	}
	c.stop(attempt, state, failuref(mr.CauseRequested, "%s", reason))
	return nil
}

// stop tells a live attempt to end. If it has been told before, the first reason stays.
func (c *Core) stop(attempt *model.Attempt, state mr.AttemptState, failure *mr.Failure) {
	if attempt.Stopping == mr.AttemptRunning {
		c.emit(&modelevent.AttemptStopping{Attempt: attempt.ID(), State: state, Failure: withLocation(failure, attempt)})
		c.orderKill(c.trackers[attempt.Tracker], attempt.ID())
	}
}

func (c *Core) orderKill(t *tracker, id mr.AttemptID) {
	if t.link != nil {
		orders := c.orders(t.link)
		orders.Kill = append(orders.Kill, id)
	}
}

// report takes in what a tracker says about an attempt. A repeated report changes nothing, and neither does one
// from another tracker than the attempt's. A running attempt that the core does not expect there is killed.
func (c *Core) report(t *tracker, report *wire.AttemptReport, fresh bool) {
	attempt := c.cluster.Attempt(report.ID)
	ours := attempt != nil && attempt.Live() && attempt.Tracker == t.Name
	switch {
	case report.State != mr.AttemptRunning:
		if ours {
			c.reportEnded(t, attempt, report)
		}
		c.whenStored(deferred{link: t.link, attempt: report.ID})
	case !ours:
		c.orderKill(t, report.ID)
	case fresh:
		c.progress(attempt, report.Progress)
	}
}

// reportEnded decides whether an attempt that its tracker reports as ended has succeeded, failed or been killed.
func (c *Core) reportEnded(t *tracker, attempt *model.Attempt, report *wire.AttemptReport) {
	j := c.jobs[report.ID.Task.Job]
	c.lastProgress(attempt, &report.Progress)
	switch {
	case report.State == mr.AttemptSucceeded && attempt.Stopping == mr.AttemptRunning:
		c.succeed(j, t, attempt, report.Result)
	case report.State == mr.AttemptFailed && (report.Failure == nil || report.Failure.Cause != mr.CauseFetch && report.Failure.Cause != mr.CauseStorage):
		c.endWithoutResult(attempt, mr.AttemptFailed, report.Failure)
	default:
		// A bad map output counts against the map, not against the reduce that found it. An outage counts against nobody.
		c.endWithoutResult(attempt, mr.AttemptKilled, report.Failure)
	}
}

// lastProgress records the final status of an attempt, and when its shuffle ended. Both come from the report of
// its end, because timed heartbeats are up to an interval behind, and a short attempt may be in none of them.
func (c *Core) lastProgress(attempt *model.Attempt, report *task.Progress) {
	last := attempt.AttemptProgress
	if last.Status == task.PreparingStatus || strings.HasPrefix(last.Status, task.OutageStatus) {
		last.Status = ""
	}
	last.Status = cmp.Or(truncate(report.Status), last.Status)
	if worked := report.AfterShuffle; worked > 0 && worked <= c.now.Sub(attempt.Started) {
		last.Shuffled = c.now.Add(-worked)
	}
	if last != attempt.AttemptProgress {
		c.emit(&modelevent.AttemptProgressed{Attempt: attempt.ID(), AttemptProgress: last})
	}
}

// endAttempt ends a live attempt now, and stores what is kept of its progress.
func (c *Core) endAttempt(attempt *model.Attempt, state mr.AttemptState, result mr.Result, failure *mr.Failure) {
	c.emit(&modelevent.AttemptEnded{
		Attempt: attempt.ID(), State: state, Time: c.now, Shuffled: attempt.Shuffled, Status: attempt.Status, Result: result, Failure: failure,
	})
}

func (c *Core) succeed(j *job, t *tracker, attempt *model.Attempt, result mr.Result) {
	won := attempt.Task
	if won.ID.Kind == mr.Reduce && j.Done(mr.Map) && result.Digest != j.mapDigest() {
		c.endWithoutResult(attempt, j.staleState(attempt), readStaleOutput())
		return
	}
	previous := won.LastWinner()
	c.endAttempt(attempt, mr.AttemptSucceeded, result, nil)
	if won.ID.Kind.Scheduled() {
		on := j.onTracker(t)
		j.countEnds(on, 1, 0)
		c.learnPace(j, attempt, on)
		c.stopOtherAttempts(won, "another attempt finished first")
	}
	if won.ID.Kind == mr.Map && j.Reduces > 0 {
		c.shareOutput(j, attempt, previous)
	}
	j.latest = t
	delete(j.lastPause, t.Name)
	c.afterAttempt(j, attempt, t)
}

// endWithoutResult ends a live attempt without a result. If it was told to stop, that order gives its state and cause.
func (c *Core) endWithoutResult(attempt *model.Attempt, state mr.AttemptState, failure *mr.Failure) {
	j, t := c.jobs[attempt.Task.ID.Job], c.trackers[attempt.Tracker]
	if attempt.Stopping != mr.AttemptRunning {
		state, failure = attempt.Stopping, attempt.Failure
	}
	c.endAttempt(attempt, state, mr.Result{}, withLocation(failure, attempt))
	if state == mr.AttemptFailed {
		c.countFailure(j, attempt)
	} else if attempt.MetOutage() {
		c.noteOutage(j, attempt)
	}
	c.afterAttempt(j, attempt, t)
}

// countFailure counts a failed attempt against its tracker. If the task has now failed for good, it stops the
// task's other attempts, and tells the reduces to do without a map whose failure the job tolerates.
func (c *Core) countFailure(j *job, attempt *model.Attempt) {
	failed := attempt.Task
	if !failed.ID.Kind.Scheduled() {
		return
	}
	if t := c.trackers[attempt.Tracker]; t != nil && !attempt.Failure.Permanent {
		c.countTrackerFailure(j, j.onTracker(t))
	}
	if failed.State() == model.TaskFailed {
		c.stopOtherAttempts(failed, "its task has failed")
		if failed.ID.Kind == mr.Map && j.Counts(mr.Map).Failed <= j.tolerated[mr.Map] {
			c.announce(j, failed)
		}
	}
}

func (c *Core) stopOtherAttempts(decided *model.TaskInProgress, reason string) {
	if decided.LiveAttempts() == 0 {
		return
	}
	for _, other := range decided.Attempts {
		if other.Live() {
			c.stop(other, mr.AttemptKilled, failuref(mr.CauseSuperseded, "%s", reason))
		}
	}
}

func (c *Core) afterAttempt(j *job, ended *model.Attempt, t *tracker) {
	delete(j.rateOrigins, ended)
	c.markIdle(t)
	c.advance(j)
	c.checkDrained(t)
}
