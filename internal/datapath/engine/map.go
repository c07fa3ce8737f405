package engine

import (
	"cmp"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/datapath/sortbuf"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/job/sample"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

func (a *Attempt) runMap(stages *Stages) (mr.Result, error) {
	a.enterPhase(mr.PhaseMap, 0)
	if a.Job.Reduces > 0 {
		return a.mapToShuffle(stages)
	}
	return mr.Result{}, a.writePart(func(part record.Sink) error { return a.mapInto(stages, part) })
}

// mapInto runs the map stage on its split, and counts what it reads and emits.
func (a *Attempt) mapInto(stages *Stages, to record.Sink) error {
	out := &countingSink{attempt: a, to: to}
	a.read.Progress, a.read.ScratchDir = a.Progress, a.Task.ScratchDir
	sample.Restrict(&a.read, a.Job.Properties, a.Task.Split)
	in := format.Open(a.Context, storage.ForJob(a.Job.Secrets), a.Task.Split, a.Job.Properties, a.read)
	err := a.callMap(stages, in, out)
	if isCrash(err) && out.err == nil && in.Err() == nil {
		a.crash = &crash{cause: err.Error(), met: in.Number(), isExact: !stages.ReadsAhead}
		if a.crash.isExact && !a.isTrial {
			err = nameRecord(err, in)
		}
	}
	in.Close()
	a.Add(mr.MapInputRecords, in.Records())
	a.Add(mr.BytesRead, in.BytesRead())
	a.Add(mr.MapOutputRecords, out.records)
	a.Add(mr.MapOutputBytes, out.bytes)
	if dropped := in.Dropped(); dropped > 0 {
		a.Add(mr.DroppedLines, dropped)
	}
	return cmp.Or(out.err, in.Err(), err)
}

func (a *Attempt) callMap(stages *Stages, in *format.Reader, out record.Sink) (err error) {
	defer task.Recover(a.Log, &err)
	return stages.Map(in, out)
}

func (a *Attempt) mapToShuffle(stages *Stages) (mr.Result, error) {
	file := &spillFile{attempt: a}
	defer file.close()
	sorter, err := newSorter(a, stages, file.spillFor(stages))
	if err != nil {
		return mr.Result{}, err
	}
	defer sorter.close()
	switch {
	case stages.Fold != nil:
		err = a.mapAndFold(stages, sorter)
	case stages.Order == nil && stages.Partition == nil: // A job's own order or partitioner must see every record.
		err = a.mapAndCountRepeats(stages, sorter)
	default:
		err = a.mapInto(stages, sorter)
	}
	if err != nil {
		return mr.Result{}, err
	}
	a.enterPhase(mr.PhaseSort, 1)
	if err := sorter.flush(); err != nil {
		return mr.Result{}, err
	}
	if stages.Fold != nil {
		a.Add(mr.CombineInputRecords, a.counters.Get(mr.MapOutputRecords))
		a.Add(mr.CombineOutputRecords, file.records)
	}
	return file.finish()
}

func (a *Attempt) mapAndFold(stages *Stages, to record.Sink) error {
	memory, err := sortbuf.GetMemory(a.tableBytes())
	if err != nil {
		return err
	}
	defer sortbuf.PutMemory(memory)
	table := sortbuf.NewFoldTable(memory, stages.Fold, to)
	if err := a.mapInto(stages, table); err != nil {
		return err
	}
	return table.Flush()
}

func (a *Attempt) mapAndCountRepeats(stages *Stages, to *sorter) error {
	counter := newRepeatCounter(to, a.tableBytes())
	defer counter.close()
	if err := a.mapInto(stages, counter); err != nil {
		return err
	}
	return counter.flush()
}

// tableBytes is the memory of the hash table in front of the sorter. It comes on top of the sort memory, because a
// table that works well leaves most of the sorter's pages untouched.
func (a *Attempt) tableBytes() int { return a.sortBytes() / 2 * 3 }

// sortBytes is the job's sort memory. Under a memory limit the default shrinks, so that a task with a hash table
// leaves more than half of the limit to its own code. The limits of both maps and reduces count, because one process
// runs both.
func (a *Attempt) sortBytes() int {
	p := a.Job.Properties
	megabytes := conf.SortMB.Get(p)
	for _, limit := range []int{conf.MemoryMB[mr.Map].Get(p), conf.MemoryMB[mr.Reduce].Get(p)} {
		if limit > 0 && !conf.SortMB.IsSet(p) {
			megabytes = max(min(megabytes, limit/6), 1)
		}
	}
	return megabytes << 20
}
