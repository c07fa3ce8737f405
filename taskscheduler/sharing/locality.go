package sharing

import (
	"slices"
	"time"

	"github.com/muster-mr/muster/taskscheduler/model"
)

// nextOn returns the task that the job would run on a tracker, if its terms allow it there.
func (j *jobState) nextOn(kind model.TaskKind, tracker *model.Tracker) *model.TaskInProgress {
	if task := j.Next(kind, tracker, model.Anywhere); task != nil && j.permits(task, task.LocalityOn(tracker)) {
		return task
	}
	return nil
}

// permits applies strict locality. A map that has failed or found no storage is exempt, since it avoids those hosts.
func (j *jobState) permits(task *model.TaskInProgress, distance model.Locality) bool {
	return distance <= j.terms.Farthest || distance == model.Anywhere || task.Failures() > 0 || task.WaitsForStorage()
}

// closeEnough reports whether a job takes the offered tracker for a task, or waits for a better one.
func (s *scheduler) closeEnough(j *jobState, task *model.TaskInProgress) bool {
	t := &s.offer
	if !j.located || task.ID.Kind != model.Map {
		return true
	}
	distance := task.LocalityOn(t.tracker)
	if distance == model.NodeLocal || distance == model.Anywhere {
		return true
	}
	obstacle := j.Obstacle(model.Map, t.tracker)
	if !j.permits(task, distance) || obstacle != model.NoObstacle && obstacle != model.NoRoom {
		return false
	}
	if t.countsForDelay && j.lastOffer != t.serial {
		j.lastOffer = t.serial
		j.wait.Offers++
	}
	farthest, until := s.allowed(j, &j.wait, task, distance)
	if distance <= farthest {
		return true
	}
	s.async.delayed = true
	now := s.manager.Now()
	if until.After(now) && (!s.delayWakeUp.After(now) || until.Before(s.delayWakeUp)) {
		// At that time free trackers are offered again, and the jobs that still wait ask for their own times.
		s.delayWakeUp = until
		s.manager.WakeAt(until)
	}
	return false
}

// allowed applies the delay to a map at some distance, unless there is nothing to wait for.
func (s *scheduler) allowed(j *jobState, wait *Wait, task *model.TaskInProgress, distance model.Locality) (model.Locality, time.Time) {
	if s.rules.Delay == nil || len(task.Attempts) > 0 {
		return model.OffSwitch, time.Time{}
	}
	farthest, until := s.rules.Delay.Allowed(wait, j.JobInProgress, s.cluster, s.manager.Now())
	if distance > farthest && (j.HasUnlocatedMaps() || s.preemptor.starves(j.claim(model.Map).Parent) || !s.betterExists(j, task, distance)) {
		return model.OffSwitch, time.Time{}
	}
	return farthest, until
}

// betterExists reports whether a map could run nearer to its input than some distance, soon enough to wait.
func (s *scheduler) betterExists(j *jobState, task *model.TaskInProgress, distance model.Locality) bool {
	r, split := s.cluster.Primary(model.Map), task.Split()
	onlyIfFree := s.rules.SkipDelayWhenIdle && s.cluster.Used[r]+s.cluster.Demand[r] <= s.cluster.Capacity[r]
	for _, host := range split.Hosts {
		for _, tracker := range s.cluster.TrackersOn(host) {
			if j.Unsuited(model.Map, tracker) == model.NoObstacle && s.mayUse(j, model.Map, tracker) && (!onlyIfFree || tracker.HasRoom(&j.Request[model.Map])) {
				return true
			}
		}
	}
	return !onlyIfFree && distance > model.RackLocal && slices.ContainsFunc(split.Racks, func(rack string) bool { return s.cluster.ActiveOnRack(rack) > 0 })
}

// mayUse reports whether a tracker is in the partition of a job's tasks of a kind, or in one that they may borrow from.
func (s *scheduler) mayUse(j *jobState, kind model.TaskKind, tracker *model.Tracker) bool {
	p := s.partitionFor(tracker.Labels)
	return p == j.homes[kind] || p.lent != nil && j.borrows[kind]
}
