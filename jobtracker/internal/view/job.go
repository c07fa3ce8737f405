// Package view is what readers see of a JobTracker. It describes the model in the shapes of the API and of the
// metrics, and keeps the published jobs in a [Catalog]. Nothing that it returns shares memory that the model changes.
package view

import (
	"cmp"
	"slices"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// JobSummary returns a job's line in a list.
func JobSummary(j *model.JobInProgress) api.JobSummary {
	return api.JobSummary{
		ID: j.ID, Name: j.Name, User: j.User, Queue: j.Queue, Key: j.Key, Nonce: j.Nonce, Priority: j.Priority, State: j.State,
		Submitted: j.Submitted, Started: j.Started, Finished: j.Finished, Maps: counts(j, mr.Map), Reduces: counts(j, mr.Reduce),
	}
}

func counts(j *model.JobInProgress, kind mr.TaskKind) api.TaskCounts {
	c := j.Counts(kind)
	if j.Outcome == model.JobSucceeded {
		// A map whose output was lost after its last reader had finished has done its work.
		c.Complete = c.Total - c.Failed
	}
	if j.Ending() {
		c.Pending = 0
	}
	if j.State.Finished() {
		c.Running = 0
	}
	return api.TaskCounts{
		Total: c.Total, Pending: c.Pending, Running: c.Running, Complete: c.Complete, Failed: c.Failed,
		FailedAttempts: c.FailedAttempts, KilledAttempts: c.KilledAttempts, Progress: j.Progress(kind),
	}
}

// shownFailures is how many failed attempts a job's detail shows.
const shownFailures = 20

// RecentFailures holds the latest failed maps and reduces of a job, oldest first.
type RecentFailures []*model.Attempt

// Add takes in an attempt if it has failed. An attempt that is added twice counts once.
func (r *RecentFailures) Add(attempt *model.Attempt) {
	if attempt.State != mr.AttemptFailed || !attempt.Task.ID.Kind.Scheduled() {
		return
	}
	i, found := slices.BinarySearchFunc(*r, attempt, func(a, b *model.Attempt) int {
		x, y := a.Task.ID, b.Task.ID
		return cmp.Or(a.Finished.Compare(b.Finished), cmp.Compare(x.Kind, y.Kind), x.Index-y.Index, a.Number-b.Number)
	})
	if !found {
		all := slices.Insert(*r, i, attempt)
		*r = all[max(0, len(all)-shownFailures):]
	}
}

// FindFailures searches a job's tasks for its latest failed attempts. For a succeeded job it also returns the last
// failure of each task that the job went without.
func FindFailures(j *model.JobInProgress) (recent RecentFailures, skipped []mr.Failure) {
	for _, kind := range model.ScheduledKinds {
		tasks := j.Tasks(kind)
		for i, left := 0, j.Counts(kind).FailedAttempts; left > 0 && i < len(tasks); i++ {
			task := &tasks[i]
			if task.Failures() == 0 {
				continue
			}
			left -= task.Failures()
			for _, attempt := range task.Attempts {
				recent.Add(attempt)
			}
			if task.State() == model.TaskFailed && j.State == model.JobSucceeded {
				skipped = append(skipped, *task.LastFailed().Failure)
			}
		}
	}
	return recent, skipped
}

// JobDetail returns all of a job but its tasks. It searches the tasks only if the job has finished. Until then it
// relies on the caller, who has added each failure to recent as it happened.
func JobDetail(j *model.JobInProgress, recent RecentFailures) api.JobDetail {
	detail := api.JobDetail{JobSummary: JobSummary(j), Output: j.Output, InputBytes: j.InputBytes, Counters: j.Counters.List(), Failure: j.Failure}
	if j.State.Finished() {
		recent, detail.Skipped = FindFailures(j)
	}
	for _, attempt := range recent {
		detail.AttemptFailures = append(detail.AttemptFailures, *attempt.Failure)
	}
	if j.State == model.JobSucceeded && len(j.Tasks(mr.Reduce)) > 1 {
		detail.Skew = skew(j)
	}
	return detail
}

func skew(j *model.JobInProgress) *api.Skew {
	reduces := j.Tasks(mr.Reduce)
	largest := &api.Skew{Task: reduces[0].ID}
	for i := range reduces {
		if winner := reduces[i].Winner; winner != nil {
			if records := winner.Result.Counters.Get(mr.ReduceInputRecords); records > largest.Records {
				largest.Task, largest.Records = reduces[i].ID, records
			}
		}
	}
	largest.MeanRecords = (j.Counters.Get(mr.ReduceInputRecords) - largest.Records) / int64(len(reduces)-1)
	return largest
}

// Task returns a task with its attempts.
func Task(t *model.TaskInProgress) api.Task {
	task := api.Task{ID: t.ID, State: t.State(), Progress: t.Progress(), Attempts: make([]api.AttemptSummary, len(t.Attempts))}
	for i, a := range t.Attempts {
		now := progress(a)
		task.Attempts[i] = api.AttemptSummary{
			ID: a.ID(), State: a.State, Tracker: a.Tracker, Host: a.Host, Locality: a.Locality, Backup: a.Backup,
			Phase: now.Phase, Progress: now.Fraction, Status: now.Status, Started: a.Started, Shuffled: a.Shuffled, Finished: a.Finished,
			Counters: slices.DeleteFunc(a.Result.Counters.List(), func(c mr.Counter) bool { return c.Value == 0 }), Failure: a.Failure,
		}
	}
	return task
}

// progress describes an ended attempt by what is stored of it, so that it reads the same after a restart.
func progress(a *model.Attempt) model.AttemptProgress {
	if a.Live() {
		return a.AttemptProgress
	}
	last := model.AttemptProgress{Status: a.Status}
	if a.State == mr.AttemptSucceeded {
		last.Fraction = 1
	}
	switch kind := a.Task.ID.Kind; {
	case kind == mr.Map:
		last.Phase = mr.PhaseMap
	case kind == mr.Reduce && a.Shuffled.IsZero() && a.State != mr.AttemptSucceeded:
		last.Phase = mr.PhaseShuffle
	case kind == mr.Reduce:
		last.Phase = mr.PhaseReduce
	}
	return last
}
