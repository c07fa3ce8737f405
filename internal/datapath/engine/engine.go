// Package engine runs the attempts of a job. It connects the job's own [Stages] to the rest of the data path:
//
//	map:    input -> Map -> hash table -> sort buffer -> spills, all in one output file
//	reduce: shuffle -> merge -> Reduce -> the job's output
//
// The hash table merges the values of equal keys if the job has a fold. Otherwise it counts repeats of a record. A
// map-only job skips all that follows Map, and writes the job's output directly.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/datapath/shuffle"
	"github.com/muster-mr/muster/internal/datapath/sortbuf"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// Stages is what a kind of job contributes to one attempt.
type Stages struct {
	// Map reads the attempt's split and emits records: into the shuffle or, in a map-only job, into the job's output.
	Map func(in *format.Reader, out record.Sink) error
	// ReadsAhead means that Map may fail on an earlier record than the one last read.
	ReadsAhead bool
	// Fold, if set, merges the values of equal keys in each map, in a hash table in front of the sort buffer.
	Fold record.Fold
	// Combine, if set, runs once for each spill that has records, on the goroutine that emits. It reads
	// them by partition, then key; what it emits is partitioned and sorted again.
	Combine func(in record.Source, out record.Sink) error
	// Reduce reads one partition in order and emits into the job's output, where a nil value means a line without a
	// separator. It runs for an empty partition too, and may stop reading early. If Reduce is nil, the records are
	// copied unchanged.
	Reduce func(in Sorted, out record.Sink) error
	// Partition is nil for [record.HashPartitioner].
	Partition record.Partitioner
	// Order is nil for the order of the key's own bytes.
	Order record.Order
}

// Sorted is a reduce's input. Its values are never nil.
type Sorted interface {
	record.Source
	// NewKey reports whether the record last returned sorts after the one before it.
	NewKey() bool
}

// Runner returns the runner for a kind of job. prepare is called at the start of each map and reduce
// attempt. A stage must have stopped using its source and sink when it returns.
func Runner(prepare func(*Attempt) (Stages, error)) task.Runner {
	files, mapped := new(shuffle.OpenFiles), new(atomic.Bool)
	return func(ctx context.Context, j *task.JobContext, t *task.Task, host task.Host) (mr.Result, error) {
		switch t.Attempt.Task.Kind {
		case mr.Commit:
			return mr.Result{}, newAttempt(ctx, j, t, host).commit()
		case mr.Abort:
			return mr.Result{}, commit.Abort(ctx, &j.Spec)
		}
		start := func() *Attempt { return newAttempt(ctx, j, t, host) }
		if t.Attempt.Task.Kind == mr.Map {
			mapped.Store(true)
			return (&mapTask{start: start, prepare: prepare, properties: j.Properties}).run()
		}
		// A reduce may wait for a long time, and uses little of the memory that a map has touched.
		if mapped.Swap(false) {
			sortbuf.TrimMemory()
		}
		a := start()
		return a.run(prepare, func(stages *Stages) (mr.Result, error) { return a.runReduce(stages, files) })
	}
}

// run does the attempt's work, and completes its output if that succeeds.
func (a *Attempt) run(prepare func(*Attempt) (Stages, error), work func(*Stages) (mr.Result, error)) (mr.Result, error) {
	defer a.close()
	stages, err := prepare(a)
	if err != nil {
		return mr.Result{}, err
	}
	result, err := work(&stages)
	if err != nil {
		return mr.Result{}, err
	}
	result.Manifest, err = a.finishOutput()
	result.Counters = a.counters
	return result, err
}

// diskFailure turns a file error that has no cause yet into a failure of the tracker's scratch space.
func diskFailure(err error) error {
	var pathError *fs.PathError
	if !errors.As(err, &pathError) || errors.As(err, new(*mr.Failure)) {
		return err
	}
	return &mr.Failure{Cause: mr.CauseDisk, Message: fmt.Sprintf("the tracker's scratch space is full or broken: %v", err)}
}
