package model

import (
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
)

// editor holds every operation that changes a [Cluster], and the few reads that only Muster itself needs.
//
// The model's types live in this package so that authors can read their docs, and the operations live beside them
// because they keep private indexes in step. Authors must not be able to call them, so the type is not exported.
// Its one value is handed through an internal package to modelevent, which calls one method for each event.
// The events document what the methods do.
//
// An operation on something unknown does nothing, because a mirror or a damaged journal may ask for one.
type editor struct{}

func init() { mr.ModelEditor = editor{} }

// maxReduces is far above what a JobTracker admits. It keeps a damaged event from taking all memory.
const maxReduces = 1 << 18

func (editor) NewCluster() *Cluster {
	return &Cluster{
		Configuration: Configuration{ResourceNames: StandardResourceNames, Unit: PerKind[Resources]{{MapSlots: 1}, {ReduceSlots: 1}}},
		jobs:          map[JobID]*JobInProgress{},
		trackers:      map[string]*Tracker{},
		hosts:         map[string][]*Tracker{},
		records:       map[string]mr.TrackerRecord{},
		racks:         map[string]int{},
		platforms:     map[string]int{},
	}
}

func (editor) Observe(c *Cluster, o observer) { c.observer = o }

func (editor) TrackerRecords(c *Cluster) map[string]mr.TrackerRecord { return c.records }
func (editor) Avoided(j *JobInProgress) map[string]Avoidance         { return j.avoided }
func (editor) Paused(j *JobInProgress) map[string]bool               { return j.paused }
func (editor) MapDigest(j *JobInProgress) uint64                     { return j.mapDigest }
func (editor) BackupGain(t *TaskInProgress) time.Duration            { return t.gain }
func (editor) ClusterEpoch(j *JobInProgress) int                     { return j.cluster.Epoch }

func (editor) Checksum(c *Cluster) uint64 {
	sum := c.liveSum
	for _, n := range [...]int{len(c.jobs), len(c.trackers), c.ActiveTrackers, c.Runnable[Map], c.Runnable[Reduce]} {
		sum = mr.Mix(sum + uint64(n))
	}
	for i := range c.Capacity {
		sum = mr.Mix(sum + uint64(c.Capacity[i]) + uint64(c.Used[i])<<32)
	}
	return sum
}

func (editor) Configure(c *Cluster, configuration *Configuration) {
	c.Configuration = *configuration
	c.ResourceNames = c.ResourceNames[:min(len(c.ResourceNames), MaxResources)]
}

func (editor) SetTracker(c *Cluster, status *TrackerStatus) {
	tracker := c.trackers[status.Name]
	if tracker == nil {
		tracker = &Tracker{}
		c.trackers[status.Name] = tracker
	} else {
		c.accountTracker(tracker, -1)
	}
	tracker.TrackerStatus = *status
	c.accountTracker(tracker, +1)
}

func (e editor) RemoveTracker(c *Cluster, name string) {
	tracker := c.trackers[name]
	if tracker == nil {
		return
	}
	// In a mirror, the tracker may carry reservations that the scheduler proposed before it heard of the loss.
	for _, kind := range ScheduledKinds {
		e.SetReservation(c, name, kind, Reservation{})
	}
	c.accountTracker(tracker, -1)
	delete(c.trackers, name)
	tracker.State = TrackerDisconnected
}

func (editor) SetTrackerRecord(c *Cluster, name string, record mr.TrackerRecord) {
	setOrDelete(c.records, name, record)
}

// accountTracker adds a tracker to the cluster's totals and indexes, or takes it out when sign is -1.
func (c *Cluster) accountTracker(tracker *Tracker, sign int) {
	c.TrackerChanges++
	if tracker.State == TrackerActive {
		c.ActiveTrackers += sign
		c.Capacity.add(&tracker.Capacity, sign)
		setOrDelete(c.platforms, tracker.Platform, c.platforms[tracker.Platform]+sign)
		setOrDelete(c.racks, tracker.Rack, c.racks[tracker.Rack]+sign)
		if tracker.Restricted {
			c.restricted += sign
		}
	}
	c.hosts[tracker.Host] = addOrRemove(c.hosts[tracker.Host], tracker, sign, func(t *Tracker) *int32 { return &t.hostIndex })
	if len(c.hosts[tracker.Host]) == 0 {
		delete(c.hosts, tracker.Host)
	}
}

