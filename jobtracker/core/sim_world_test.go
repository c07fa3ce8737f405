package core_test

import (
	"fmt"
	"hash"
	"hash/fnv"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/schedrpc"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/plugins/fifo"
	"github.com/muster-mr/muster/simulator/virtual"
	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// world is one simulation: the JobTracker's shell and all that surrounds it.
type world struct {
	t      *testing.T
	name   string
	random *rand.Rand
	now    time.Time
	timers virtual.Timers
	// history is a hash of all events and their times.
	history hash.Hash64

	config   core.Config
	interval time.Duration
	odds     odds
	// storageAway means that no tracker reaches the storage.
	storageAway bool
	// core is nil while the JobTracker is down.
	core      *core.Core
	store     store
	scheduler *plugin
	policy    policy
	// newScheduler makes the scheduler of the orderly policy.
	newScheduler func() taskscheduler.TaskScheduler
	trackers     []*fakeTracker
	links        map[*core.Link]*connection
	plans        []*plan
	// reads holds, for each attempt that succeeded, the map versions that it wrote or read.
	reads map[mr.AttemptID][]uint64
	// crashAt is the length of the journal past which nothing gets stored; it is 0 after the crash.
	// The JobTracker dies when its journal reaches that length or, if stall is set, that much later.
	crashAt int
	stall   time.Duration
	stalled bool
}

// odds are the chances that things go wrong by themselves.
type odds struct{ failure, hang, lostLaunch, repeat, delay float64 }

// store is the journal, with one event in each entry. durable counts the entries that are known to be stored.
type store struct {
	entries [][]byte
	durable int
	lag     time.Duration
	waiting []reply
}

// reply is an answer that a user gets once the journal is durable up to a length.
type reply struct {
	length int
	send   func()
}

func newWorld(t *testing.T, seed uint64, trackers int) *world {
	w := &world{
		t: t, name: fmt.Sprint("seed ", seed), random: rand.New(rand.NewPCG(seed, 0)), now: virtual.Start, history: fnv.New64a(),
		config: core.ConfigFrom(conf.DefaultSettings()), interval: 500 * time.Millisecond, newScheduler: fifo.New,
		links: map[*core.Link]*connection{}, reads: map[mr.AttemptID][]uint64{},
	}
	w.config.TrackerExpiry, w.config.ReconnectGrace, w.config.RecoveryGrace = 3*time.Second, time.Second, 2*time.Second
	w.config.ScanInterval, w.config.ExclusionJobs, w.config.ExclusionTime = 250*time.Millisecond, 1, 5*time.Second
	w.config.Slots.SlotMemoryMB = 1024
	w.config.Slots.Model = pick(w, slotModels)
	w.config.MaxUnbatchedSubscribers = pick(w, []int{0, 1, w.config.MaxUnbatchedSubscribers})
	w.store.lag = pick(w, []time.Duration{time.Millisecond, 50 * time.Millisecond, 700 * time.Millisecond})
	for i := range trackers {
		w.trackers = append(w.trackers, newFakeTracker(w, i))
	}
	return w
}

var slotModels = []string{conf.TypedSlots, conf.UntypedSlots, conf.ResourceSlots}

func pick[T any](w *world, items []T) T { return items[w.random.IntN(len(items))] }

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

func (w *world) upTo(limit time.Duration) time.Duration {
	return 1 + time.Duration(w.random.Int64N(int64(limit)))
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("%s, at %s: %s", w.name, w.now.Sub(virtual.Start), fmt.Sprintf(format, args...))
}

func (w *world) must(err error) {
	if err != nil {
		w.failf("%v\n%s", err, debug.Stack())
	}
}

func (w *world) tracef(format string, args ...any) {
	if *traceEvents {
		fmt.Printf("%12s %s\n", w.now.Sub(virtual.Start).Round(time.Microsecond), fmt.Sprintf(format, args...))
	}
}

func (w *world) after(wait time.Duration, do func()) {
	w.timers.Add(w.now.Sub(virtual.Start)+wait, do)
}

// start boots the JobTracker and the trackers.
func (w *world) start() {
	w.boot()
	for _, t := range w.trackers {
		t.restart()
	}
}

func (w *world) runFor(limit time.Duration) { w.runUntil(limit, func() bool { return false }) }

func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	defer func() {
		if cause := recover(); cause != nil {
			w.failf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	for end := w.now.Add(limit); w.now.Before(end); w.step() {
		if done() {
			return true
		}
	}
	return false
}

// step does the next thing that is due, and checks all that must always hold.
func (w *world) step() {
	do := func() {}
	w.now = virtual.Start.Add(w.timers.Next())
	if w.core != nil && w.core.Deadline().Before(w.now) {
		w.now = w.core.Deadline()
	} else {
		do = w.timers.Take()
	}
	if w.core != nil {
		w.core.Advance(w.now)
	}
	do()
	if w.core != nil && w.carryOut() && w.core != nil {
		w.checkModel()
	}
	if w.core != nil {
		w.scheduler.offerRound()
	}
}

// carryOut does what the core asks for, and reports whether the journal grew.
func (w *world) carryOut() bool {
	c, output := w.core, w.core.TakeOutput()
	w.record(output.Journal)
	reached := w.crashAt > 0 && len(w.store.entries) >= w.crashAt
	if !reached || w.stall > 0 || w.chance(0.5) {
		w.dispatch(&output)
	}
	switch length, position := len(w.store.entries), c.Position(); {
	case reached && w.stall == 0:
		w.crashAsPlanned()
	case reached && !w.stalled:
		w.stalled = true
		w.after(w.stall, w.crashAsPlanned)
	case !reached && len(output.Journal) > 0:
		w.after(w.upTo(w.store.lag), func() {
			if w.core == c {
				w.stored(length)
				c.Stored(position)
			}
		})
	}
	return len(output.Journal) > 0
}

func (w *world) record(events []modelevent.Event) {
	for _, event := range events {
		entry, err := schedrpc.MarshalEvents([]modelevent.Event{event})
		w.must(err)
		w.store.entries = append(w.store.entries, entry)
		if _, unordered := event.(*modelevent.JobAdded); !unordered { // The encoding of a map has no fixed order.
			w.history.Write(entry)
		}
		w.tracef("%d %T %+v", len(w.store.entries), event, event)
		w.follow(event)
	}
}

func (w *world) dispatch(output *core.Output) {
	for _, d := range output.Dispatches {
		w.checkOrders(d.Link.Tracker(), &d.Orders)
		w.links[d.Link].order(d.Orders)
	}
	for _, link := range output.Hangups {
		w.links[link].close()
	}
	for _, admission := range output.Admissions {
		if p := w.plan(admission.Job); admission.Err == nil {
			w.whenDurable(func() { p.acknowledged = true })
		}
	}
}

func (w *world) whenDurable(send func()) {
	w.store.waiting = append(w.store.waiting, reply{len(w.store.entries), send})
	w.stored(w.store.durable)
}

func (w *world) stored(length int) {
	s := &w.store
	s.durable = max(s.durable, length)
	for ; len(s.waiting) > 0 && s.waiting[0].length <= s.durable; s.waiting = s.waiting[1:] {
		s.waiting[0].send()
	}
}

func (w *world) crashAsPlanned() {
	length := w.crashAt
	w.crashAt = 0
	w.crashWith(length)
}

// crashWith kills the JobTracker and leaves the first entries of the journal.
func (w *world) crashWith(length int) {
	w.tracef("the JobTracker crashes with %d of %d events stored", length, len(w.store.entries))
	w.stored(length)
	w.core, w.store.entries, w.store.waiting = nil, w.store.entries[:length], nil
	for _, t := range w.trackers {
		t.connection.close()
	}
	w.after(w.upTo(time.Second), w.boot)
}

// boot starts a JobTracker on the journal, at times compacted first.
func (w *world) boot() {
	journal, err := schedrpc.UnmarshalEvents(slices.Concat(w.store.entries...))
	w.must(err)
	before := replay(journal)
	if w.crashAt == 0 && w.chance(0.3) {
		journal = modelevent.Snapshot(before)
		compacted, err := schedrpc.MarshalEvents(journal)
		w.must(err)
		w.store.entries, w.store.durable = [][]byte{compacted}, 1
	}
	w.core, w.scheduler = core.New(w.config, w.now, journal), newPlugin(w)
	w.checkSurvivors(before)
	w.carryOut()
	if w.core != nil {
		w.stored(len(w.store.entries))
		w.core.Stored(w.core.Position())
	}
}

func replay(events []modelevent.Event) *model.Cluster {
	cluster := modelevent.NewCluster()
	for _, event := range events {
		modelevent.Apply(cluster, event)
	}
	return cluster
}
