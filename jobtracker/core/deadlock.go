package core

import (
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// How long a job's maps may wait while only its reduces run. If maps and reduces take different slots, only a
// scheduler's quota can make them block each other. A locality delay looks just the same, so that timeout is longer.
const (
	sharedRoomTimeout = time.Second
	quotaTimeout      = 10 * time.Second
)

// breakDeadlock kills a reduce that waits for maps which cannot start, and holds the others back until they have.
func (c *Core) breakDeadlock(j *job) {
	timeout, r := sharedRoomTimeout, c.cluster.Primary(mr.Map)
	starved := j.Counts(mr.Map).Pending > 0 && len(j.Running(mr.Map)) == 0 && !c.launchesHeld() && len(j.pauses) == 0
	if !j.SharesRoom() {
		timeout, starved = quotaTimeout, starved && c.cluster.Used[r] < c.cluster.Capacity[r]
	}
	if !starved {
		j.starvedSince = time.Time{}
		return
	}
	if j.starvedSince.IsZero() {
		j.starvedSince = c.now
	}
	if c.now.Sub(j.starvedSince) < timeout {
		return
	}
	var newest *model.Attempt
	for _, attempt := range j.Running(mr.Reduce) {
		if attempt.Preemptible() && attempt.Phase <= mr.PhaseShuffle && (newest == nil || !attempt.Started.Before(newest.Started)) {
			newest = attempt
		}
	}
	if newest != nil {
		j.starvedSince = c.now
		if !j.ReducesHeld {
			c.emit(&modelevent.JobHoldsReduces{Job: j.ID, Held: true})
		}
		c.stop(newest, mr.AttemptKilled, failuref(mr.CausePreempted, "it was waiting for maps of its own job that had no room to run"))
	}
}
