package model

import (
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
)

// TaskInProgress is one map or reduce, with all its attempts.
type TaskInProgress struct {
	Job *JobInProgress
	ID  TaskID
	// Attempts is in order of number.
	Attempts []*Attempt
	// Winner is the one attempt whose output counts; nil until the task is complete.
	Winner *Attempt

	// first is the first backing array of Attempts. Most tasks have one attempt, and so need no allocation.
	first [1]*Attempt
	// lastWinner is the latest winner, even if it has been revoked. Its result stays in the job's sums until another
	// attempt wins or the task fails.
	lastWinner *Attempt
	// gain is the time that a backup would save; 0 when none is wanted.
	gain           time.Duration
	failures, live int32
	// failedPermanently is set by a failure that no retry can cure.
	failedPermanently bool
	// deaths counts the attempts with a [mr.Failure.Suspect].
	deaths int16
	state  TaskState
}

// Attempt is one run of a task.
type Attempt struct {
	Task          *TaskInProgress
	Number        int
	Tracker, Host string
	State         AttemptState
	Locality      Locality
	Backup        bool
	// Revoked marks an attempt that won and then lost its output.
	Revoked bool
	// Stopping is the state that a live attempt has been told to end in; AttemptRunning if it has not.
	Stopping          AttemptState
	Started, Finished time.Time
	// KillAt is when the scheduler has warned that it will preempt the attempt; zero without a warning, and once it is stopping.
	KillAt time.Time
	AttemptProgress
	// Failure has the Cause and the Message of a failed, killed or stopping attempt.
	Failure *mr.Failure
	// Result is what a successful attempt left behind. A scheduler's mirror has only its OutputBytes.
	Result mr.Result

	// These are valid while the attempt is live: its tracker, and its positions in the tracker's and the job's lists.
	tracker                  *Tracker
	trackerIndex, inJobIndex int32
}

// AttemptProgress is what a running attempt last reported, and what the JobTracker makes of it.
type AttemptProgress struct {
	// Phase is the step that it has reached.
	Phase Phase
	// Fraction runs from 0 to 1.
	Fraction float64
	// Status is the text last given by the user's code.
	Status string
	// InputBytes is the size of a reduce's partition, once it is known.
	InputBytes int64
	// Shuffled is when a reduce was first seen past its shuffle.
	Shuffled time.Time
	// EstimatedFinish is zero while there is nothing to estimate from.
	EstimatedFinish time.Time
}

// ID returns the attempt's id.
func (a *Attempt) ID() AttemptID { return AttemptID{Task: a.Task.ID, Number: a.Number} }

// Live reports whether the attempt holds resources on a tracker.
func (a *Attempt) Live() bool { return a.State == AttemptRunning }

// MetOutage reports whether the attempt ended because its job's storage was unavailable.
func (a *Attempt) MetOutage() bool {
	return a.State == AttemptKilled && a.Failure != nil && a.Failure.Cause == mr.CauseStorage
}

// Preemptible reports whether a scheduler may kill the attempt: a live map or reduce that is not stopping already.
func (a *Attempt) Preemptible() bool {
	return a.Live() && a.Stopping == AttemptRunning && a.Task.ID.Kind.Scheduled()
}

func (a *Attempt) hash() uint64 {
	id := a.Task.ID
	return mr.Mix(uint64(id.Job) ^ mr.Mix(uint64(id.Index)<<34^uint64(id.Kind)<<32^uint64(a.Number)))
}

// State sums up the task's attempts.
func (t *TaskInProgress) State() TaskState {
	if t.state == TaskPending && t.Job.Ending() && t.ID.Kind.Scheduled() {
		return TaskKilled
	}
	return t.state
}

// Split returns a map's input. Other tasks have an empty one.
func (t *TaskInProgress) Split() Split {
	if t.ID.Kind != Map {
		return Split{}
	}
	return t.Job.Splits[t.ID.Index]
}

// Failures counts the attempts that failed.
func (t *TaskInProgress) Failures() int { return int(t.failures) }

// WaitsForStorage reports whether the task's latest attempt ended because the storage was unavailable.
func (t *TaskInProgress) WaitsForStorage() bool {
	return len(t.Attempts) > 0 && t.Attempts[len(t.Attempts)-1].MetOutage()
}

// TrackerDeaths counts the trackers that died while they ran the task.
func (t *TaskInProgress) TrackerDeaths() int { return int(t.deaths) }

// LastWinner returns the latest attempt to have won, even if it has lost its output since, or nil.
func (t *TaskInProgress) LastWinner() *Attempt { return t.lastWinner }

// LastFailed returns the latest attempt that failed, or nil.
func (t *TaskInProgress) LastFailed() *Attempt {
	for _, attempt := range slices.Backward(t.Attempts) {
		if attempt.State == AttemptFailed {
			return attempt
		}
	}
	return nil
}

// BackupWanted reports whether the JobTracker has asked for a second attempt beside the running one.
func (t *TaskInProgress) BackupWanted() bool { return t.gain > 0 }

// LiveAttempts counts the attempts that hold resources.
func (t *TaskInProgress) LiveAttempts() int { return int(t.live) }

// Progress is that of the best attempt.
func (t *TaskInProgress) Progress() (best float64) {
	if t.Winner != nil {
		return 1
	}
	for _, attempt := range t.Attempts {
		if attempt.Live() {
			best = max(best, attempt.Fraction)
		}
	}
	return best
}

func (t *TaskInProgress) attempt(number int) *Attempt {
	for _, attempt := range slices.Backward(t.Attempts) {
		if attempt.Number == number {
			return attempt
		}
	}
	return nil
}

// commitAttempts is how often a commit or an abort may fail.
const commitAttempts = 4

func (t *TaskInProgress) deriveState() TaskState {
	limit := commitAttempts
	if t.ID.Kind.Scheduled() {
		limit = t.Job.MaxAttempts[t.ID.Kind]
	}
	switch {
	case t.Winner != nil:
		return TaskComplete
	case t.failedPermanently || t.failures > 0 && int(t.failures) >= limit:
		return TaskFailed
	case t.live > 0:
		return TaskRunning
	}
	return TaskPending
}

// edit changes the task and keeps its job's totals and indexes right. It takes the task out of them, runs the change,
// and puts the task back in, so no change has to know which totals it affects.
func (t *TaskInProgress) edit(change func()) {
	t.account(-1)
	change()
	t.state = t.deriveState()
	t.account(+1)
	t.Job.changed(TasksChanged)
}

func (t *TaskInProgress) account(sign int) {
	set := &t.Job.kinds[t.ID.Kind]
	if t.lastWinner != nil && t.state != TaskFailed {
		t.lastWinner.countResult(int64(sign))
	}
	if t.deaths > 1 && t.state <= TaskRunning {
		t.Job.suspects += sign
	}
	switch t.state {
	case TaskPending:
		set.Pending += sign
		if len(t.Attempts) > 0 {
			set.retries.place(t, sign)
		}
	case TaskRunning:
		set.Running += sign
		if t.wantsBackupNow() {
			set.backups.place(t, sign)
		}
	case TaskComplete:
		set.Complete += sign
	default:
		set.Failed += sign
	}
}

func (t *TaskInProgress) wantsBackupNow() bool { return t.gain > 0 && t.live == 1 }
