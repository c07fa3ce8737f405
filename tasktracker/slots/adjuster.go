package slots

import (
	"cmp"
	"math"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/wire"
)

// Slots shrink above the one mark, grow below the other, and rest in between.
const (
	busyLoadPerCore = 1.25
	calmLoadPerCore = 0.75
	tightMemoryMB   = slotMemoryMB
	ampleMemoryMB   = 3 * slotMemoryMB
)

// How long a condition must last before it counts. The load average takes about a minute to show a change.
const (
	memoryDwell    = 4 * time.Second
	loadDwell      = time.Minute
	maxGrowthDwell = 32 * time.Minute
)

// Sample is the state of the host.
type Sample struct {
	// Load is the load average over a minute.
	Load         float64
	FreeMemoryMB int64
	// Running counts the tracker's attempts.
	Running int
}

// SlotAdjuster moves a tracker's slots between bounds as the host gets busy or calm. It reads no clock and
// measures nothing itself.
type SlotAdjuster struct {
	base             wire.Capacity
	least, most, now int64
	// tight, busy and calm are how long each condition has lasted since the last change.
	tight, busy, calm time.Duration
	// growthDwell lengthens whenever growth had to be taken back, so that a host on the edge settles.
	growthDwell time.Duration
	grewLast    bool
}

// NewSlotAdjuster starts from base, brought within the bounds.
func NewSlotAdjuster(base wire.Capacity, bounds conf.DynamicSlots) *SlotAdjuster {
	a := &SlotAdjuster{base: base, least: int64(bounds.MinSlots), growthDwell: loadDwell}
	a.most = max(a.least, cmp.Or(int64(bounds.MaxSlots), 2*a.usual()))
	a.now = min(max(a.usual(), a.least), a.most)
	return a
}

// usual is the figure that the bounds apply to.
func (a *SlotAdjuster) usual() int64 { return cmp.Or(a.base.MapSlots, a.base.ReduceSlots, 1) }

// Observe takes in a sample, elapsed after the one before.
func (a *SlotAdjuster) Observe(elapsed time.Duration, s Sample) {
	last := func(lasted *time.Duration, holds bool) {
		if *lasted += elapsed; !holds {
			*lasted = 0
		}
	}
	cores := float64(a.base.Cores)
	// Slots beyond the usual number are added only while all are in use.
	wanted := a.now < a.usual() || int64(s.Running) >= a.now
	last(&a.tight, s.FreeMemoryMB < tightMemoryMB)
	last(&a.busy, s.Load > busyLoadPerCore*cores)
	last(&a.calm, wanted && s.Load < calmLoadPerCore*cores && s.FreeMemoryMB >= ampleMemoryMB)
	switch half := (a.now + 1) / 2; {
	case a.tight >= memoryDwell:
		a.move(-half)
	case a.busy >= loadDwell:
		a.move(-min(half, int64(math.Ceil(s.Load-busyLoadPerCore*cores))))
	case a.calm >= a.growthDwell:
		a.move(max(1, min(int64((cores-s.Load)/2), s.FreeMemoryMB/ampleMemoryMB)))
	}
}

func (a *SlotAdjuster) move(by int64) {
	a.tight, a.busy, a.calm = 0, 0, 0
	target := min(max(a.now+by, a.least), a.most)
	if target == a.now {
		return
	}
	switch grow := by > 0; {
	case a.grewLast && grow:
		a.growthDwell = max(a.growthDwell/2, loadDwell)
	case a.grewLast:
		a.growthDwell = min(4*a.growthDwell, maxGrowthDwell)
	}
	a.now, a.grewLast = target, by > 0
}

// Capacity returns the base with every kind of slot scaled alike.
func (a *SlotAdjuster) Capacity() wire.Capacity {
	c := a.base
	for _, slots := range []*int64{&c.MapSlots, &c.ReduceSlots, &c.Slots} {
		*slots = (*slots*a.now + a.usual() - 1) / a.usual()
	}
	return c
}
