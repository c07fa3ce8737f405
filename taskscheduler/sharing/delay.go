package sharing

import (
	"strings"
	"time"

	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/queuetree"
)

// Delay is a rule of delay scheduling: a job lets trackers go by for a while, in the hope of one nearer its input.
//
// Keep a [Wait] for each job. For each heartbeat that the job is offered, add one to Offers. If its best map there
// is not node-local, ask Allowed; and after each launch, call Launched.
type Delay interface {
	// Allowed returns how far from its input a map may go now, and when that will grow if it does so by time.
	Allowed(w *Wait, job *model.JobInProgress, cluster *model.Cluster, now time.Time) (farthest model.Locality, until time.Time)
	Launched(w *Wait, at model.Locality)
}

// Wait is a job's progress through a [Delay]. It starts at the zero value.
type Wait struct {
	Offers int
	level  model.Locality
	since  time.Time
}

// ParseLocality reads "node" or "rack". Anything else is anywhere.
func ParseLocality(text string) model.Locality {
	switch strings.ToLower(text) {
	case "node":
		return model.NodeLocal
	case "rack":
		return model.RackLocal
	}
	return model.Anywhere
}

// ByTime waits Node for a node-local map, then Rack for a rack-local one. Each launch starts the wait again,
// from that map's level.
type ByTime struct{ Node, Rack time.Duration }

// Allowed implements [Delay].
func (d ByTime) Allowed(w *Wait, _ *model.JobInProgress, _ *model.Cluster, now time.Time) (model.Locality, time.Time) {
	if w.since.IsZero() {
		w.since = now
	}
	until := w.since
	for level := w.level; level < model.OffSwitch; level++ {
		if until = until.Add([...]time.Duration{d.Node, d.Rack}[level]); now.Before(until) {
			return level, until
		}
	}
	return model.OffSwitch, time.Time{}
}

// Launched implements [Delay].
func (ByTime) Launched(w *Wait, at model.Locality) { w.level, w.since = at, time.Time{} }

// Stepwise relaxes one level when more than its time has passed since the job started or last relaxed.
// A nearer launch lowers the level, and does not restart the clock.
type Stepwise struct{ Node, Rack time.Duration }

// Allowed implements [Delay].
func (d Stepwise) Allowed(w *Wait, job *model.JobInProgress, _ *model.Cluster, now time.Time) (model.Locality, time.Time) {
	if w.since.IsZero() {
		w.since = job.Started
	}
	delays := [...]time.Duration{d.Node, d.Rack}
	if w.level < model.OffSwitch && now.Sub(w.since) > delays[w.level] {
		w.level, w.since = w.level+1, now
	}
	if w.level == model.OffSwitch {
		return w.level, time.Time{}
	}
	return w.level, w.since.Add(delays[w.level] + time.Millisecond)
}

// Launched implements [Delay].
func (Stepwise) Launched(w *Wait, at model.Locality) { w.level = min(w.level, at) }

// ByOffers relaxes one level after more offers than its fraction of the cluster's trackers.
// A nearer launch lowers the level, and does not restart the count.
type ByOffers struct{ Node, Rack float64 }

// Allowed implements [Delay].
func (d ByOffers) Allowed(w *Wait, _ *model.JobInProgress, cluster *model.Cluster, _ time.Time) (model.Locality, time.Time) {
	if w.level < model.OffSwitch && w.Offers > int(queuetree.Floor(float64(cluster.ActiveTrackers)*[...]float64{d.Node, d.Rack}[w.level], 1)) {
		w.level, w.Offers = w.level+1, 0
	}
	return w.level, time.Time{}
}

// Launched implements [Delay].
func (ByOffers) Launched(w *Wait, at model.Locality) { w.level = min(w.level, at) }

// ByDemand goes rack-local after more than RackOffers offers, or one of each tracker. It goes off-switch after
// more offers than the job has maps to run, scaled by the part of the cluster that holds its input.
// A node-local or rack-local launch restarts the count.
//
// Under slots it counts as Hadoop 1 does: unfinished maps, and hosts; a map of several slots does not wait.
// Under the resources model it counts as YARN does: pending maps, and hosts and racks.
type ByDemand struct{ RackOffers int }

// Allowed implements [Delay].
func (d ByDemand) Allowed(w *Wait, job *model.JobInProgress, cluster *model.Cluster, _ time.Time) (model.Locality, time.Time) {
	counts, trackers, r := job.Counts(model.Map), cluster.ActiveTrackers, cluster.Primary(model.Map)
	places, racks := job.InputSpread()
	maps := counts.Pending + counts.Running
	if r == model.MemoryMB {
		places, maps = places+racks, counts.Pending
	} else if job.Request[model.Map][r] > 1 {
		return model.OffSwitch, time.Time{}
	}
	switch {
	case w.Offers <= min(trackers, d.RackOffers) && d.RackOffers > 0:
		return model.NodeLocal, time.Time{}
	case w.Offers*trackers <= min(maps, trackers)*min(places, trackers):
		return model.RackLocal, time.Time{}
	}
	return model.OffSwitch, time.Time{}
}

// Launched implements [Delay].
func (ByDemand) Launched(w *Wait, at model.Locality) {
	if at < model.OffSwitch {
		w.Offers = 0
	}
}

// Sooner relaxes when either of its rules does.
type Sooner struct {
	Offers ByDemand
	Time   ByTime
}

// Allowed implements [Delay].
func (d Sooner) Allowed(w *Wait, job *model.JobInProgress, cluster *model.Cluster, now time.Time) (model.Locality, time.Time) {
	byOffers, _ := d.Offers.Allowed(w, job, cluster, now)
	byTime, until := d.Time.Allowed(w, job, cluster, now)
	return max(byOffers, byTime), until
}

// Launched implements [Delay].
func (d Sooner) Launched(w *Wait, at model.Locality) {
	d.Offers.Launched(w, at)
	d.Time.Launched(w, at)
}

// DefaultDelay is long enough, on a busy cluster, for one of the slots that hold a map's input to come free.
const DefaultDelay = 3 * time.Second
