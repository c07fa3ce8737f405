package model

import (
	"slices"
)

// Select returns the task of a kind that the job would run on a tracker, or nil.
//
// Tasks that ran before and must run again come first, wherever their input is. Then come node-local,
// rack-local and off-switch maps and maps without a location, no farther than farthest (OffSwitch and
// Anywhere both allow all), and last the backups. The cost does not grow with the size of the job.
func (j *JobInProgress) Select(kind TaskKind, tracker *Tracker, farthest Locality) *TaskInProgress {
	if j.kinds[kind].runnable == 0 || j.Obstacle(kind, tracker) != NoObstacle {
		return nil
	}
	return j.Next(kind, tracker, farthest)
}

// Next is Select without the check for obstacles: the task that the job would run there once it can.
func (j *JobInProgress) Next(kind TaskKind, tracker *Tracker, farthest Locality) *TaskInProgress {
	set := &j.kinds[kind]
	if retry := set.retries.first(func(task *TaskInProgress) bool { return !task.avoids(tracker) }); retry != nil {
		return retry
	}
	var fresh *TaskInProgress
	if kind == Map {
		fresh = j.places.freshMap(set.tasks, tracker, farthest)
	} else {
		fresh = j.places.freshReduce(set.tasks)
	}
	if fresh != nil {
		return fresh
	}
	return set.backups.first(func(task *TaskInProgress) bool {
		return (kind != Map || min(task.LocalityOn(tracker), OffSwitch) <= farthest) && task.takesBackupOn(tracker)
	})
}

// RunsAnywhere reports whether the job's next task of a kind is of the default size and suits every active tracker,
// so that a scheduler which passes over one tracker can count on another to take it.
func (j *JobInProgress) RunsAnywhere(kind TaskKind) bool {
	c, set := j.cluster, &j.kinds[kind]
	return len(j.Labels)+len(j.KindLabels[kind])+len(j.avoided)+len(j.paused)+j.suspects+set.retries.size()+set.backups.size() == 0 && j.Request[kind] == c.Unit[kind] &&
		(j.Admin || c.restricted == 0) && (j.Platform == "" || c.platforms[j.Platform] == c.ActiveTrackers)
}

// MayRunOn reports whether the task needs an attempt and the tracker may run it. It does not
// check the job's [JobInProgress.Obstacle].
func (t *TaskInProgress) MayRunOn(tracker *Tracker) bool {
	switch {
	case !t.ID.Kind.Scheduled() || t.Job.kinds[t.ID.Kind].runnable == 0:
		return false
	case t.state == TaskPending:
		return !t.avoids(tracker)
	}
	return t.state == TaskRunning && t.wantsBackupNow() && t.takesBackupOn(tracker)
}

// How close to a tracker a task has failed. A task prefers the trackers with the lowest level.
const (
	noFailure = iota
	failedOnHost
	failedOnTracker
	// A task that waits for storage changes hosts at each try, so that one host that is cut off cannot fail it.
	lastOutageOnHost
	lastOutageOnTracker
)

func (t *TaskInProgress) failureLevel(tracker *Tracker) int {
	if t.WaitsForStorage() {
		last := t.Attempts[len(t.Attempts)-1]
		if last.Tracker == tracker.Name {
			return lastOutageOnTracker
		} else if last.Host == tracker.Host {
			return lastOutageOnHost
		}
	}
	worst := noFailure
	for _, attempt := range t.Attempts {
		switch {
		case attempt.MetOutage() && attempt.Host == tracker.Host:
			worst = failedOnHost
		case attempt.State != AttemptFailed:
		case attempt.Tracker == tracker.Name:
			return failedOnTracker
		case attempt.Host == tracker.Host:
			worst = failedOnHost
		}
	}
	return worst
}

// avoids reports whether the task keeps off a tracker. It does if it has failed there, or on that host, and some
// other suitable tracker has a lower level of failure.
func (t *TaskInProgress) avoids(tracker *Tracker) bool {
	if t.failures == 0 && !t.WaitsForStorage() {
		return false
	}
	job, kind, here := t.Job, t.ID.Kind, t.failureLevel(tracker)
	return here != noFailure && job.cluster.anyTracker(func(other *Tracker) bool {
		return t.failureLevel(other) < here && job.Unsuited(kind, other) == NoObstacle && job.avoidLevel(kind, other) == notAvoided
	})
}

// takesBackupOn reports whether a tracker is a good place for a backup. A backup keeps off the host of the attempt that
// it races. In a cluster of one host, it keeps off only that attempt's tracker.
func (t *TaskInProgress) takesBackupOn(tracker *Tracker) bool {
	if t.Job.avoided[tracker.Name] != NotAvoided || t.failureLevel(tracker) >= failedOnTracker {
		return false
	}
	return !slices.ContainsFunc(t.Attempts, func(a *Attempt) bool {
		return a.Live() && (a.Tracker == tracker.Name || a.Host == tracker.Host && len(t.Job.cluster.hosts) > 1)
	})
}
