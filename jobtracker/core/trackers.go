package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/wire"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// tracker is what the core knows of a tracker beyond the model.
type tracker struct {
	*model.Tracker
	*trackerRecord
	info   wire.TrackerInfo
	status wire.TrackerStatus
	// link is nil while it is disconnected, and then it is lost at deadline.
	link                *Link
	lastHeard, deadline time.Time
	incarnation, seq    uint64
	// outputs holds the maps that won here. Those no longer needed are dropped when it fills up.
	outputs       []*model.Attempt
	awaited, lost bool
	offer         trackerOffer
}

func (t *tracker) hold(winner *model.Attempt) {
	if len(t.outputs) == cap(t.outputs) {
		t.outputs = slices.DeleteFunc(t.outputs, func(a *model.Attempt) bool { return !needed(a) })
		t.outputs = slices.Grow(t.outputs, len(t.outputs))
	}
	t.outputs = append(t.outputs, winner)
}

// TrackerDetail is what the core knows of a tracker beyond the model.
type TrackerDetail struct {
	wire.TrackerInfo
	LastHeard, ExcludedUntil time.Time
}

// TrackerDetail describes a tracker that is in the model.
func (c *Core) TrackerDetail(name string) TrackerDetail {
	t := c.trackers[name]
	return TrackerDetail{t.info, t.lastHeard, t.excludedUntil}
}

// Register starts a tracker's connection, and squares the core's picture with its inventory.
// The caller resolves the rack. An earlier connection of the same name is hung up.
func (c *Core) Register(hello *wire.Hello) (*Link, error) {
	info := hello.Tracker
	if err := c.permits(info.Name, info.Host); err != nil {
		return nil, err
	}
	if record := c.records[info.Name]; record != nil && record.replaced != 0 && record.replaced == hello.Incarnation {
		return nil, refuse(Conflict, "another tracker has joined under the name %s: give each its own with --name", info.Name)
	}
	if err := c.learnResources(&hello.Status.Capacity); err != nil {
		return nil, err
	}
	t := c.trackerNamed(info.Name)
	if t.link != nil {
		c.output.Hangups = append(c.output.Hangups, t.link)
	}
	if t.incarnation != hello.Incarnation {
		t.replaced, t.incarnation, t.seq = t.incarnation, hello.Incarnation, 0
	}
	t.info, t.status, t.lastHeard, t.link = info, hello.Status, c.now, &Link{tracker: t}
	c.publish(t)
	c.reconcile(t, hello)
	c.arrived(t)
	c.offer(t, model.NewDemand)
	return t.link, nil
}

func (c *Core) trackerNamed(name string) *tracker {
	if known := c.trackers[name]; known != nil {
		return known
	}
	if c.records[name] == nil {
		c.records[name] = &trackerRecord{}
	}
	t := &tracker{Tracker: c.cluster.Tracker(name), trackerRecord: c.records[name]}
	c.trackers[name], c.trackerList = t, append(c.trackerList, t)
	return t
}

func (c *Core) permits(name, host string) error {
	listed := func(list []string) bool { return slices.Contains(list, name) || slices.Contains(list, host) }
	switch {
	case name == "":
		return refuse(Invalid, "a tracker needs a name")
	case listed(c.config.Exclude):
		return refuse(Forbidden, "%s is in the JobTracker's exclude file: remove it there and run `muster admin refresh`", name)
	case len(c.config.Include) > 0 && !listed(c.config.Include):
		return refuse(Forbidden, "%s is not in the JobTracker's include file: add it there and run `muster admin refresh`", name)
	}
	return nil
}

// publish brings the model's status of a registered tracker up to date.
func (c *Core) publish(t *tracker) {
	status := model.TrackerStatus{
		Name: t.info.Name, Host: t.info.Host, Rack: cmp.Or(t.info.Rack, model.DefaultRack), Labels: t.info.Labels, Platform: t.info.Platform,
		Restricted: t.info.Restricted, Users: t.info.Users, Capacity: c.capacity(&t.status.Capacity), FreeDisk: t.status.FreeDisk,
	}
	c.setStatus(t, status)
	c.markIdle(t)
}

// restate updates a tracker's state and leaves the rest of its status as it is.
func (c *Core) restate(t *tracker) {
	if state, reason := t.condition(); state != t.State || reason != t.Reason {
		c.setStatus(t, t.TrackerStatus)
		c.markIdle(t)
		c.offer(t, model.NewDemand)
	}
}

func (c *Core) setStatus(t *tracker, status model.TrackerStatus) {
	status.State, status.Reason = t.condition()
	c.emit(&model.TrackerChanged{TrackerStatus: status})
	t.Tracker = c.cluster.Tracker(status.Name)
	if status.State != model.TrackerActive {
		c.expireReservations(t)
	}
}

