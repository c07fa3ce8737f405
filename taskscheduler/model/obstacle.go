package model

import (
	"slices"
)

// Obstacle is why a job's task cannot go to a tracker, in words that follow the tracker's name.
type Obstacle string

// The obstacles, from the most lasting to the most passing.
const (
	NoObstacle       Obstacle = ""
	WrongPlatform    Obstacle = "is of another platform than the job's program"
	MissingLabel     Obstacle = "lacks a label that the job asks for"
	UserNotServed    Obstacle = "runs the tasks only of admins and of those in its --users"
	TooSmall         Obstacle = "is too small for the task"
	NotActive        Obstacle = "takes no tasks"
	PausedForStorage Obstacle = "could not reach the job's storage just now"
	UnreliableForJob Obstacle = "has failed too many of the job's attempts"
	LowDisk          Obstacle = "has too little free disk for the task"
	SlowForJob       Obstacle = "is too slow for the job's last tasks"
	RunsOtherSuspect Obstacle = "runs another job that trackers have died under, and the two are kept apart"
	ReservedForOther Obstacle = "is reserved for another job"
	NoRoom           Obstacle = "has no free slot"
)

// Obstacle returns what keeps the job's tasks of a kind off a tracker now.
func (j *JobInProgress) Obstacle(kind TaskKind, tracker *Tracker) Obstacle {
	if obstacle := j.Unsuited(kind, tracker); obstacle != NoObstacle {
		return obstacle
	}
	// A job that merely prefers other trackers must still run when none of those remains.
	here := j.avoidLevel(kind, tracker)
	if here != notAvoided && j.cluster.anyTracker(func(other *Tracker) bool {
		return j.Unsuited(kind, other) == NoObstacle && j.avoidLevel(kind, other) < here
	}) {
		return avoidObstacles[here]
	}
	// Jobs that are suspected of killing trackers run apart, so that the next death shows which of them is the cause.
	if j.suspects > 0 && slices.ContainsFunc(tracker.running, func(a *Attempt) bool { return a.Task.Job != j && a.Task.Job.suspects > 0 }) {
		return RunsOtherSuspect
	}
	for reservedKind := range tracker.Reservations {
		if id := tracker.Reservations[reservedKind].Job; id != 0 && id != j.ID {
			if holder := j.cluster.jobs[id]; holder != nil && holder.Request[reservedKind].Overlaps(j.Request[kind]) {
				return ReservedForOther
			}
		}
	}
	if !tracker.HasRoom(&j.Request[kind]) {
		return NoRoom
	}
	return NoObstacle
}

// MayReserve reports whether the job has a task of a kind that could run on the tracker, given room.
func (j *JobInProgress) MayReserve(kind TaskKind, tracker *Tracker) bool {
	holder, obstacle := tracker.Reservations[kind].Job, j.Obstacle(kind, tracker)
	return j.Runnable(kind) > 0 && (holder == 0 || holder == j.ID) && (obstacle == NoObstacle || obstacle == NoRoom)
}

// Unsuited returns what would keep the job's tasks of a kind off a tracker even if it were idle.
func (j *JobInProgress) Unsuited(kind TaskKind, tracker *Tracker) Obstacle {
	obstacle := j.Mismatch(kind, tracker)
	switch {
	case obstacle != NoObstacle:
	case tracker.State != TrackerActive:
		return NotActive
	case j.paused[tracker.Name]:
		return PausedForStorage
	}
	return obstacle
}

// Mismatch returns what would keep the job's tasks of a kind off a tracker even if it were idle and active.
func (j *JobInfo) Mismatch(kind TaskKind, tracker *Tracker) Obstacle {
	if !tracker.Serves(j.User, j.Admin) {
		return UserNotServed
	}
	if j.Platform != "" && j.Platform != tracker.Platform {
		return WrongPlatform
	}
	for _, label := range j.LabelsFor(kind) {
		if !slices.Contains(tracker.Labels, label) {
			return MissingLabel
		}
	}
	for i, want := range &j.Request[kind] {
		if want > tracker.Capacity[i] {
			return TooSmall
		}
	}
	return NoObstacle
}

// lastWaves is how many of a job's last waves of tasks a slow tracker gets none of. Other trackers finish them sooner.
const lastWaves = 4

// How strongly a job avoids a tracker. A job runs on the trackers with the lowest level that the cluster has.
const (
	notAvoided = iota
	tooSlow
	tooLittleDisk
	tooManyFailures
)

var avoidObstacles = [...]Obstacle{tooSlow: SlowForJob, tooLittleDisk: LowDisk, tooManyFailures: UnreliableForJob}

func (j *JobInProgress) avoidLevel(kind TaskKind, tracker *Tracker) int {
	set := &j.kinds[kind]
	avoidance, disk := j.avoided[tracker.Name], j.diskNeeded(kind)
	switch {
	case avoidance == Unreliable:
		return tooManyFailures
	case tracker.FreeDisk < disk && disk <= j.cluster.mostFreeDisk():
		return tooLittleDisk
	case avoidance == Slow && set.Pending <= lastWaves*max(len(set.live), 1):
		return tooSlow
	}
	return notAvoided
}

// diskNeeded estimates a task's scratch space from the maps that have finished: its data, and a merged copy.
func (j *JobInProgress) diskNeeded(kind TaskKind) int64 {
	if j.mapInput == 0 || j.mapOutput == 0 {
		return 0
	}
	shuffle := float64(j.mapOutput) / float64(j.mapInput) * float64(j.InputBytes)
	return int64(2 * shuffle / float64(max(j.kinds[kind].Total, 1)))
}
