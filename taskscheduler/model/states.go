package model

// TaskKind is what a task does. The JobTracker launches Commit and Abort itself, outside slots and quotas.
type TaskKind uint8

// The values of TaskKind. They are stored and sent as numbers, so new ones go last.
const (
	Map TaskKind = iota
	Reduce
	Commit
	Abort
)

var taskKindNames = names[TaskKind]{"MAP", "REDUCE", "COMMIT", "ABORT"}

func (k TaskKind) String() string { return taskKindNames.of(k) }

// MarshalText implements [encoding.TextMarshaler].
func (k TaskKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *TaskKind) UnmarshalText(text []byte) error { return taskKindNames.parse("task kind", text, k) }

// Priority orders jobs. A smaller value is more urgent.
type Priority uint8

// The values of Priority. They are stored and sent as numbers, so new ones go last.
const (
	VeryHigh Priority = iota
	High
	Normal
	Low
	VeryLow
)

var priorityNames = names[Priority]{"VERY_HIGH", "HIGH", "NORMAL", "LOW", "VERY_LOW"}

func (p Priority) String() string { return priorityNames.of(p) }

// MarshalText implements [encoding.TextMarshaler].
func (p Priority) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Priority) UnmarshalText(text []byte) error { return priorityNames.parse("priority", text, p) }

// JobState is a job's place in its life. A job stays in JobPrep until its scheduler initialises it.
type JobState uint8

// The values of JobState. They are stored and sent as numbers, so new ones go last.
const (
	JobPrep JobState = iota
	JobRunning
	JobSucceeded
	JobFailed
	JobKilled
)

var jobStateNames = names[JobState]{"PREP", "RUNNING", "SUCCEEDED", "FAILED", "KILLED"}

func (s JobState) String() string { return jobStateNames.of(s) }

// MarshalText implements [encoding.TextMarshaler].
func (s JobState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *JobState) UnmarshalText(text []byte) error { return jobStateNames.parse("job state", text, s) }

// TaskState sums up a task's attempts.
type TaskState uint8

// The values of TaskState. They are stored and sent as numbers, so new ones go last.
const (
	TaskPending TaskState = iota
	TaskRunning
	TaskComplete
	TaskFailed
	TaskKilled
)

var taskStateNames = names[TaskState]{"PENDING", "RUNNING", "COMPLETE", "FAILED", "KILLED"}

func (s TaskState) String() string { return taskStateNames.of(s) }

// MarshalText implements [encoding.TextMarshaler].
func (s TaskState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *TaskState) UnmarshalText(text []byte) error {
	return taskStateNames.parse("task state", text, s)
}

// AttemptState is an attempt's outcome. AttemptFailed counts against the task and the host; AttemptKilled does not.
type AttemptState uint8

// The values of AttemptState. They are stored and sent as numbers, so new ones go last.
const (
	AttemptRunning AttemptState = iota
	AttemptSucceeded
	AttemptFailed
	AttemptKilled
)

var attemptStateNames = names[AttemptState]{"RUNNING", "SUCCEEDED", "FAILED", "KILLED"}

func (s AttemptState) String() string { return attemptStateNames.of(s) }

// MarshalText implements [encoding.TextMarshaler].
func (s AttemptState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *AttemptState) UnmarshalText(text []byte) error {
	return attemptStateNames.parse("attempt state", text, s)
}

// Phase is the step that a running attempt has reached.
type Phase uint8

// The values of Phase. They are stored and sent as numbers, so new ones go last.
const (
	PhaseStarting Phase = iota
	PhaseMap
	PhaseShuffle
	PhaseSort
	PhaseReduce
)

var phaseNames = names[Phase]{"STARTING", "MAP", "SHUFFLE", "SORT", "REDUCE"}

func (p Phase) String() string { return phaseNames.of(p) }

// MarshalText implements [encoding.TextMarshaler].
func (p Phase) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Phase) UnmarshalText(text []byte) error { return phaseNames.parse("phase", text, p) }

// Locality is the distance from a tracker to a task's input. Reduces and maps without a location are Anywhere.
type Locality uint8

// The values of Locality. They are stored and sent as numbers, so new ones go last.
const (
	NodeLocal Locality = iota
	RackLocal
	OffSwitch
	Anywhere
)

var localityNames = names[Locality]{"NODE_LOCAL", "RACK_LOCAL", "OFF_SWITCH", "ANYWHERE"}

func (l Locality) String() string { return localityNames.of(l) }

// MarshalText implements [encoding.TextMarshaler].
func (l Locality) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Locality) UnmarshalText(text []byte) error { return localityNames.parse("locality", text, l) }

// TrackerState says whether a tracker takes tasks. Only TrackerActive ones do, and only they count as capacity.
type TrackerState uint8

// The values of TrackerState. They are stored and sent as numbers, so new ones go last.
const (
	TrackerActive TrackerState = iota
	TrackerDisconnected
	TrackerUnhealthy
	TrackerExcluded
	TrackerDraining
	TrackerDrained
)

var trackerStateNames = names[TrackerState]{"ACTIVE", "DISCONNECTED", "UNHEALTHY", "EXCLUDED", "DRAINING", "DRAINED"}

func (s TrackerState) String() string { return trackerStateNames.of(s) }

// MarshalText implements [encoding.TextMarshaler].
func (s TrackerState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *TrackerState) UnmarshalText(text []byte) error {
	return trackerStateNames.parse("tracker state", text, s)
}

// Finished reports whether the state is final.
func (s JobState) Finished() bool { return s >= JobSucceeded }

// ScheduledKinds lists the kinds of task that schedulers assign, which also index per-kind arrays.
var ScheduledKinds = [2]TaskKind{Map, Reduce}
