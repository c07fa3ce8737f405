// Package wordcount counts the words, separated by white space, of its input.
package wordcount

import (
	"iter"

	"github.com/muster-mr/muster/mapreduce"
)

// Program takes INPUT... OUTPUT.
var Program = mapreduce.Program{Jobs: mapreduce.Jobs{Job}}

// Job writes each word and its count. It needs no Reduce, because Combine says how counts add up.
var Job = &mapreduce.Job[[]byte, int64]{
	Name: "wordcount",
	Map: func(_ *mapreduce.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
		for line := range lines {
			for word := range mapreduce.Words(line) {
				emit(word, 1)
			}
		}
		return nil
	},
	Combine: mapreduce.Sum[int64],
	Reduces: mapreduce.FitCluster,
}
