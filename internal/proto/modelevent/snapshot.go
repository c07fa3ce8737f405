package modelevent

import (
	"iter"
	"maps"
	"slices"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Snapshot returns the events that rebuild the present in an empty cluster.
func Snapshot(c *model.Cluster) []Event {
	events := AppendTrackerRecords([]Event{&Configured{c.Configuration}}, c)
	trackers := c.Trackers()
	for _, tracker := range trackers {
		events = append(events, &TrackerChanged{tracker.TrackerStatus})
	}
	for _, job := range c.Jobs() {
		events = AppendJobSnapshot(events, job)
	}
	for _, tracker := range trackers {
		for kind, reservation := range tracker.Reservations {
			if reservation.Job != 0 {
				events = append(events, &TrackerReserved{tracker.Name, mr.TaskKind(kind), reservation})
			}
		}
	}
	return events
}

// AppendTrackerRecords appends the events that rebuild the trackers' records.
func AppendTrackerRecords(events []Event, c *model.Cluster) []Event {
	for _, name := range RecordedTrackers(c) {
		events = append(events, &TrackerJudged{name, TrackerRecord(c, name)})
	}
	return events
}

// AppendJobSnapshot appends the events that rebuild a job, retired or not.
func AppendJobSnapshot(events []Event, j *model.JobInProgress) []Event {
	for step := range JobSnapshotSteps(j) {
		events = append(events, step...)
	}
	return events
}

// snapshotStep is about the most events that [JobSnapshotSteps] holds at once.
const snapshotStep = 1024

// JobSnapshotSteps gives the events of [AppendJobSnapshot] a few at a time, in a list that it reuses.
func JobSnapshotSteps(j *model.JobInProgress) iter.Seq[[]Event] {
	return func(yield func([]Event) bool) {
		events := jobBeginning(j)
		for _, kind := range mr.AllKinds {
			tasks := j.Tasks(kind)
			for i := range tasks {
				events = appendTask(events, &tasks[i])
				if len(events) >= snapshotStep {
					if !yield(events) {
						return
					}
					events = events[:0]
				}
			}
		}
		if j.Ending() {
			events = append(events, &JobEnding{j.ID, j.Outcome, j.Failure})
		}
		if j.State.Finished() {
			events = append(events, &JobFinished{j.ID, j.Finished})
		}
		yield(events)
	}
}

// PausedTrackers returns the trackers on which a job is paused, sorted by name.
func PausedTrackers(j *model.JobInProgress) []string { return slices.Sorted(maps.Keys(edit.Paused(j))) }

func jobBeginning(j *model.JobInProgress) []Event {
	events := []Event{&JobAdded{j.JobInfo}}
	if !j.Started.IsZero() {
		events = append(events, &JobInitialized{j.ID, j.Started})
	}
	for _, tracker := range slices.Sorted(maps.Keys(edit.Avoided(j))) {
		events = append(events, &JobAvoids{j.ID, tracker, j.Avoids(tracker), false})
	}
	for _, tracker := range PausedTrackers(j) {
		events = append(events, &JobAvoids{j.ID, tracker, j.Avoids(tracker), true})
	}
	if j.ReducesHeld {
		events = append(events, &JobHoldsReduces{j.ID, true})
	}
	return events
}

func appendTask(events []Event, t *model.TaskInProgress) []Event {
	for _, attempt := range t.Attempts {
		if attempt != t.LastWinner() {
			events = appendAttempt(events, attempt)
		}
	}
	// The latest winner goes last, whatever its number, so that its counters are the ones that stand.
	if t.LastWinner() != nil {
		events = appendAttempt(events, t.LastWinner())
	}
	if t.BackupWanted() {
		events = append(events, &BackupWanted{t.ID, edit.BackupGain(t)})
	}
	return events
}

func appendAttempt(events []Event, a *model.Attempt) []Event {
	id := a.ID()
	events = append(events, &AttemptStarted{id, a.Tracker, a.Host, a.Locality, a.Backup, a.Started})
	switch {
	case a.Revoked:
		return append(events,
			&AttemptEnded{id, mr.AttemptSucceeded, a.Finished, a.Shuffled, a.Status, a.Result, nil},
			&WinnerRevoked{id, a.State, a.Failure})
	case !a.Live():
		return append(events, &AttemptEnded{id, a.State, a.Finished, a.Shuffled, a.Status, a.Result, a.Failure})
	}
	if a.AttemptProgress != (model.AttemptProgress{}) {
		events = append(events, &AttemptProgressed{id, a.AttemptProgress})
	}
	if !a.KillAt.IsZero() {
		events = append(events, &AttemptWarned{id, a.KillAt})
	}
	if a.Stopping != mr.AttemptRunning {
		events = append(events, &AttemptStopping{id, a.Stopping, a.Failure})
	}
	return events
}
