package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// job is what the core knows of a job beyond the model. All of it may be lost in a restart.
type job struct {
	*model.JobInProgress
	// onTrackers has an entry for each tracker that has had an attempt of the job, in order of their first attempts.
	onTrackers []*jobOnTracker
	// These find a tracker's entry. The first trackers are in a slice, whose search is quicker than a map's.
	firstTrackers []*tracker
	laterTrackers map[*tracker]*jobOnTracker
	shuffle       shuffleState
	pace          mr.PerKind[pace]
	rateOrigins   map[*model.Attempt]rateOrigin
	memoryMB      mr.PerKind[int64]
	// tolerated is how many tasks may fail without failing the job.
	tolerated mr.PerKind[int]
	// trackerFailures, counterLimit and skipBad are the job's properties.
	trackerFailures, counterLimit, skipBad int
	// timeout is how long after its submission the job is killed; 0 means never.
	timeout time.Duration
	// patience is how long an attempt tries to reach the storage. pauses are those that hold now, and lastPause has the
	// length of the latest on each tracker since an attempt succeeded there.
	patience  time.Duration
	pauses    []pause
	lastPause map[string]time.Duration
	// mostlyFailing counts the trackers on which more attempts have failed than succeeded, and unreliable those that the job
	// avoids as unreliable.
	mostlyFailing, unreliable int
	// reservations holds, by name, the trackers that the job has reserved. Some may since have been released.
	reservations map[string]*tracker
	// latest ran the job's last attempt to end, so it has a warm worker for the commit.
	latest *tracker
	// endingSince is when the outcome was fixed, and outcomeStored whether that is durable.
	endingSince   time.Time
	outcomeStored bool
	// lastMapEnded is where the clock of the reduces starts.
	lastMapEnded time.Time
	// starvedSince is when the job's maps were first seen waiting while only its reduces ran.
	starvedSince time.Time
	// reason is the scheduler's last answer to why the job waits.
	reason string
	// recovered marks a job of an earlier epoch.
	recovered bool
	retired   bool
}

// jobOnTracker is a job's history on one tracker.
type jobOnTracker struct {
	tracker *tracker
	// jobSentOn is the connection on which the tracker was sent the job, and subscribedOn the one on which it is sent
	// map outputs. Both start over on a new connection.
	jobSentOn, subscribedOn *Link
	// pendingSent is how many of the feed's pending outputs the tracker already got when it subscribed.
	pendingSent         int
	failures, successes int
	// outputs counts the job's map outputs that the tracker has held.
	outputs int
	// lastOnTime is when an attempt last ended there in good time, and late counts the late ones since.
	lastOnTime time.Time
	late       int
}

func (c *Core) track(admitted *model.JobInProgress) {
	p := conf.Properties(admitted.Properties)
	j := &job{
		JobInProgress: admitted, recovered: admitted.Epoch < c.cluster.Epoch,
		reservations: map[string]*tracker{}, rateOrigins: map[*model.Attempt]rateOrigin{},
		trackerFailures: conf.TrackerFailures.Get(p), counterLimit: conf.CounterLimit.Get(p), timeout: conf.JobTimeout.Get(p),
		patience: conf.StoragePatience.Get(p), skipBad: conf.SkipBad.Get(p),
	}
	for _, kind := range model.ScheduledKinds {
		j.memoryMB[kind] = int64(max(conf.MemoryMB[kind].Get(p), 0))
		j.tolerated[kind] = conf.FailuresPercent[kind].Get(p) * admitted.Counts(kind).Total / 100
		j.pace[kind].enabled = conf.Speculation[kind].Get(p)
	}
	j.lastMapEnded, j.shuffle.announced = c.now, c.now
	c.jobs[j.ID], c.jobList = j, append(c.jobList, j)
}

const searchedTrackers = 256

// findOnTracker returns the job's history on a tracker, or nil if the job has not been on the tracker.
func (j *job) findOnTracker(t *tracker) *jobOnTracker {
	for i, findOnTracker := range slices.Backward(j.firstTrackers) {
		if findOnTracker == t {
			return j.onTrackers[i]
		}
	}
	return j.laterTrackers[t]
}

func (j *job) onTracker(t *tracker) *jobOnTracker {
	if on := j.findOnTracker(t); on != nil {
		return on
	}
	on := &jobOnTracker{tracker: t}
	j.onTrackers = append(j.onTrackers, on)
	switch {
	case len(j.firstTrackers) < searchedTrackers:
		j.firstTrackers = append(j.firstTrackers, t)
	case j.laterTrackers == nil:
		j.laterTrackers = map[*tracker]*jobOnTracker{t: on}
	default:
		j.laterTrackers[t] = on
	}
	return on
}

