package modelevent

import (
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Configured sets the cluster's configuration.
type Configured struct{ model.Configuration }

// TrackerChanged adds a tracker or replaces its status.
type TrackerChanged struct{ model.TrackerStatus }

// TrackerRemoved drops a tracker. All its attempts and reservations have ended before.
type TrackerRemoved struct{ Name string }

// TrackerJudged sets what is remembered under a tracker's name. The zero record forgets the name.
type TrackerJudged struct {
	Name string
	mr.TrackerRecord
}

// TrackerReserved sets a reservation, or releases it if Job is 0.
type TrackerReserved struct {
	Tracker string
	Kind    mr.TaskKind
	model.Reservation
}

// JobAdded admits a job.
type JobAdded struct{ model.JobInfo }

// JobInitialized creates a job's tasks and makes it run.
type JobInitialized struct {
	Job  mr.JobID
	Time time.Time
}

// JobReprioritized sets a job's priority.
type JobReprioritized struct {
	Job      mr.JobID
	Priority model.Priority
}

// JobAvoids sets whether and why a job keeps off a tracker.
type JobAvoids struct {
	Job       mr.JobID
	Tracker   string
	Avoidance model.Avoidance
	// Paused is [model.JobInProgress.PausedOn].
	Paused bool
}

// JobHoldsReduces stops or resumes the start of reduces while maps are pending.
type JobHoldsReduces struct {
	Job  mr.JobID
	Held bool
}

// JobEnding fixes a job's outcome and begins its commit or abort. Only a failed commit changes the outcome again.
type JobEnding struct {
	Job     mr.JobID
	Outcome model.JobState
	Failure *mr.Failure
}

// JobFinished makes the outcome the job's state.
type JobFinished struct {
	Job  mr.JobID
	Time time.Time
}

// JobRetired forgets a finished job that has no live attempts.
type JobRetired struct{ Job mr.JobID }

// BackupWanted asks for a second attempt of a running task, or withdraws the request if Gain is 0.
type BackupWanted struct {
	Task mr.TaskID
	Gain time.Duration
}

// AttemptStarted adds an attempt, which takes resources on its tracker.
type AttemptStarted struct {
	Attempt       mr.AttemptID
	Tracker, Host string
	Locality      model.Locality
	Backup        bool
	Time          time.Time
}

// AttemptProgressed replaces an attempt's progress. The event is not journalled as it happens, but a snapshot
// holds one for each live attempt that has reported progress.
type AttemptProgressed struct {
	Attempt mr.AttemptID
	model.AttemptProgress
}

// AttemptWarned announces a preemption, or withdraws the warning if KillAt is zero.
type AttemptWarned struct {
	Attempt mr.AttemptID
	KillAt  time.Time
}

// AttemptStopping tells a live attempt to end in State. It keeps its resources until it has, and cannot win.
type AttemptStopping struct {
	Attempt mr.AttemptID
	State   mr.AttemptState
	Failure *mr.Failure
}

// AttemptEnded frees an attempt's resources. One that succeeded becomes its task's winner.
type AttemptEnded struct {
	Attempt mr.AttemptID
	State   mr.AttemptState
	Time    time.Time
	// Shuffled is [model.AttemptProgress.Shuffled], repeated here for the journal.
	Shuffled time.Time
	// Status is the last [model.AttemptProgress.Status]. Like Result it is stored, but not sent to schedulers.
	Status  string
	Result  mr.Result
	Failure *mr.Failure
}

// WinnerRevoked turns a winner into a failed or killed attempt, so that its task runs again.
type WinnerRevoked struct {
	Attempt mr.AttemptID
	State   mr.AttemptState
	Failure *mr.Failure
}