// setOrDelete sets an entry of a map that holds no zero values.
func setOrDelete[V comparable](m map[string]V, key string, value V) {
	var zero V
	if value == zero {
		delete(m, key)
	} else {
		m[key] = value
	}
}

func (editor) SetReservation(c *Cluster, name string, kind TaskKind, reservation Reservation) {
	tracker := c.trackers[name]
	if tracker == nil || !kind.Scheduled() {
		return
	}
	previous := tracker.Reservations[kind].Job
	tracker.Reservations[kind] = reservation
	if previous != reservation.Job {
		c.editJob(previous, TasksChanged, func(job *JobInProgress) { job.kinds[kind].reserved-- })
		c.editJob(reservation.Job, TasksChanged, func(job *JobInProgress) { job.kinds[kind].reserved++ })
	}
}

func (c *Cluster) editJob(id JobID, change Change, edit func(*JobInProgress)) {
	if job := c.jobs[id]; job != nil {
		edit(job)
		job.changed(change)
	}
}

func (editor) AddJob(c *Cluster, info *JobInfo) {
	if c.jobs[info.ID] != nil || info.Reduces < 0 || info.Reduces > maxReduces {
		return
	}
	job := &JobInProgress{JobInfo: *info, cluster: c, sharesRoom: info.Request[Map].Overlaps(info.Request[Reduce])}
	for kind, total := range [...]int{Map: len(info.Splits), Reduce: info.Reduces, mr.Commit: 1, mr.Abort: 1} {
		job.kinds[kind].Total, job.kinds[kind].Pending = total, total
	}
	for _, split := range info.Splits {
		job.InputBytes += split.Bytes
	}
	job.createTasks(mr.Commit)
	job.createTasks(mr.Abort)
	c.jobs[info.ID] = job
	if c.observer != nil {
		c.observer.JobAdded(job)
	}
}

func (editor) InitJob(c *Cluster, id JobID, now time.Time) {
	job := c.jobs[id]
	if job == nil {
		return
	}
	job.Started = now
	if job.State == JobPrep {
		job.State = JobRunning
		job.createTasks(Map)
		job.createTasks(Reduce)
		job.places = indexSplits(job.Splits)
		job.changed(StateChanged)
	}
}

func (editor) UndoInitJob(c *Cluster, id JobID) {
	c.editJob(id, StateChanged, func(job *JobInProgress) { job.State, job.Started = JobPrep, time.Time{} })
}

func (editor) SetPriority(c *Cluster, id JobID, priority Priority) {
	c.editJob(id, PriorityChanged, func(job *JobInProgress) { job.Priority = priority })
}

func (editor) SetAvoidance(c *Cluster, id JobID, tracker string, avoidance Avoidance, paused bool) {
	c.editJob(id, TasksChanged, func(job *JobInProgress) {
		if job.avoided == nil {
			job.avoided, job.paused = map[string]Avoidance{}, map[string]bool{}
		}
		setOrDelete(job.avoided, tracker, avoidance)
		setOrDelete(job.paused, tracker, paused)
	})
}

func (editor) HoldReduces(c *Cluster, id JobID, held bool) {
	c.editJob(id, TasksChanged, func(job *JobInProgress) { job.ReducesHeld = held })
}

func (editor) SetOutcome(c *Cluster, id JobID, outcome JobState, failure *mr.Failure) {
	if outcome == JobRunning || outcome > JobKilled {
		return
	}
	c.editJob(id, StateChanged, func(job *JobInProgress) { job.Outcome, job.Failure = outcome, failure })
}

func (editor) FinishJob(c *Cluster, id JobID, now time.Time) {
	job := c.jobs[id]
	if job == nil || !job.Ending() || job.State.Finished() {
		return
	}
	job.State, job.Finished = job.Outcome, now
	if c.observer != nil {
		c.observer.JobRemoved(job)
	}
}

func (editor) RetireJob(c *Cluster, id JobID) {
	if job := c.jobs[id]; job != nil && job.Over() {
		delete(c.jobs, id)
	}
}
