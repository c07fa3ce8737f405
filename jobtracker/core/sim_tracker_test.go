package core_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/simulator/virtual"
)

// fakeTracker puts a virtual tracker on the world's network, and adds the faults of a real one.
type fakeTracker struct {
	virtual.TrackerState
	w          *world
	connection *connection
	// The faults: a broken tracker fails every task, and nobody can fetch from an unreachable one.
	down, cutOff, frozen, broken, unreachable bool
	// noStorage means that this tracker alone cannot reach the storage. Unlike the other faults it may last for good.
	noStorage bool
	slowdown  time.Duration
	// onThaw is what has come due while it was frozen.
	onThaw []func()

	// deaths counts the tracker's processes, so that the timers of a dead one do nothing.
	deaths   int
	attempts map[*virtual.Run]*fakeAttempt
	// feeds holds the map outputs that the tracker has been told of, for every job that it knows.
	feeds   map[mr.JobID]map[int]task.MapOutput
	corrupt []mr.AttemptID
}

// newFakeTracker makes trackers that differ. The first can run every task of a random job.
func newFakeTracker(w *world, i int) *fakeTracker {
	name := fmt.Sprint("t", i)
	t := &fakeTracker{w: w, slowdown: 1}
	t.TrackerInfo = wire.TrackerInfo{Name: name, Host: fmt.Sprint("h", i%3), Rack: fmt.Sprint("/r", i%3%2), URL: name}
	t.Status = wire.TrackerStatus{FreeDisk: 1 << 30, Capacity: capacityOf(1 + w.random.Int64N(3))}
	if i == 0 || w.chance(0.3) {
		t.Labels, t.Status.Capacity.Named = []string{"ssd"}, map[string]int64{"gpu": 1}
	}
	var tick func()
	tick = func() {
		w.after(w.interval, tick)
		if !t.frozen {
			t.updateProgress()
			t.send(&wire.Heartbeat{Timed: true, Status: new(t.Status), Attempts: t.AppendRunning(nil)})
		}
	}
	w.after(w.interval/2+w.upTo(w.interval), tick)
	return t
}

func capacityOf(n int64) wire.Capacity {
	return wire.Capacity{MapSlots: n, ReduceSlots: n, Slots: n, MemoryMB: 1024 * n, Cores: n}
}

func (t *fakeTracker) whenAwake(do func()) {
	if t.frozen {
		t.onThaw = append(t.onThaw, do)
	} else {
		do()
	}
}

// after does something later, unless the process has died by then.
func (t *fakeTracker) after(wait time.Duration, do func()) {
	deaths := t.deaths
	t.w.after(wait, func() {
		t.whenAwake(func() {
			if t.deaths == deaths {
				do()
			}
		})
	})
}

func (t *fakeTracker) thaw() {
	due := t.onThaw
	t.frozen, t.onThaw = false, nil
	for _, do := range due {
		do()
	}
}

func (t *fakeTracker) die() {
	t.Reset()
	t.deaths++
	t.down, t.frozen, t.onThaw = true, false, nil
	t.attempts, t.feeds, t.corrupt = map[*virtual.Run]*fakeAttempt{}, map[mr.JobID]map[int]task.MapOutput{}, nil
	t.connection.close()
}

func (t *fakeTracker) restart() {
	t.die()
	t.down = false
	t.redial()
}

func (t *fakeTracker) connected() bool { return t.connection != nil && !t.connection.closed }

func (t *fakeTracker) redial() {
	t.after(t.w.upTo(300*time.Millisecond), func() {
		switch {
		case t.down || t.connected():
		case t.cutOff || t.w.core == nil:
			t.redial()
		default:
			t.connection = &connection{w: t.w, tracker: t, core: t.w.core}
			t.connection.register(t.hello())
		}
	})
}

func (t *fakeTracker) hello() *wire.Hello {
	t.updateProgress()
	hello := t.Hello()
	hello.Jobs = slices.Sorted(maps.Keys(t.feeds))
	t.w.random.Shuffle(len(hello.Attempts), func(i, j int) { hello.Attempts[i], hello.Attempts[j] = hello.Attempts[j], hello.Attempts[i] })
	return hello
}

func (t *fakeTracker) updateProgress() {
	for run, a := range t.attempts {
		run.Progress = a.progress()
	}
}

func (t *fakeTracker) send(beat *wire.Heartbeat) {
	if t.connected() {
		t.connection.beat(t.Number(beat))
	}
}

func (t *fakeTracker) obey(orders *wire.Orders) {
	for _, job := range orders.Jobs {
		if t.feeds[job.ID] == nil {
			t.feeds[job.ID] = map[int]task.MapOutput{}
		}
	}
	t.Obey(orders, t.addMapOutputs, t.launch, func(run *virtual.Run) { t.attempts[run].kill() })
	t.DropAcknowledged(orders)
	for _, id := range orders.Purge {
		delete(t.feeds, id)
	}
}

func (t *fakeTracker) addMapOutputs(outputs []task.MapOutput) {
	for _, output := range outputs {
		if feed := t.feeds[output.Attempt.Task.Job]; feed != nil {
			feed[output.Attempt.Task.Index] = output
		}
	}
}

// serve answers a reduce's request for a map output.
func (t *fakeTracker) serve(id mr.AttemptID) (answered, intact bool) {
	if t.down || t.frozen || t.unreachable {
		return false, false
	}
	return true, slices.Contains(t.Outputs(id.Task.Job), id) && !slices.Contains(t.corrupt, id)
}
