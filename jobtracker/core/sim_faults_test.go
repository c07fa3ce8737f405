package core_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/plugins/capacity"
	"github.com/muster-mr/muster/plugins/fair"
	"github.com/muster-mr/muster/plugins/fifo"
	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/model"
)

func (w *world) makeUnreliable() {
	some := func(p float64) float64 { return pick(w, []float64{0, p / 5, p}) }
	w.odds = odds{failure: some(0.3), hang: some(0.1), lostLaunch: some(0.1), repeat: some(0.3), delay: some(0.2)}
	w.policy = pick(w, []policy{orderly, orderly, erratic, erratic, hostile})
	w.newScheduler = pick(w, []func() taskscheduler.TaskScheduler{fifo.New, fifo.New, fair.New, capacity.New})
}

// someFaults picks a few kinds of fault, so that each run goes deep into their combination.
func (w *world) someFaults() []func(*world) {
	all := []func(*world){
		(*world).closeConnection, (*world).cutOffTracker, (*world).freezeTracker, (*world).restartTracker, (*world).stopTracker,
		(*world).impairTracker, (*world).resizeTracker, (*world).corruptOutput, (*world).loseOutput,
		(*world).killJob, (*world).killAttempt, (*world).reprioritize, (*world).drain, (*world).exclude, (*world).safeMode,
		(*world).takeStorageAway, (*world).crashScheduler, (*world).crash, (*world).crash,
	}
	w.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:1+w.random.IntN(len(all))]
}

// endFaults ends all faults.
func (w *world) endFaults() {
	w.tracef("all faults have ended")
	w.runUntil(time.Minute, func() bool { return w.core != nil })
	w.odds, w.policy, w.config.Exclude, w.storageAway = odds{}, orderly, nil, false
	w.must(w.core.Reconfigure(w.config))
	w.core.SetSafeMode(false)
	w.scheduler = newPlugin(w)
	w.core.Resync()
	for _, t := range w.trackers {
		t.heal()
		if t.down {
			t.restart()
		}
	}
	// A tracker that is away keeps its drain, so this must wait until all are back.
	w.runFor(2 * w.config.TrackerExpiry)
	for _, t := range w.trackers {
		w.must(w.core.Resume(t.Name))
	}
}

func (t *fakeTracker) heal() {
	t.cutOff, t.broken, t.unreachable, t.slowdown, t.Status.Unhealthy = false, false, false, 1, ""
	t.thaw()
}

// victim returns a tracker that heals by itself in a while.
func (w *world) victim(fault string) *fakeTracker {
	t := pick(w, w.trackers)
	w.tracef("%s %s", t.Name, fault)
	w.after(w.upTo(6*time.Second), t.heal)
	return t
}

func (w *world) closeConnection() { w.victim("reconnects").connection.close() }
func (w *world) freezeTracker()   { w.victim("freezes").frozen = true }
func (w *world) restartTracker()  { w.victim("restarts").restart() }

func (w *world) cutOffTracker() {
	t := w.victim("is cut off")
	t.cutOff, t.unreachable = true, w.chance(0.5)
	t.connection.close()
}

// stopTracker kills a tracker, or has it leave in good order.
func (w *world) stopTracker() {
	t := w.victim("stops")
	if w.chance(0.5) && !t.frozen {
		t.send(&wire.Heartbeat{Leaving: true})
	}
	w.after(w.upTo(10*time.Millisecond), t.die)
	w.after(10*time.Millisecond+w.upTo(4*time.Second), t.restart)
}

// simPatience makes a task wait longer for its storage than any run of faults lasts.
const simPatience = 12 * time.Second

func (w *world) takeStorageAway() {
	w.tracef("the storage is away")
	w.storageAway = true
	w.after(w.upTo(6*time.Second), func() { w.storageAway = false })
}

