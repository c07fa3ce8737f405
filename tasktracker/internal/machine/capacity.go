// Package machine deals with the host that a tracker runs on: how many slots its cores, memory and load allow, its
// scratch disks, and the OS accounts that tasks run under.
package machine

import (
	"errors"
	"maps"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/tklauser/numcpus"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/proto/wire"
)

// slotMemoryMB is the memory that a task with default settings stays within.
const slotMemoryMB = 512

// Size is the cores and memory of a machine.
type Size struct{ Cores, MemoryMB int64 }

// AvailableSize returns what this process may use, which is less than the machine has if its cgroup or one above it
// has a limit.
func AvailableSize() Size {
	host := Size{Cores: int64(runtime.GOMAXPROCS(0))}
	if memory, err := mem.VirtualMemory(); err == nil {
		host.MemoryMB = int64(memory.Total >> 20)
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		host.MemoryMB = min(host.MemoryMB, int64(limit>>20))
	}
	return host
}

// Measure returns the host's present load and free memory.
func Measure() (Sample, error) {
	average, noLoad := load.Avg()
	cores, noCores := numcpus.GetOnline()
	memory, noMemory := mem.VirtualMemory()
	if err := errors.Join(noLoad, noCores, noMemory); err != nil {
		return Sample{}, err
	}
	return Sample{Load: average.Load1, Cores: cores, FreeMemoryMB: int64(memory.Available >> 20)}, nil
}

// Capacity returns what the tracker offers. Where the settings are silent, tasks get four fifths of the memory, and
// there is one map slot and one reduce slot for each core, as far as that memory allows.
func Capacity(settings conf.TaskTracker, host Size) wire.Capacity {
	cores, memory := or(settings.Cores, host.Cores), or(settings.MemoryMB, host.MemoryMB*4/5)
	pairs := max(1, min(cores, memory/(2*slotMemoryMB)))
	c := wire.Capacity{
		MapSlots:    or(settings.MapSlots, pairs),
		ReduceSlots: or(settings.ReduceSlots, pairs),
		MemoryMB:    memory,
		Cores:       cores,
		Named:       maps.Clone(settings.Resources),
	}
	c.Slots = or(settings.Slots, c.MapSlots+c.ReduceSlots)
	return c
}

func or(setting *int, fallback int64) int64 {
	if setting == nil {
		return fallback
	}
	return int64(*setting)
}
