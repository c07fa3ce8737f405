package modelevent

import (
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Event is one change to a cluster. It is a pointer to one of the structs of events.go.
type Event interface{ apply(*model.Cluster) }

// Apply changes a cluster.
func Apply(c *model.Cluster, event Event) { event.apply(c) }

func (e *Configured) apply(c *model.Cluster)       { edit.Configure(c, &e.Configuration) }
func (e *TrackerChanged) apply(c *model.Cluster)   { edit.SetTracker(c, &e.TrackerStatus) }
func (e *TrackerRemoved) apply(c *model.Cluster)   { edit.RemoveTracker(c, e.Name) }
func (e *TrackerJudged) apply(c *model.Cluster)    { edit.SetTrackerRecord(c, e.Name, e.TrackerRecord) }
func (e *JobAdded) apply(c *model.Cluster)         { edit.AddJob(c, &e.JobInfo) }
func (e *JobInitialized) apply(c *model.Cluster)   { edit.InitJob(c, e.Job, e.Time) }
func (e *JobReprioritized) apply(c *model.Cluster) { edit.SetPriority(c, e.Job, e.Priority) }
func (e *JobAvoids) apply(c *model.Cluster) {
	edit.SetAvoidance(c, e.Job, e.Tracker, e.Avoidance, e.Paused)
}
func (e *JobHoldsReduces) apply(c *model.Cluster) { edit.HoldReduces(c, e.Job, e.Held) }
func (e *JobEnding) apply(c *model.Cluster)       { edit.SetOutcome(c, e.Job, e.Outcome, e.Failure) }
func (e *JobFinished) apply(c *model.Cluster)     { edit.FinishJob(c, e.Job, e.Time) }
func (e *JobRetired) apply(c *model.Cluster)      { edit.RetireJob(c, e.Job) }
func (e *BackupWanted) apply(c *model.Cluster)    { edit.WantBackup(c, e.Task, e.Gain) }
func (e *AttemptProgressed) apply(c *model.Cluster) {
	edit.SetProgress(c, e.Attempt, &e.AttemptProgress)
}
func (e *AttemptWarned) apply(c *model.Cluster)   { edit.WarnAttempt(c, e.Attempt, e.KillAt) }
func (e *AttemptStopping) apply(c *model.Cluster) { edit.StopAttempt(c, e.Attempt, e.State, e.Failure) }
func (e *WinnerRevoked) apply(c *model.Cluster)   { edit.RevokeWinner(c, e.Attempt, e.State, e.Failure) }

func (e *TrackerReserved) apply(c *model.Cluster) {
	edit.SetReservation(c, e.Tracker, e.Kind, e.Reservation)
}

func (e *AttemptStarted) apply(c *model.Cluster) {
	edit.StartAttempt(c, e.Attempt, e.Tracker, e.Host, e.Locality, e.Backup, e.Time)
}

func (e *AttemptEnded) apply(c *model.Cluster) {
	edit.EndAttempt(c, e.Attempt, e.State, e.Time, e.Shuffled, e.Status, &e.Result, e.Failure)
}

// Undo takes back the event of a rejected proposal. Later proposals that built on it must be undone first.
func Undo(c *model.Cluster, event Event) {
	switch e := event.(type) {
	case *AttemptStarted:
		edit.UndoStartAttempt(c, e.Attempt)
	case *AttemptStopping:
		Apply(c, &AttemptStopping{Attempt: e.Attempt})
	case *AttemptWarned:
		Apply(c, &AttemptWarned{Attempt: e.Attempt})
	case *TrackerReserved:
		Apply(c, &TrackerReserved{Tracker: e.Tracker, Kind: e.Kind})
	case *JobEnding:
		Apply(c, &JobEnding{Job: e.Job})
	case *JobInitialized:
		edit.UndoInitJob(c, e.Job)
	}
}

// attemptsPerEpoch is the range of attempt numbers that a task has in each epoch. A JobTracker may crash after it has
// launched an attempt and before it has stored that. Its successor starts from a new range, and so never reuses the id.
const attemptsPerEpoch = 100_000

// NextAttempt returns the id that a task's next attempt must have.
func NextAttempt(t *model.TaskInProgress) mr.AttemptID {
	number := (edit.ClusterEpoch(t.Job) - t.Job.Epoch) * attemptsPerEpoch
	if n := len(t.Attempts); n > 0 {
		number = max(number, t.Attempts[n-1].Number+1)
	}
	return mr.AttemptID{Task: t.ID, Number: number}
}

// StartOn returns the event that starts a task's next attempt on a tracker.
func StartOn(t *model.TaskInProgress, tracker *model.Tracker, now time.Time) *AttemptStarted {
	return &AttemptStarted{NextAttempt(t), tracker.Name, tracker.Host, t.LocalityOn(tracker), t.LiveAttempts() > 0, now}
}