func (j *job) liveTasks() int { return len(j.Running(mr.Map)) + len(j.Running(mr.Reduce)) }

func (c *Core) unfinished(id mr.JobID) (*job, error) {
	j := c.jobs[id]
	if j == nil || j.State.Finished() {
		return nil, refuse(Conflict, "%s has already finished", id)
	}
	return j, nil
}

// KillJob ends a job without output. It is refused once the commit has begun.
func (c *Core) KillJob(id mr.JobID, reason string) error {
	j, err := c.unfinished(id)
	switch {
	case err != nil:
		return err
	case j.Outcome == model.JobSucceeded:
		return refuse(Conflict, "%s is committing its output and can no longer be killed", id)
	case !j.Ending():
		c.end(j, model.JobKilled, &mr.Failure{Cause: mr.CauseRequested, Message: reason})
	}
	return nil
}

// SetPriority changes an unfinished job's priority.
func (c *Core) SetPriority(id mr.JobID, priority model.Priority) error {
	_, err := c.unfinished(id)
	if err == nil {
		c.emit(&modelevent.JobReprioritized{Job: id, Priority: priority})
		c.sweepAll(model.NewDemand)
	}
	return err
}

func (c *Core) initialize(j *job) {
	c.emit(&modelevent.JobInitialized{Job: j.ID, Time: c.now})
	c.offerNearInput(j)
	c.advance(j)
}

// advance takes a job as far as it can go. It follows every change to the job's tasks, and is safe to repeat.
func (c *Core) advance(j *job) {
	switch {
	case j.retired:
	case j.State.Finished():
		c.retire(j)
	case j.Ending():
		c.commitOrAbort(j)
	case j.State == model.JobRunning:
		c.decideOutcome(j)
	}
}

// decideOutcome fixes the outcome of a running job, if its tasks have decided it.
func (c *Core) decideOutcome(j *job) {
	for _, kind := range model.ScheduledKinds {
		if j.Counts(kind).Failed > j.tolerated[kind] {
			c.end(j, model.JobFailed, lastFailure(j.Tasks(kind)))
			return
		}
	}
	if n := len(j.Counters.User); n > j.counterLimit {
		c.end(j, model.JobFailed, &mr.Failure{Cause: mr.CauseLimit, Message: fmt.Sprintf(
			"the job's tasks use %d different counters and the limit is %d: use fewer, or raise %s", n, j.counterLimit, conf.CounterLimit.Name())})
		return
	}
	if overflow := j.Counters.Overflow(); overflow != nil {
		c.end(j, model.JobFailed, overflow)
		return
	}
	if failure := task.CheckRejected(&j.Counters, j.skipBad, j.Done(mr.Map)); failure != nil {
		c.end(j, model.JobFailed, failure)
		return
	}
	if j.Reduces > 0 {
		c.checkShuffle(j)
	}
	if j.ReducesHeld && j.Counts(mr.Map).Pending == 0 {
		c.emit(&modelevent.JobHoldsReduces{Job: j.ID})
	}
	if j.Done(mr.Reduce) && (j.Done(mr.Map) || j.reducesAgree()) {
		c.end(j, model.JobSucceeded, nil)
	}
}

// lastFailure returns the latest failure among the tasks that have failed for good.
func lastFailure(tasks []model.TaskInProgress) *mr.Failure {
	var last *model.Attempt
	for i := range tasks {
		attempt := tasks[i].LastFailed()
		if tasks[i].State() == model.TaskFailed && (last == nil || attempt.Finished.After(last.Finished)) {
			last = attempt
		}
	}
	return last.Failure
}

// attemptsPerScan is about how many running attempts one scan looks at. Beyond that, jobs take turns.
const attemptsPerScan = 4096

func (c *Core) scanJobs() {
	c.scans++
	turns := 1 + (c.cluster.Running[mr.Map]+c.cluster.Running[mr.Reduce])/attemptsPerScan
	c.jobList = slices.DeleteFunc(c.jobList, func(j *job) bool { return j.retired })
	for _, j := range c.jobList {
		c.endPauses(j)
		if j.Ending() {
			c.advance(j)
			continue
		}
		if j.timeout > 0 && c.now.Sub(j.Submitted) >= j.timeout {
			c.end(j, model.JobKilled, failuref(mr.CauseJobTimeout, "the job did not finish within its timeout of %s (%s)", j.timeout, conf.JobTimeout.Name()))
			continue
		}
		c.flushOutputs(j)
		if (int(j.ID)+c.scans)%turns == 0 && j.liveTasks() > 0 {
			c.breakDeadlock(j)
			c.speculate(j, mr.Map)
			c.speculate(j, mr.Reduce)
		}
	}
}
