// Package core is the JobTracker as a deterministic state machine. It reads no clock, does no I/O and
// takes no lock: its one owner calls [Core.Advance] with the time, gives it an input, and carries out the
// [Output]. The daemon, the simulator and the tests all drive it this way.
//
// The hard parts each open with a note on their design: recovery.go on epochs and restarts, durability.go on what
// waits for the store, shuffle.go on digests, ending.go on commits, offers.go on which trackers are offered,
// speculation.go on backups, and outage.go on storage that is away. Package rounds describes the conversation with the scheduler.
package core

import (
	"math"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/hostaddr"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Config is what the core needs of the settings.
type Config struct {
	Slots  conf.Slots
	Queues map[string]conf.Queue
	// TrackerExpiry also bounds how long a launch may stay unconfirmed. 0 turns both checks off.
	TrackerExpiry, ReconnectGrace, RecoveryGrace time.Duration
	ExclusionJobs                                int
	ExclusionTime                                time.Duration
	// Include and Exclude hold the entries of a [hostaddr.List]. An empty Include permits all.
	Include, Exclude []string
	// ScanInterval is the period of the search for stragglers, deadlocks and expired things.
	ScanInterval time.Duration
	// MaxUnbatchedSubscribers is how many trackers may run a job's reduces and still hear of each map as it ends.
	// When there are more, they hear of the maps in batches.
	MaxUnbatchedSubscribers int
	// HeartbeatOffersOnly turns off all other offers, for scenarios that count heartbeats.
	HeartbeatOffersOnly bool
}

// ConfigFrom takes the core's part of the settings. The caller reads the include and exclude files.
func ConfigFrom(s conf.Settings) Config {
	jt := s.JobTracker
	return Config{
		Slots: s.Slots, Queues: s.Queues, ScanInterval: 100 * time.Millisecond, MaxUnbatchedSubscribers: 8,
		TrackerExpiry: jt.TrackerExpiry.Duration, ReconnectGrace: jt.ReconnectGrace.Duration, RecoveryGrace: jt.RecoveryGrace.Duration,
		ExclusionJobs: jt.ExclusionJobs, ExclusionTime: jt.ExclusionTime.Duration,
	}
}

// Core is the state of a JobTracker.
type Core struct {
	config  Config
	now     time.Time
	cluster *model.Cluster
	// jobs and trackers hold what only the core knows, beside the model. The lists give scans a fixed order.
	jobs        map[mr.JobID]*job
	jobList     []*job
	trackers    map[string]*tracker
	trackerList []*tracker
	// absences lists the trackers that have left and still have a record, oldest first.
	absences []absence
	// included and excluded are the lists of the settings.
	included, excluded hostaddr.List
	// awaited counts the trackers that a recovery still waits for.
	awaited  int
	safeMode bool
	// unplaced is set while some commit or abort may be waiting for a tracker.
	unplaced bool
	// lastJob is the highest job id known. sequence is its last four digits, or 0 until this core has given out an id.
	lastJob  mr.JobID
	sequence int
	nextScan time.Time
	scans    int

	scheduler schedulerState
	offers    offerState
	durable   durability
	output    Output
	// taken is the list of dispatches that the owner was last given. Its memory is reused.
	taken []Dispatch
}

// New starts a core on the events of an earlier one, which may be none. It adds a new epoch to the journal,
// and that must be stored before any tracker registers.
func New(config Config, now time.Time, journal []modelevent.Event) *Core {
	c := &Core{
		config: config, now: now, cluster: modelevent.NewCluster(), nextScan: now.Add(config.ScanInterval),
		jobs: map[mr.JobID]*job{}, trackers: map[string]*tracker{},
	}
	c.Resync()
	for _, event := range journal {
		modelevent.Apply(c.cluster, c.resized(event))
	}
	c.included, c.excluded = hostaddr.NewList(config.Include), hostaddr.NewList(config.Exclude)
	c.configure(func(configuration *model.Configuration) { configuration.Epoch++ })
	c.recover()
	return c
}

// Cluster returns the model, to read.
func (c *Core) Cluster() *model.Cluster { return c.cluster }

// Now returns the time of the last Advance.
func (c *Core) Now() time.Time { return c.now }

// Advance moves the time forward and does what has come due.
func (c *Core) Advance(now time.Time) {
	if now.After(c.now) {
		c.now = now
	}
	if wakeAt := c.scheduler.wakeAt; !wakeAt.IsZero() && !wakeAt.After(c.now) {
		c.scheduler.wakeAt, c.scheduler.woken = time.Time{}, true
		c.sweepAll(model.Woken)
	}
	late := c.now.Sub(c.nextScan)
	if late >= 0 {
		c.nextScan = c.now.Add(c.config.ScanInterval)
		c.scanTrackers(late)
		c.scanJobs()
	}
}

// Deadline returns when Advance must next be called.
func (c *Core) Deadline() time.Time {
	if wakeAt := c.scheduler.wakeAt; !wakeAt.IsZero() && wakeAt.Before(c.nextScan) {
		return wakeAt
	}
	return c.nextScan
}

// CheckConfig returns the refusal that [Core.Reconfigure] would give, and changes nothing.
func (c *Core) CheckConfig(config Config) error {
	if config.Slots.Model != c.config.Slots.Model && len(c.jobs)+len(c.scheduler.candidates) > 0 {
		return refuse(Conflict, "the slot model cannot change while there are jobs: wait for them to finish")
	}
	return nil
}

// Reconfigure replaces the settings. Trackers that the lists no longer permit are dropped.
func (c *Core) Reconfigure(config Config) error {
	if err := c.CheckConfig(config); err != nil {
		return err
	}
	c.config, c.included, c.excluded = config, hostaddr.NewList(config.Include), hostaddr.NewList(config.Exclude)
	c.configure(func(*model.Configuration) {})
	for _, t := range c.trackerList {
		// The address of an awaited tracker is unknown, so it is checked when it registers.
		if t.lost || t.awaited {
			continue
		}
		if err := c.permits(&t.info); err != nil {
			c.lose(t, orderly, "is no longer permitted by the include and exclude lists")
		} else if t.link != nil {
			c.publish(t)
		}
	}
	c.sweepAll(model.NewDemand)
	return nil
}

// SetSafeMode holds, or resumes, submissions and launches. Running work goes on.
func (c *Core) SetSafeMode(on bool) {
	c.safeMode = on
	c.sweepAll(model.NewDemand)
}

// SafeMode reports whether submissions and launches are held.
func (c *Core) SafeMode() bool { return c.safeMode }

// Recovering reports whether launches wait for the trackers of an earlier epoch.
func (c *Core) Recovering() bool { return c.awaited > 0 }

// maxUnsent is how many events a scheduler may fall behind before a snapshot replaces them.
const maxUnsent = math.MaxUint16 * 8

// emit applies an event to the model, and queues it for the journal and the scheduler. Once a core has started,
// nothing else changes its model.
func (c *Core) emit(event modelevent.Event) {
	before := c.cluster.Runnable
	modelevent.Apply(c.cluster, event)
	for _, kind := range model.ScheduledKinds {
		if c.cluster.Runnable[kind] > before[kind] {
			c.sweep(kind, model.NewDemand)
		}
	}
	if _, transient := event.(*modelevent.AttemptProgressed); !transient {
		c.output.Journal = append(c.output.Journal, event)
		c.durable.emitted++
	}
	if s := &c.scheduler; !s.reset {
		s.unsent = append(s.unsent, event)
		if len(s.unsent) > maxUnsent {
			s.reset, s.unsent = true, nil
		}
	}
}