// Heartbeat takes a tracker's news. Endings count whenever they arrive; all else only from the newest heartbeat.
func (c *Core) Heartbeat(link *Link, beat *wire.Heartbeat) {
	if !link.live() {
		return
	}
	t := link.tracker
	fresh := beat.Seq > t.seq
	t.seq, t.lastHeard = max(t.seq, beat.Seq), c.now
	if fresh {
		for _, complaint := range beat.FetchFailures {
			c.fetchFailed(t, complaint)
		}
	}
	for i := range beat.Attempts {
		c.report(t, &beat.Attempts[i], fresh)
	}
	if len(beat.LostOutputs) > 0 {
		c.strand(c.attemptsOn(t, beat.LostOutputs))
	}
	if !fresh {
		return
	}
	if beat.Status != nil {
		c.updateStatus(t, beat.Status)
	}
	if beat.Leaving {
		c.lose(t, "stopped")
		return
	}
	if beat.Timed {
		c.expireLaunches(t, beat.Attempts)
		c.orders(link) // The answer, even an empty one, shows the tracker that the connection is alive.
	}
	if beat.Timed || c.hasRoom(t, model.Map) || c.hasRoom(t, model.Reduce) {
		c.offer(t, model.Heartbeat)
	}
}

func (c *Core) attemptsOn(t *tracker, ids []model.AttemptID) (attempts []*model.Attempt) {
	for _, id := range ids {
		if attempt := c.cluster.Attempt(id); attempt != nil && attempt.Tracker == t.Name {
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}

func (c *Core) updateStatus(t *tracker, status *wire.TrackerStatus) {
	t.status = *status
	if err := c.learnResources(&status.Capacity); err != nil {
		t.status.Unhealthy = err.Error()
	}
	diskChange := max(status.FreeDisk-t.FreeDisk, t.FreeDisk-status.FreeDisk)
	if diskChange > t.FreeDisk/10 || c.capacity(&status.Capacity) != t.Capacity {
		c.publish(t)
	}
	c.restate(t)
}

// expireLaunches fails the attempts that a timed heartbeat, which lists all it runs, still does not know.
func (c *Core) expireLaunches(t *tracker, reports []wire.AttemptReport) {
	limit := c.config.TrackerExpiry
	var unconfirmed []*model.Attempt
	for _, attempt := range t.Running() {
		if limit > 0 && c.now.Sub(attempt.Started) > limit &&
			!slices.ContainsFunc(reports, func(r wire.AttemptReport) bool { return r.ID == attempt.ID() }) {
			unconfirmed = append(unconfirmed, attempt)
		}
	}
	for _, attempt := range unconfirmed {
		c.orderKill(t, attempt.ID())
		c.abandon(attempt, model.AttemptFailed, because(model.CauseLaunch, "tracker %s did not confirm the launch within %s", t.Name, limit))
	}
}

// Disconnect says that a connection has closed. Nothing is given up before the grace ends.
func (c *Core) Disconnect(link *Link) {
	if link.live() {
		t := link.tracker
		t.link, t.deadline = nil, c.now.Add(c.config.ReconnectGrace)
		c.restate(t)
	}
}

// lose removes a tracker, with its attempts and its map outputs.
func (c *Core) lose(t *tracker, how string) {
	if t.link != nil {
		c.output.Hangups = append(c.output.Hangups, t.link)
	}
	t.link, t.lost = nil, true
	c.restate(t)
	for _, attempt := range slices.Clone(t.Running()) {
		c.abandon(attempt, model.AttemptKilled, because(model.CauseTrackerLost, "tracker %s %s", t.Name, how))
	}
	delete(c.trackers, t.Name)
	c.emit(&model.TrackerRemoved{Name: t.Name})
	c.strand(t.outputs)
	t.outputs = nil
	c.arrived(t)
	c.sweepAll(model.NewDemand)
}

// scanTrackers expires trackers, exclusions and reservations. Silence during a time when the JobTracker
// itself did not run, which made the scan late, is not held against anyone.
func (c *Core) scanTrackers(late time.Duration) {
	c.trackerList = slices.DeleteFunc(c.trackerList, func(t *tracker) bool { return t.lost })
	for _, t := range c.trackerList {
		if late > time.Second {
			t.lastHeard, t.deadline = earliest(t.lastHeard.Add(late), c.now), t.deadline.Add(late)
		}
		switch expiry := c.config.TrackerExpiry; {
		case t.link == nil && !c.now.Before(t.deadline):
			c.lose(t, "closed its connection and did not come back")
		case t.link != nil && expiry > 0 && c.now.Sub(t.lastHeard) > expiry:
			c.lose(t, fmt.Sprintf("was silent for %s", expiry))
		default:
			c.expireExclusion(t)
			c.expireReservations(t)
		}
	}
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
