package model

import (
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
)

// JobInfo is a job as it was admitted.
type JobInfo struct {
	ID   JobID
	Name string
	// User, Groups and Admin come from the submitter's credential.
	User   string
	Groups []string
	Admin  bool
	// Queue is where the scheduler placed the job. Before admission, it is the queue that the job asks for.
	Queue     string
	Priority  Priority
	Submitted time.Time
	// Epoch is the [Configuration.Epoch] in which the job was submitted.
	Epoch int
	// Properties holds every property of the job. Known ones appear under all their spellings,
	// and values that look secret are masked.
	Properties map[string]string
	// Splits has one entry for each map.
	Splits  []Split
	Reduces int
	// Request is what one task takes of a tracker.
	Request     PerKind[Resources]
	MaxAttempts PerKind[int]
	// SlowStartMaps is how many maps must end before reduces may start.
	SlowStartMaps int
	// RunningLimit is the most attempts that may run at once; 0 means no limit.
	RunningLimit PerKind[int]
	// Labels and Platform, where set, are required of a tracker. KindLabels are the further labels that only one kind needs.
	Labels     []string
	KindLabels PerKind[[]string]
	Platform   string
	// Output is the folder that the job publishes; empty if it has nothing to commit.
	Output string
	// Key and Nonce let a repeated submission find this job.
	Key, Nonce string
}

// Split is what scheduling knows of a map's input.
type Split struct {
	Bytes        int64
	Hosts, Racks []string
}

// TaskCounts sums up the maps or the reduces of a job.
type TaskCounts struct {
	Total, Pending, Running, Complete, Failed int
	FailedAttempts, KilledAttempts            int
}

// Avoidance is why a job keeps off a tracker. It does so only while a better tracker remains.
type Avoidance uint8

// The values of Avoidance.
const (
	NotAvoided Avoidance = iota
	// Slow trackers get no backups, and none of a job's last tasks.
	Slow
	// Unreliable trackers have failed too many of the job's attempts.
	Unreliable
)

// TaskCount returns the number of the job's maps and reduces.
func (j *JobInfo) TaskCount() int { return len(j.Splits) + j.Reduces }

// LabelsFor returns all the labels that tasks of a kind require of a tracker.
func (j *JobInfo) LabelsFor(kind TaskKind) []string {
	if len(j.KindLabels[kind]) == 0 {
		return j.Labels
	}
	return slices.Concat(j.Labels, j.KindLabels[kind])
}

// JobInProgress is a job and its tasks.
type JobInProgress struct {
	JobInfo
	State JobState
	// Outcome is the state that the job will finish in. It is JobPrep until the job's commit or abort begins.
	Outcome JobState
	// Failure has the Cause and the Message of an Outcome other than JobSucceeded.
	Failure           *mr.Failure
	Started, Finished time.Time
	InputBytes        int64
	// Counters adds up the winners. It is kept only in the JobTracker, not in a scheduler's mirror.
	Counters mr.Counters
	// ReducesHeld is set while reduces must leave their room to the job's own maps.
	ReducesHeld bool

	cluster *Cluster
	kinds   [mr.Abort + 1]taskSet
	places  localityIndex
	avoided map[string]Avoidance
	paused  map[string]bool
	// suspects counts the unfinished tasks that trackers have died under more than once.
	suspects int
	// sharesRoom means that maps and reduces compete for the same resources.
	sharesRoom bool
	// mapDigest, mapInput and mapOutput add up the digests, input bytes and output bytes of the maps' last winners.
	// Maps that have failed for good are left out.
	mapDigest           uint64
	mapInput, mapOutput int64
}

// taskSet is the tasks of one kind, with their totals and indexes.
type taskSet struct {
	TaskCounts
	tasks []TaskInProgress
	live  []*Attempt
	// retries holds pending tasks that have had an attempt, and backups the tasks that want one.
	retries, backups ranking
	// runnable is this set's share of the cluster's total.
	runnable int
	reserved int
}

// Ending reports whether the job's commit or abort has begun. It then has no runnable tasks.
func (j *JobInProgress) Ending() bool { return j.Outcome != JobPrep }

// Over reports whether the job has finished and its last attempt has ended, so that it no longer changes.
func (j *JobInProgress) Over() bool {
	return j.State.Finished() && len(j.kinds[Map].live)+len(j.kinds[Reduce].live)+len(j.kinds[mr.Commit].live)+len(j.kinds[mr.Abort].live) == 0
}

// Counts sums up the job's tasks of a kind.
func (j *JobInProgress) Counts(kind TaskKind) TaskCounts { return j.kinds[kind].TaskCounts }

