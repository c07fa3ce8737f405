package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// A tracker that fails tasks is avoided in two steps, because a failure may as well be the job's own fault.
//
// First a single job stops using it, when the job's attempts fail there and succeed elsewhere. If that job then
// succeeds, it has shown that its code is sound, and the tracker gets a fault. After several faults in a row, the
// whole cluster excludes the tracker for a while. Faults, exclusions and drains are kept in a record under the
// tracker's name, so that a restart of the tracker or of the JobTracker does not clear them.

// deriveState derives a tracker's state.
func (t *tracker) deriveState() (model.TrackerState, string) {
	switch {
	case t.record.Draining && t.Tracker != nil && (len(t.Running()) > 0 || slices.ContainsFunc(t.outputs, outputNeeded)):
		return model.TrackerDraining, "attempts still run on it, or jobs still need its map output"
	case t.record.Draining:
		return model.TrackerDrained, "it can be stopped without loss"
	case t.link == nil:
		return model.TrackerDisconnected, "its connection is closed"
	case t.status.Unhealthy != "":
		return model.TrackerUnhealthy, t.status.Unhealthy
	case !t.record.ExcludedUntil.IsZero():
		return model.TrackerExcluded, fmt.Sprintf("it failed the tasks of %d jobs that succeeded elsewhere", t.record.Faults)
	}
	return model.TrackerActive, ""
}

// Drain stops new tasks on a tracker. It becomes drained when nothing needs it any more.
func (c *Core) Drain(name string) error {
	return c.editRecord(name, func(s *mr.TrackerRecord) { s.Draining = true })
}

// Resume ends a tracker's drain or exclusion. If the tracker has left, its name is forgotten.
func (c *Core) Resume(name string) error {
	if c.trackers[name] == nil && modelevent.TrackerRecord(c.cluster, name) != (mr.TrackerRecord{}) {
		c.emit(&modelevent.TrackerJudged{Name: name})
		return nil
	}
	return c.editRecord(name, func(s *mr.TrackerRecord) { *s = mr.TrackerRecord{} })
}

func (c *Core) editRecord(name string, edit func(*mr.TrackerRecord)) error {
	t := c.trackers[name]
	if t == nil {
		return refuse(NotFound, "there is no tracker %q: see `muster tracker list`", name)
	}
	record := t.record
	edit(&record)
	c.setRecord(t, record)
	return nil
}

func (c *Core) setRecord(t *tracker, record mr.TrackerRecord) {
	if record != t.record {
		t.record = record
		c.emit(&modelevent.TrackerJudged{Name: t.Name, TrackerRecord: record})
		c.refreshState(t)
	}
}

func (c *Core) checkDrained(t *tracker) {
	if t.record.Draining && !t.lost {
		c.refreshState(t)
	}
}

// countTrackerFailure counts a failure against a tracker, and has the job avoid the tracker once it has failed often and mostly.
// A job avoids at most a quarter of the trackers, and none if its attempts mostly fail on all of them.
func (c *Core) countTrackerFailure(j *job, on *jobOnTracker) {
	j.countEnds(on, 0, 1)
	active := c.cluster.ActiveTrackers
	if on.failures >= j.trackerFailures && on.mostlyFailing() && j.Avoids(on.tracker.Name) != model.Unreliable && j.mostlyFailing < active && 4*j.unreliable < active {
		j.unreliable++
		c.setAvoidance(j, on.tracker.Name, model.Unreliable)
	}
}

func (on *jobOnTracker) mostlyFailing() bool { return on.failures > on.successes }

func (j *job) countEnds(on *jobOnTracker, successes, failures int) {
	if on.mostlyFailing() {
		j.mostlyFailing--
	}
	on.successes += successes
	on.failures += failures
	if on.mostlyFailing() {
		j.mostlyFailing++
	}
}

// recordFaults follows a job whose tasks all succeeded. Each tracker that the job avoided as unreliable gets a
// fault, and each other one on which it succeeded is cleared. At most half of the trackers are ever excluded.
func (c *Core) recordFaults(j *job) {
	for _, on := range j.onTrackers {
		t := on.tracker
		if t.lost || !t.record.ExcludedUntil.IsZero() {
			continue
		}
		record := t.record
		if j.Avoids(t.Name) == model.Unreliable {
			record.Faults++
			if record.Faults >= c.config.ExclusionJobs && c.cluster.ActiveTrackers > c.countExcluded()+1 {
				record.ExcludedUntil = c.now.Add(c.config.ExclusionTime)
			}
		} else if on.successes > 0 {
			record.Faults = 0
		}
		c.setRecord(t, record)
	}
}

func (c *Core) countExcluded() (n int) {
	for _, t := range c.trackerList {
		if t.State == model.TrackerExcluded {
			n++
		}
	}
	return n
}

// expireExclusion readmits a tracker on probation: one more fault excludes it again.
func (c *Core) expireExclusion(t *tracker) {
	record := t.record
	if !record.ExcludedUntil.IsZero() && !c.now.Before(record.ExcludedUntil) {
		record.ExcludedUntil = time.Time{}
		c.setRecord(t, record)
	}
}

// absence is a tracker that has left and has a record, with the time at which the record may be dropped.
type absence struct {
	name  string
	until time.Time
}

func (c *Core) noteAbsence(name string) {
	record := modelevent.TrackerRecord(c.cluster, name)
	if c.trackers[name] == nil && record != (mr.TrackerRecord{}) && !record.Draining {
		c.absences = append(c.absences, absence{name, c.now.Add(c.config.ExclusionTime)})
	}
}

// forgetAbsent drops the faults of trackers that have been away for the time of an exclusion. A drain is the
// operator's order, so it stays until [Core.Resume].
func (c *Core) forgetAbsent() {
	for len(c.absences) > 0 && c.absences[0].until.Before(c.now) {
		name := c.absences[0].name
		c.absences = c.absences[1:]
		record := modelevent.TrackerRecord(c.cluster, name)
		switch {
		case c.trackers[name] != nil || record.Draining:
		case record.ExcludedUntil.After(c.now):
			c.noteAbsence(name)
		default:
			c.emit(&modelevent.TrackerJudged{Name: name})
		}
	}
}

// Absent returns, by name, the trackers that have left and would be drained or excluded if they came back.
func (c *Core) Absent() (absent []model.TrackerStatus) {
	for _, name := range modelevent.RecordedTrackers(c.cluster) {
		record := modelevent.TrackerRecord(c.cluster, name)
		switch {
		case c.trackers[name] != nil:
		case record.Draining:
			absent = append(absent, model.TrackerStatus{Name: name, State: model.TrackerDrained, Reason: "it has left, and gets no tasks if it comes back"})
		case record.ExcludedUntil.After(c.now):
			absent = append(absent, model.TrackerStatus{Name: name, State: model.TrackerExcluded, Reason: "it has left, and gets no tasks if it comes back soon"})
		}
	}
	return absent
}
