package mapreduce

import (
	"cmp"
	"context"
	"errors"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/engine"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/job/sample"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

func (j *Job[K, V]) readRanges(t *Task) (record.Partitioner, error) {
	file, err := t.ReadFile(sample.RangesFile)
	if err != nil {
		return nil, err
	}
	return record.RangePartitioner(file, j.sortKeyFunc(t), j.onEncodedKey(j.GroupBy))
}

// chooseRanges runs the job's map over a sample of the files, and returns the content of the ranges file. If the
// sample cannot be read or mapped, it only warns. The parts may then be uneven, and the job itself reports any error
// that lasts. An outage is an error here, because the job would outlast it and then send all keys to one reduce.
func chooseRanges(ctx context.Context, j AnyJob, files []format.File, p conf.Properties, generated map[string][]byte) ([]byte, error) {
	reduces := conf.Reduces.Get(p)
	pieces, windows := sample.Windows(files, reduces)
	p = sample.Properties(p)
	var keys []record.Sample
	err := engine.RunStandalone(ctx, &task.JobContext{Spec: job.Spec{Properties: p}, Maps: 1, Reduces: reduces}, &task.Task{}, func(a *engine.Attempt) (err error) {
		in := format.Open(ctx, storage.ForUser(p), job.Split{Pieces: pieces}, p, format.ReadOptions{
			SampleBytes: sample.UsualWindowBytes,
			Limit: func(i int) (records, bytes int) {
				return windows[i] * sample.WindowRecords, windows[i] * sample.WindowBytes
			},
		})
		defer in.Close()
		keys, err = j.sampleKeys(&Task{attempt: a, generated: generated, reader: in})
		return cmp.Or(in.Err(), err)
	})
	if failure, ok := errors.AsType[*mr.Failure](err); ok && failure.Cause == mr.CauseStorage {
		return nil, err
	} else if err != nil {
		warnf("sampling the input for even parts failed, so they may be uneven: %v", err)
	}
	return record.ChooseRanges(keys, reduces)
}

func totalSize(files []format.File) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

func (j *Job[K, V]) sampleKeys(t *Task) ([]record.Sample, error) {
	encode, keys := j.Key.encoder(asKey), sample.Keys{Order: j.sortKeyFunc(t), Group: j.onEncodedKey(j.GroupBy)}
	err := j.Map(t, t.lines, func(k K, _ V) { keys.Add(encode(k)) })
	return keys.Samples, t.finish(err)
}
