package mapreduce

import (
	"cmp"
	"iter"

	"github.com/muster-mr/muster/internal/datapath/engine"
	"github.com/muster-mr/muster/internal/datapath/record"
)

// Job is one MapReduce step whose maps emit keys of type K and values of type V. Only Name and Map are required.
//
// One process may run many of a job's tasks, one after the other. Keep the state of a task in local variables,
// because a global variable would carry over to the next task.
type Job[K, V any] struct {
	// Name identifies the job within its program and is its default name on the cluster.
	Name string

	// Key and Value say how keys and values become bytes. They may be left out for every type that [CodecOf] takes,
	// which includes most structs.
	Key   Codec[K]
	Value Codec[V]

	// Map runs once for each map task. It loops over the lines of the task's input, which come without their line
	// endings, and calls emit for each record that it produces. To read a table, it loops over [Rows] instead.
	Map func(t *Task, lines iter.Seq[[]byte], emit func(K, V)) error

	// Combine merges two values of one key, of which a was emitted first. It must be associative. Muster calls it in
	// the maps, any number of times, so that less data has to be shuffled.
	Combine func(a, b V) V

	// Reduce runs once for each reduce task, and loops over the task's groups in sorted order. Each record that it
	// emits becomes a line with the key, a tab and the value. [Output] and [Task.Printf] write other forms.
	//
	// If Reduce is nil, the job writes one line for each group, with the values merged by Combine. If Combine is nil
	// too, it writes every record.
	Reduce func(t *Task, groups iter.Seq[*Group[K, V]], emit func(K, V)) error

	// Reduces is the number of reduce tasks, or [FitCluster] or [MapOnly]. If it is zero, the property
	// mapreduce.job.reduces decides, whose default is 1.
	Reduces int

	// Order sets a custom order of the keys. It appends bytes to dst, and keys are sorted by comparing those bytes.
	// [Codec.Ascending] and [Codec.Descending] help to build them. If Order is nil, keys are sorted in the order of
	// their codec.
	//
	// Keys with the same bytes form one group. Their values come in the order of the maps, and within a map in the
	// order in which they were emitted.
	Order func(dst []byte, key K) []byte

	// GroupBy sets up a secondary sort. It appends bytes to dst, and keys with the same bytes form one group. It must
	// use the part of the key that is sorted first, so that the keys of a group are neighbours.
	GroupBy func(dst []byte, key K) []byte

	// Partition chooses the reduce that gets a key, from 0 to reduces-1. If it is nil, a hash of the key's group
	// decides.
	Partition func(key K, reduces int) int

	// TotalOrder gives each reduce one range of keys, so that the part files, read one after the other, are sorted as
	// a whole. The driver runs Map over a sample of the input to choose the ranges. A job cannot have both TotalOrder
	// and Partition.
	TotalOrder bool
}

// These are the special values of [Job.Reduces].
const (
	// FitCluster asks for as many reduces as the cluster can run at once, or fewer if the input is small. If the user
	// sets mapreduce.job.reduces, that number is used instead.
	FitCluster = -1
	// MapOnly runs no reduces. Each map writes what it emits to a part file of its own, unsorted.
	MapOnly = -2
)

// AnyJob is a pointer to a [Job] with any types of key and value.
type AnyJob interface {
	outline() outline
	stages(*Task) (engine.Stages, error)
	sampleKeys(t *Task) ([]record.Sample, error)
}

// Jobs is a list of jobs, whose types of key and value may differ.
type Jobs []AnyJob

// outline is what the driver needs to know of a job.
type outline struct {
	name                     string
	reduces                  int
	totalOrder, hasPartition bool
	// problem says what is wrong with the job, if anything.
	problem string
}

func (j *Job[K, V]) outline() outline {
	o := outline{name: j.Name, reduces: j.Reduces, totalOrder: j.TotalOrder, hasPartition: j.Partition != nil}
	switch {
	case j.Name == "":
		o.problem = "has no Name"
	case j.Map == nil:
		o.problem = "has no Map"
	case j.TotalOrder && j.Partition != nil:
		o.problem = "has both Partition and TotalOrder"
	case j.Reduces < MapOnly:
		o.problem = "has a negative number of Reduces"
	default:
		o.problem = cmp.Or(j.Key.problem("Key"), j.Value.problem("Value"))
	}
	return o
}

// Sum is a [Job.Combine] that adds values. If a sum of integers overflows, the task fails.
func Sum[N int | int64 | float64](a, b N) N {
	sum := a + b
	if b > 0 && sum < a || b < 0 && sum > a {
		panic("mapreduce.Sum has passed the range of 64 bits: add larger units, or use float64")
	}
	return sum
}