func (w *world) impairTracker() {
	switch w.random.IntN(5) {
	case 0:
		w.victim("fails everything").broken = true
	case 1:
		w.victim("serves nothing").unreachable = true
	case 2:
		w.victim("is slow").slowdown = 10
	case 3:
		w.victim("is unhealthy").Status.Unhealthy = "ERROR"
	default:
		w.victim("changes its free disk").Status.FreeDisk = 1 << w.random.IntN(30)
	}
}

// resizeTracker spares the first tracker, which some jobs need as it is.
func (w *world) resizeTracker() {
	if t := w.victim("is resized"); t != w.trackers[0] {
		t.Status.Capacity, t.Rack = capacityOf(w.random.Int64N(4)), fmt.Sprint("/r", w.random.IntN(2))
	}
}

func (w *world) damageOutput(fault string, damage func(*fakeTracker, mr.AttemptID)) {
	t := w.victim(fault)
	for _, id := range slices.Sorted(maps.Keys(t.feeds)) {
		if outputs := t.Outputs(id); len(outputs) > 0 && !t.frozen {
			damage(t, pick(w, outputs))
		}
	}
}

func (w *world) corruptOutput() {
	w.damageOutput("corrupts an output", func(t *fakeTracker, id mr.AttemptID) { t.corrupt = append(t.corrupt, id) })
}

func (w *world) loseOutput() {
	w.damageOutput("loses an output", func(t *fakeTracker, id mr.AttemptID) {
		t.LoseOutput(id)
		t.send(&wire.Heartbeat{LostOutputs: []mr.AttemptID{id}})
	})
}

// anyJob returns nil if there is none, or the JobTracker is down.
func (w *world) anyJob() *model.JobInProgress {
	if w.core == nil || w.core.Cluster().JobCount() == 0 {
		return nil
	}
	return pick(w, w.core.Cluster().Jobs())
}

func (w *world) killJob() {
	if job := w.anyJob(); job != nil && !w.plan(job.ID).mustSucceed && w.core.KillJob(job.ID, "killed") == nil && w.carryOut() && w.core != nil {
		w.whenDurable(func() { w.plan(job.ID).killed = true })
	}
}

func (w *world) killAttempt() {
	if job := w.anyJob(); job != nil {
		if running := job.Running(pick(w, model.ScheduledKinds[:])); len(running) > 0 {
			w.must(w.core.KillAttempt(pick(w, running).ID(), pick(w, []mr.AttemptState{mr.AttemptKilled, mr.AttemptFailed}), "killed"))
		}
	}
}

func (w *world) reprioritize() {
	if job := w.anyJob(); job != nil && !job.State.Finished() {
		w.must(w.core.SetPriority(job.ID, model.Priority(w.random.IntN(5))))
		w.core.Ask(job.ID)
		w.core.AskQueues()
		w.tracef("%s waits: %v", job.ID, w.core.Why(job.ID))
	}
}

func (w *world) drain() {
	if name := pick(w, w.trackers).Name; w.core != nil && w.core.Cluster().Tracker(name) != nil {
		w.must(pick(w, []func(string) error{w.core.Drain, w.core.Resume})(name))
	}
}

func (w *world) exclude() {
	w.config.Exclude = pick(w, [][]string{nil, nil, {"t1"}, {"h0"}})
	if w.core != nil {
		w.must(w.core.Reconfigure(w.config))
	}
}

func (w *world) safeMode() {
	if w.core != nil {
		w.core.SetSafeMode(w.chance(0.3))
	}
}

func (w *world) crashScheduler() {
	if w.core != nil {
		w.tracef("the scheduler crashes")
		w.policy = policy(w.random.IntN(int(policies)))
		w.scheduler = newPlugin(w)
		w.core.Resync()
	}
}

// crash keeps any part of what the store had yet to confirm. The operator may change the slot model meanwhile.
func (w *world) crash() {
	if w.core != nil {
		w.crashWith(w.store.durable + w.random.IntN(1+len(w.store.entries)-w.store.durable))
		if w.chance(0.1) {
			w.config.Slots.Model = pick(w, slotModels)
		}
	}
}
