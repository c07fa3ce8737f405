package taskscheduler

import "github.com/muster-mr/muster/taskscheduler/model"

// The model's types, so that a scheduler needs one import. Package [model] documents them.
type (
	// Cluster is [model.Cluster].
	Cluster = model.Cluster
	// JobInProgress is [model.JobInProgress].
	JobInProgress = model.JobInProgress
	// JobInfo is [model.JobInfo].
	JobInfo = model.JobInfo
	// JobID is [model.JobID].
	JobID = model.JobID
	// TaskInProgress is [model.TaskInProgress].
	TaskInProgress = model.TaskInProgress
	// Attempt is [model.Attempt].
	Attempt = model.Attempt
	// Tracker is [model.Tracker].
	Tracker = model.Tracker
	// Resources is [model.Resources].
	Resources = model.Resources
	// QueueFigures is [model.QueueFigures].
	QueueFigures = model.QueueFigures
	// TaskKind is [model.TaskKind].
	TaskKind = model.TaskKind
	// Locality is [model.Locality].
	Locality = model.Locality
	// Change is [model.Change].
	Change = model.Change
	// OfferCause is [model.OfferCause].
	OfferCause = model.OfferCause
)

// The model's most used constants.
const (
	Map    = model.Map
	Reduce = model.Reduce

	NodeLocal = model.NodeLocal
	RackLocal = model.RackLocal
	OffSwitch = model.OffSwitch
	Anywhere  = model.Anywhere

	StateChanged    = model.StateChanged
	PriorityChanged = model.PriorityChanged
	TasksChanged    = model.TasksChanged

	Heartbeat = model.Heartbeat
)

// Kinds lists the kinds of task that a scheduler assigns.
var Kinds = model.ScheduledKinds
