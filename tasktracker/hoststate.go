package tasktracker

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/tasktracker/internal/machine"
)

// hostState is what the tracker knows of its host's capacity and health. The tracker's lock guards it.
type hostState struct {
	capacity wire.Capacity
	// adjuster is nil unless slots are dynamic.
	adjuster *machine.SlotAdjuster
	disks    machine.DiskReport
	// healthError is what the health script last found wrong, or "".
	healthError string
}

func (c *hostState) status() wire.TrackerStatus {
	status := wire.TrackerStatus{Capacity: c.capacity, FreeDisk: c.disks.Free, Unhealthy: c.healthError}
	if !c.disks.Usable && c.disks.Faults != "" {
		status.Unhealthy = c.disks.Faults
	}
	return status
}

// updateHost changes the host's state, and tells the JobTracker at once if that matters for scheduling.
func (t *tracker) updateHost(alter func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.status()
	alter()
	after := t.status()
	if before.Unhealthy == after.Unhealthy && reflect.DeepEqual(before.Capacity, after.Capacity) {
		return
	}
	t.pending.Status = &after
	t.sendSoon()
	if after.Unhealthy != "" {
		t.log.Warnf("taking no tasks: %s", after.Unhealthy)
	} else {
		t.log.Infof("offering %d map slots and %d reduce slots", after.Capacity.MapSlots, after.Capacity.ReduceSlots)
	}
}

// configure puts settings into effect.
func (t *tracker) configure(settings conf.TaskTracker) {
	t.settings.Store(&settings)
	capacity := machine.Capacity(settings, machine.AvailableSize())
	t.updateHost(func() {
		t.capacity, t.adjuster = capacity, nil
		if settings.Dynamic.Enabled {
			t.adjuster = machine.NewSlotAdjuster(capacity, settings.Dynamic)
			t.capacity = t.adjuster.Capacity()
		}
	})
}

func (t *tracker) reload(settings conf.TaskTracker) {
	before := t.info()
	t.configure(settings)
	t.log.Info("reloaded the settings")
	c := t.connection.Load()
	if c != nil && !reflect.DeepEqual(before, t.info()) {
		c.disconnect(errors.New("the rack, labels or users have changed, which takes a new one"))
	}
}

// watchHost checks disks and load, and applies new settings.
func (t *tracker) watchHost(ctx context.Context) {
	for {
		interval := max(t.settings.Load().CheckInterval.Duration, tick)
		select {
		case <-ctx.Done():
			return
		case settings := <-t.options.Reload:
			t.reload(settings)
		case <-time.After(interval):
			t.adjustSlots(interval)
		}
		t.countOOMKills()
		t.checkDisks()
	}
}

func (t *tracker) adjustSlots(elapsed time.Duration) {
	if !t.settings.Load().Dynamic.Enabled {
		return
	}
	sample, err := machine.Measure()
	if err != nil {
		t.log.Warnf("cannot measure the host's load: %v", err)
		return
	}
	t.updateHost(func() {
		sample.Running = len(t.running)
		t.adjuster.Observe(elapsed, sample)
		t.capacity = t.adjuster.Capacity()
	})
}

// checkDisks tests the scratch folders, and reports the map outputs on a broken one as lost.
func (t *tracker) checkDisks() machine.DiskReport {
	t.checking.Lock()
	defer t.checking.Unlock()
	minFree := t.settings.Load().MinFreeMB << 20
	t.freeDiskSpace(minFree)
	report := t.scratch.Check(minFree)
	t.updateHost(func() {
		if report.Faults != t.disks.Faults && report.Faults != "" && report.Usable {
			t.log.Warn(report.Faults)
		}
		if report.Lost {
			t.abandonLostDisks()
		}
		t.disks = report
	})
	return report
}

func (t *tracker) abandonLostDisks() {
	for _, j := range t.jobs {
		for id, output := range j.outputs {
			if output.disk.Lost() {
				delete(j.outputs, id)
				t.pending.LostOutputs = append(t.pending.LostOutputs, id)
			}
		}
	}
	t.stopIdle(func(w *workerProcess) bool { return w.disk.Lost() })
	t.sendSoon()
}
