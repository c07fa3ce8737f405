package virtual

import (
	"cmp"

	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/jobtracker/core"
)

// ampleDisk keeps disk space out of every decision.
const ampleDisk = 1 << 60

// Tracker is a fake TaskTracker in a [Cluster]. It obeys orders as a real one does, but runs nothing.
type Tracker struct {
	TrackerState
	// NoStorage makes the attempts that would succeed end because their storage is unavailable.
	NoStorage bool
	cluster   *Cluster
	link      *core.Link
	// due means that the tracker is in the cluster's list of those with ended attempts to report.
	due bool
}

// AddTracker registers a new tracker. Its host defaults to its name.
func (c *Cluster) AddTracker(info wire.TrackerInfo, capacity wire.Capacity) (*Tracker, error) {
	info.Host, info.URL = cmp.Or(info.Host, info.Name), "virtual:"+info.Name
	t := &Tracker{cluster: c}
	t.TrackerInfo, t.Status = info, wire.TrackerStatus{Capacity: capacity, FreeDisk: ampleDisk}
	if err := t.Restart(); err != nil {
		return nil, err
	}
	c.trackers[t.Name], c.trackerList = t, append(c.trackerList, t)
	return t, nil
}

// Tracker returns the tracker that was added under a name, or nil.
func (c *Cluster) Tracker(name string) *Tracker { return c.trackers[name] }

// Trackers returns all trackers in the order they were added, lost ones too.
func (c *Cluster) Trackers() []*Tracker { return c.trackerList }

// HeartbeatAll sends a timed heartbeat from every connected tracker.
func (c *Cluster) HeartbeatAll() {
	for _, t := range c.trackerList {
		t.Heartbeat()
	}
}

// Connected reports whether the tracker has a connection to the core.
func (t *Tracker) Connected() bool { return t.link != nil }

// Connect registers the tracker with all that it holds.
func (t *Tracker) Connect() error {
	link, err := t.cluster.Core.Register(t.Hello())
	if err == nil {
		t.link, t.ended = link, nil
	}
	return err
}

// Disconnect closes the connection. The attempts run on.
func (t *Tracker) Disconnect() {
	t.cluster.Core.Disconnect(t.link)
	t.link = nil
}

// Stop makes the tracker leave the cluster at once, with its attempts and map outputs.
func (t *Tracker) Stop() {
	t.send(&wire.Heartbeat{Leaving: true})
	t.link = nil
	t.Reset()
}

// Restart connects the tracker as a new process that holds nothing.
func (t *Tracker) Restart() error {
	t.Reset()
	return t.Connect()
}

// Heartbeat sends a timed heartbeat, if the tracker is connected.
func (t *Tracker) Heartbeat() {
	// The reports borrow the spare capacity of ended, so that a heartbeat allocates nothing.
	reports := t.AppendRunning(t.ended)
	t.ended = reports[:len(t.ended)]
	t.send(&wire.Heartbeat{Timed: true, Status: &t.Status, Attempts: reports})
}

// reportSoon has the tracker report its ended attempts at the next flush.
func (t *Tracker) reportSoon() {
	if !t.due {
		t.due, t.cluster.due = true, append(t.cluster.due, t)
	}
}

func (t *Tracker) reportEnded() {
	t.due = false
	if len(t.ended) > 0 {
		t.send(&wire.Heartbeat{Attempts: t.ended})
	}
}

// send needs no acknowledgement of the ended attempts, because a virtual cluster's journal is durable at once.
func (t *Tracker) send(beat *wire.Heartbeat) {
	if t.link != nil {
		t.cluster.Core.Heartbeat(t.link, t.Number(beat))
		t.ended = t.ended[:0]
	}
}
