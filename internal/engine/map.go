package engine

import (
	"cmp"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/arena"
	"github.com/muster-mr/muster/internal/foldtable"
	"github.com/muster-mr/muster/internal/record"
	"github.com/muster-mr/muster/taskscheduler/model"
)

func (a *Attempt) runMap(stages *Stages) (model.Result, error) {
	a.enter(model.PhaseMap, 0)
	if a.Job.Reduces > 0 {
		return a.mapToShuffle(stages)
	}
	return model.Result{}, a.writePart(func(part record.Sink) error { return a.mapInto(stages, part) })
}

// mapInto runs the map stage and counts what it emits.
func (a *Attempt) mapInto(stages *Stages, to record.Sink) error {
	out := &meter{attempt: a, to: to}
	err := stages.Map(out)
	a.Add(model.MapOutputRecords, out.records)
	a.Add(model.MapOutputBytes, out.bytes)
	return cmp.Or(out.err, err)
}

func (a *Attempt) mapToShuffle(stages *Stages) (model.Result, error) {
	file := &spillFile{attempt: a}
	defer file.close()
	sorter, err := newSorter(a, stages, file.spillFor(stages))
	if err != nil {
		return model.Result{}, err
	}
	defer sorter.close()
	if stages.Fold == nil {
		err = a.mapInto(stages, sorter)
	} else {
		err = a.mapAndFold(stages, sorter)
	}
	if err != nil {
		return model.Result{}, err
	}
	a.enter(model.PhaseSort, 1)
	if err := sorter.flush(); err != nil {
		return model.Result{}, err
	}
	if stages.Fold != nil {
		a.Add(model.CombineInputRecords, a.counters.Get(model.MapOutputRecords))
		a.Add(model.CombineOutputRecords, file.records)
	}
	return file.finish()
}

// mapAndFold puts a hash table in front of the sorter. The table has memory of its own, half as much
// again as the sorter's, because what it saves the sorter never touches.
func (a *Attempt) mapAndFold(stages *Stages, to record.Sink) error {
	memory, err := arena.Get(a.sortBytes() / 2 * 3)
	if err != nil {
		return err
	}
	defer arena.Put(memory)
	table := foldtable.New(memory, stages.Fold, to)
	if err := a.mapInto(stages, table); err != nil {
		return err
	}
	return table.Flush()
}

func (a *Attempt) sortBytes() int { return conf.SortMB.Get(a.Job.Properties) << 20 }
