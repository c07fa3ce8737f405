package core_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// The simulation runs the real core and the real SDK among fake trackers, a fake network and a fake store,
// all driven by one seed. Replay a failure with: go test ./jobtracker/core -run NAME -seed N -seeds 1 -trace-events
var (
	firstSeed   = flag.Uint64("seed", 1, "the first seed of the simulations")
	seedCount   = flag.Int("seeds", 0, "how many seeds to run; 0 is the quick selection")
	traceEvents = flag.Bool("trace-events", false, "print every fault and event of the simulations")
)

func eachSeed(t *testing.T, quick int, run func(seed uint64)) {
	t.Parallel()
	if *seedCount > 0 {
		quick = *seedCount
	}
	for i := range uint64(quick) {
		run(*firstSeed + i)
	}
}

// runWithFaults submits jobs among random faults, then ends the faults and waits for the jobs to end.
func runWithFaults(t *testing.T, seed uint64) *world {
	w := newWorld(t, seed, 1+int(seed%4))
	w.makeUnreliable()
	faultTime := pick(w, []time.Duration{3 * time.Second, 6 * time.Second, 15 * time.Second})
	w.start()
	for range 1 + w.random.IntN(5) {
		w.after(w.upTo(faultTime/4), func() { w.submit(w.randomJob()) })
	}
	faults := w.someFaults()
	for range w.random.IntN(40) {
		w.after(w.upTo(faultTime), func() { pick(w, faults)(w) })
	}
	w.runFor(faultTime)
	w.endFaults()
	w.finish()
	return w
}

func TestRandomFaults(t *testing.T) {
	eachSeed(t, 40, func(seed uint64) { runWithFaults(t, seed) })
}

func TestSameSeedGivesSameRun(t *testing.T) {
	eachSeed(t, 3, func(seed uint64) {
		if first, second := runWithFaults(t, seed), runWithFaults(t, seed); first.history.Sum64() != second.history.Sum64() {
			t.Fatalf("seed %d gave two different runs", seed)
		}
	})
}

// Without timed heartbeats, a job hangs wherever the core forgets to offer a tracker.
func TestNothingWaitsForATimedHeartbeat(t *testing.T) {
	eachSeed(t, 15, func(seed uint64) {
		w := newWorld(t, seed, 1+int(seed%4))
		w.interval, w.config.TrackerExpiry, w.odds.failure = 24*time.Hour, 0, 0.2
		w.start()
		for range 4 {
			w.after(w.upTo(time.Second), func() { w.submit(w.randomJob()) })
			w.after(w.upTo(3*time.Second), func() {
				pick(w, []func(*world){(*world).killAttempt, (*world).killJob, (*world).restartTracker, (*world).reprioritize})(w)
			})
		}
		w.runFor(3 * time.Second)
		w.finish()
	})
}

// outageJob has no attempt to spare.
func outageJob(w *world) *plan {
	return &plan{maps: 1 + w.random.IntN(8), reduces: w.random.IntN(3), output: true,
		properties: conf.Properties{conf.MaxAttempts[mr.Map].Name(): "1", conf.MaxAttempts[mr.Reduce].Name(): "1"}}
}

func TestOneTrackerWithoutStorageFailsNoJob(t *testing.T) {
	eachSeed(t, 10, func(seed uint64) {
		w := newWorld(t, seed, 2+int(seed%3))
		w.start()
		pick(w, w.trackers).noStorage = true
		for range 3 {
			w.submit(outageJob(w))
			w.after(w.upTo(20*time.Second), w.takeStorageAway)
		}
		w.finish()
		for _, p := range w.plans {
			if !p.published {
				w.failf("%s ended as %s", p.id, p.outcome)
			}
		}
	})
}

// The outage begins at any step of the job, its commit included, and the JobTracker crashes in the middle of it.
func TestJobFailsInTimeWhenItsStorageStaysAway(t *testing.T) {
	eachSeed(t, 6, func(seed uint64) {
		w := newWorld(t, seed, 1+int(seed%4))
		w.start()
		p := outageJob(w)
		w.submit(p)
		w.runFor(w.upTo(2 * time.Second))
		w.storageAway = true
		w.after(w.upTo(4*simPatience), w.crash)
		if w.runUntil(5*simPatience, func() bool { return p.outcome == model.JobFailed }) {
			w.failf("%s has failed too early", p.id)
		}
		// A crash may cost one more attempt.
		if !w.runUntil(5*simPatience, func() bool { return p.finished }) || p.published != (p.outcome == model.JobSucceeded) {
			w.failf("%s has not ended in time: %+v", p.id, p)
		}
	})
}

// crashEverywhere runs a scenario on three trackers for each position of its journal, and crashes the JobTracker
// with just that much stored: once at that moment, and once after work has run ahead of a stalled store.
func crashEverywhere(t *testing.T, seed uint64, scenario func(*world), verify func(*world)) {
	for _, stall := range []time.Duration{0, 2 * time.Second} {
		// The first event, the epoch, is stored before the JobTracker serves.
		for position, reached := 2, true; reached; position++ {
			w := newWorld(t, seed, 3)
			w.name, w.crashAt, w.stall = fmt.Sprintf("%s, crash %s after position %d", w.name, stall, position), position, stall
			scenario(w)
			w.finish()
			verify(w)
			reached = w.crashAt == 0
		}
	}
}

func TestCrashAtEveryPositionRunsNothingTwice(t *testing.T) {
	eachSeed(t, 1, func(seed uint64) {
		crashEverywhere(t, seed, func(w *world) {
			w.start()
			w.runFor(400 * time.Millisecond) // Recovery waits only for the trackers that were stored.
			w.submit(&plan{maps: 4, reduces: 2, output: true, mustSucceed: true})
			w.submit(&plan{maps: 2, output: true, mustSucceed: true})
		}, (*world).checkEachTaskRanOnce)
	})
}

func TestCrashAtEveryPositionAmongFaults(t *testing.T) {
	eachSeed(t, 1, func(seed uint64) {
		crashEverywhere(t, seed, func(w *world) {
			w.odds.failure = 0.1
			w.start()
			w.submit(&plan{maps: 3, reduces: 3, output: true, mustSucceed: true, random: true})
			w.submit(&plan{maps: 2, reduces: 1, output: true})
			w.after(w.upTo(2*time.Second), w.restartTracker)
			w.after(w.upTo(2*time.Second), w.corruptOutput)
			w.after(w.upTo(2*time.Second), w.killJob)
		}, func(*world) {})
	})
}
