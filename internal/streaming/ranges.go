package streaming

import (
	"encoding/hex"
	"fmt"
	"os"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/job/sample"
)

// partitioner returns the job's partitioner, or nil for the default.
func (a *attempt) partitioner() (record.Partitioner, error) {
	if conf.Partitioner.Get(a.props) != conf.TotalOrderPartitioner || a.Job.Reduces < 2 || a.Task.Attempt.Task.Kind != mr.Map {
		return record.NewPartitioner(a.props), nil
	}
	ranges, err := os.ReadFile(sample.RangesFile)
	if err != nil {
		return nil, fmt.Errorf("the job has no ranges of keys for its total order: submit it with 'muster streaming': %w", err)
	}
	return record.RangePartitioner(ranges, a.sortKeyFunc(), nil)
}

// sortKeyFunc returns the function that gives the bytes by which a key is sorted, or nil if those are its own.
func (a *attempt) sortKeyFunc() func(key []byte) []byte {
	order := record.NewOrder(a.props)
	if order == nil {
		return nil
	}
	var sortKey []byte
	return func(key []byte) []byte {
		sortKey = order(sortKey[:0], key)
		return sortKey
	}
}

// mapSample is the map of the job that samples keys. It writes some of the mapper's sort keys, each as a line of hex.
func (a *attempt) mapSample(in *format.Reader, out record.Sink) error {
	keys := keySink{&sample.Keys{Order: a.sortKeyFunc()}}
	if err := a.runMap(in, keys); err != nil {
		return err
	}
	for _, key := range keys.Samples {
		if err := out.Put(hex.AppendEncode(nil, key.Order), nil); err != nil {
			return err
		}
	}
	return nil
}

type keySink struct{ *sample.Keys }

func (s keySink) Put(key, _ []byte) error {
	s.Add(key)
	return nil
}
