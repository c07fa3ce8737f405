package modelevent

import (
	"maps"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// edit is the model's private editor; taskscheduler/model/editor.go says why it arrives this way.
// If the methods of the two differ, every program and test panics here as it starts.
var edit = mr.ModelEditor.(interface {
	NewCluster() *model.Cluster
	Observe(*model.Cluster, Observer)
	Checksum(*model.Cluster) uint64
	WithPrefetch(c *model.Cluster, n int, taskOf func(int) mr.TaskID, do func(int))
	TrackerRecords(*model.Cluster) map[string]mr.TrackerRecord
	Avoided(*model.JobInProgress) map[string]model.Avoidance
	Paused(*model.JobInProgress) map[string]bool
	MapDigest(*model.JobInProgress) uint64
	ClusterEpoch(*model.JobInProgress) int
	BackupGain(*model.TaskInProgress) time.Duration

	Configure(*model.Cluster, *model.Configuration)
	SetTracker(*model.Cluster, *model.TrackerStatus)
	RemoveTracker(*model.Cluster, string)
	SetTrackerRecord(*model.Cluster, string, mr.TrackerRecord)
	SetReservation(*model.Cluster, string, mr.TaskKind, model.Reservation)

	AddJob(*model.Cluster, *model.JobInfo)
	InitJob(*model.Cluster, mr.JobID, time.Time)
	UndoInitJob(*model.Cluster, mr.JobID)
	SetPriority(*model.Cluster, mr.JobID, model.Priority)
	SetAvoidance(*model.Cluster, mr.JobID, string, model.Avoidance, bool)
	HoldReduces(*model.Cluster, mr.JobID, bool)
	SetOutcome(*model.Cluster, mr.JobID, model.JobState, *mr.Failure)
	FinishJob(*model.Cluster, mr.JobID, time.Time)
	RetireJob(*model.Cluster, mr.JobID)

	WantBackup(*model.Cluster, mr.TaskID, time.Duration)
	StartAttempt(c *model.Cluster, id mr.AttemptID, tracker, host string, locality model.Locality, backup bool, now time.Time)
	UndoStartAttempt(*model.Cluster, mr.AttemptID)
	SetProgress(*model.Cluster, mr.AttemptID, *model.AttemptProgress)
	WarnAttempt(*model.Cluster, mr.AttemptID, time.Time)
	StopAttempt(*model.Cluster, mr.AttemptID, mr.AttemptState, *mr.Failure)
	EndAttempt(c *model.Cluster, id mr.AttemptID, state mr.AttemptState, now, shuffled time.Time, status string, result *mr.Result, failure *mr.Failure)
	RevokeWinner(*model.Cluster, mr.AttemptID, mr.AttemptState, *mr.Failure)
})

// NewCluster returns an empty cluster with typed slots.
func NewCluster() *model.Cluster { return edit.NewCluster() }

// Observer hears of each change to a job after the change is complete. It must not apply events.
type Observer = interface {
	JobAdded(*model.JobInProgress)
	JobUpdated(*model.JobInProgress, model.Change)
	JobRemoved(*model.JobInProgress)
}

// Observe sets a cluster's one observer, which may be nil.
func Observe(c *model.Cluster, observer Observer) { edit.Observe(c, observer) }

// Checksum summarises a cluster in constant time. A mirror whose checksum differs from the core's has drifted.
func Checksum(c *model.Cluster) uint64 { return edit.Checksum(c) }

// WithPrefetch calls do for 0 to n-1, in order. It first reads the tasks that taskOf names into the processor's
// cache, a batch at a time, which makes the calls faster on a large cluster.
func WithPrefetch(c *model.Cluster, n int, taskOf func(i int) mr.TaskID, do func(i int)) {
	edit.WithPrefetch(c, n, taskOf, do)
}

// TrackerRecord returns what is remembered under a tracker's name, whether or not the tracker is in the cluster.
func TrackerRecord(c *model.Cluster, name string) mr.TrackerRecord {
	return edit.TrackerRecords(c)[name]
}

// RecordedTrackers returns, in order, the names that have a record.
func RecordedTrackers(c *model.Cluster) []string {
	return slices.Sorted(maps.Keys(edit.TrackerRecords(c)))
}

// MapDigest is the [mr.Result.Digest] of a reduce that read the last winner of every map that has not failed.
func MapDigest(j *model.JobInProgress) uint64 { return edit.MapDigest(j) }
