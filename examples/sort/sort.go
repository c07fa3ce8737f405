// Package sort sorts the lines of its input by their bytes.
package sort

import (
	"iter"

	"github.com/muster-mr/muster/mapreduce"
)

// Program takes INPUT... OUTPUT.
var Program = mapreduce.Program{Jobs: mapreduce.Jobs{Job}}

// Job makes each line a key and leaves the rest to the shuffle. The parts, one after the other, are in order.
var Job = &mapreduce.Job[[]byte, mapreduce.Nothing]{
	Name: "sort",
	Map: func(_ *mapreduce.Task, lines iter.Seq[[]byte], emit func([]byte, mapreduce.Nothing)) error {
		for line := range lines {
			emit(line, mapreduce.Nothing{})
		}
		return nil
	},
	TotalOrder: true,
	Reduces:    mapreduce.FitCluster,
}
