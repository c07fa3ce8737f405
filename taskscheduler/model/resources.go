package model

import (
	"fmt"
	"strings"
)

// Resource is a position in a [Resources] vector.
type Resource uint8

// The standard resources. Those that operators name follow them: see [Cluster.ResourceNames].
const (
	MapSlots Resource = iota
	ReduceSlots
	Slots
	MemoryMB
	Cores
	// MaxResources is the length of the vector.
	MaxResources = 12
)

// StandardResourceNames spells the standard resources, by position.
var StandardResourceNames = []string{"map_slots", "reduce_slots", "slots", "memory_mb", "cores"}

// Resources is the one capacity vector. Entries that the cluster's slot model does not use are zero everywhere.
type Resources [MaxResources]int64

// Plus returns r + other.
func (r Resources) Plus(other Resources) Resources {
	r.add(&other, 1)
	return r
}

// Minus returns r - other.
func (r Resources) Minus(other Resources) Resources {
	r.add(&other, -1)
	return r
}

// Times returns n of r.
func (r Resources) Times(n int) (product Resources) {
	product.add(&r, n)
	return product
}

// FitsIn reports whether room has enough of everything that r asks for.
func (r Resources) FitsIn(room Resources) bool { return r.CountIn(room) > 0 }

// CountIn returns how many of r fit in room. A request for nothing fits once.
func (r Resources) CountIn(room Resources) int {
	count := int64(-1)
	for i, want := range r {
		if want > 0 {
			if room[i] < want {
				return 0
			}
			if n := room[i] / want; count < 0 || n < count {
				count = n
			}
		}
	}
	return int(max(count, 1))
}

// Overlaps reports whether r and other compete for some resource.
func (r Resources) Overlaps(other Resources) bool {
	for i, want := range r {
		if want > 0 && other[i] > 0 {
			return true
		}
	}
	return false
}

func (r *Resources) add(other *Resources, times int) {
	for i := range r {
		r[i] += other[i] * int64(times)
	}
}

// Describe spells a vector for people, such as "2 map slots" or "4096 MB, 2 cores, 1 gpu".
func (c *Configuration) Describe(r Resources) string {
	var parts []string
	for i, name := range c.ResourceNames {
		switch {
		case r[i] == 0:
			continue
		case Resource(i) == MemoryMB:
			name = "MB"
		case Resource(i) <= Cores && r[i] == 1:
			name = strings.TrimSuffix(name, "s")
		}
		if Resource(i) < Slots {
			name = strings.ReplaceAll(name, "_", " ")
		}
		parts = append(parts, fmt.Sprintf("%d %s", r[i], name))
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}