// Tasks returns the tasks of a kind by index; nil until the job is initialised. Take pointers, do not copy.
func (j *JobInProgress) Tasks(kind TaskKind) []TaskInProgress { return j.kinds[kind].tasks }

// Running returns the live attempts of a kind, in no particular order. The slice changes with the cluster, so
// copy it before a loop that starts attempts.
func (j *JobInProgress) Running(kind TaskKind) []*Attempt { return j.kinds[kind].live }

// Runnable returns how many tasks of a kind could be assigned now, backups included, within the job's running limit.
func (j *JobInProgress) Runnable(kind TaskKind) int { return j.kinds[kind].runnable }

// Backups returns how many of the runnable tasks are backups.
func (j *JobInProgress) Backups(kind TaskKind) int {
	return max(j.kinds[kind].runnable-j.kinds[kind].Pending, 0)
}

// Reserved returns how many trackers are reserved for the job's tasks of a kind.
func (j *JobInProgress) Reserved(kind TaskKind) int { return j.kinds[kind].reserved }

// Used returns what the job's live attempts hold.
func (j *JobInProgress) Used() (used Resources) {
	for _, kind := range ScheduledKinds {
		used.add(&j.Request[kind], len(j.kinds[kind].live))
	}
	return used
}

// Demand returns what the job's runnable tasks ask for.
func (j *JobInProgress) Demand() (demand Resources) {
	for _, kind := range ScheduledKinds {
		demand.add(&j.Request[kind], j.kinds[kind].runnable)
	}
	return demand
}

// Done reports whether every task of a kind is complete or has failed for good.
func (j *JobInProgress) Done(kind TaskKind) bool {
	set := &j.kinds[kind]
	return set.Complete+set.Failed == set.Total
}

// Progress returns how far the tasks of a kind have come, from 0 to 1.
func (j *JobInProgress) Progress(kind TaskKind) float64 {
	set := &j.kinds[kind]
	if j.Outcome == JobSucceeded {
		return 1
	}
	done := float64(set.Complete + set.Failed)
	for _, attempt := range set.live {
		if task := attempt.Task; task.state == TaskRunning {
			done += task.Progress() / float64(task.live)
		}
	}
	return done / float64(max(set.Total, 1))
}

// SlowStartMet reports whether enough maps have ended for reduces to start.
func (j *JobInProgress) SlowStartMet() bool {
	return j.kinds[Map].Complete+j.kinds[Map].Failed >= j.SlowStartMaps
}

// SharesRoom reports whether the job's maps and reduces compete for the same resources.
// Its reduces then wait until no map is pending.
func (j *JobInProgress) SharesRoom() bool { return j.sharesRoom }

// Avoids says whether and why the job keeps off a tracker.
func (j *JobInProgress) Avoids(tracker string) Avoidance { return j.avoided[tracker] }

// PausedOn reports whether the job starts nothing on a tracker for the moment, because its storage was unavailable there.
func (j *JobInProgress) PausedOn(tracker string) bool { return j.paused[tracker] }

func (j *JobInProgress) countRunnable(kind TaskKind) int {
	if j.State != JobRunning || j.Ending() {
		return 0
	}
	if kind == Reduce && (!j.SlowStartMet() || j.kinds[Map].Pending > 0 && (j.sharesRoom || j.ReducesHeld)) {
		return 0
	}
	set := &j.kinds[kind]
	runnable := set.Pending + set.backups.size()
	if limit := j.RunningLimit[kind]; limit > 0 {
		return min(runnable, max(limit-len(set.live), 0))
	}
	return runnable
}

// changed brings the cluster's totals up to date and tells the observer. Every change to an admitted job ends here,
// except that it finishes: a job that is ending has no runnable tasks left to count.
func (j *JobInProgress) changed(change Change) {
	c := j.cluster
	for _, kind := range ScheduledKinds {
		set := &j.kinds[kind]
		if delta := j.countRunnable(kind) - set.runnable; delta != 0 {
			set.runnable += delta
			c.Runnable[kind] += delta
			c.Demand.add(&j.Request[kind], delta)
		}
	}
	if c.observer != nil && !j.State.Finished() {
		c.observer.JobUpdated(j, change)
	}
}

func (j *JobInProgress) createTasks(kind TaskKind) {
	set := &j.kinds[kind]
	set.tasks = make([]TaskInProgress, set.Total)
	for i := range set.tasks {
		set.tasks[i] = TaskInProgress{Job: j, ID: TaskID{Job: j.ID, Kind: kind, Index: i}}
	}
}
