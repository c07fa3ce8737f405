package mapreduce

import (
	"encoding/binary"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/engine"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format"
)

// stages adapts the job's typed functions to the engine's byte records, for one task.
func (j *Job[K, V]) stages(t *Task) (s engine.Stages, err error) {
	s.Map = func(in *format.Reader, out record.Sink) error { return j.runMap(t, in, out) }
	s.Reduce = func(in engine.Sorted, out record.Sink) error { return j.runReduce(t, in, out) }
	if t.attempt.Job.Reduces == 0 {
		return s, nil
	}
	s.Fold, s.Order = j.fold(), j.order(t)
	if t.attempt.Task.Attempt.Task.Kind == mr.Map && t.attempt.Job.Reduces > 1 {
		s.Partition, err = j.partitioner(t)
	}
	return s, err
}

func (j *Job[K, V]) runMap(t *Task, in *format.Reader, out record.Sink) error {
	var emit func(K, V)
	if t.attempt.Job.Reduces == 0 {
		emit = j.writer(t, out)
	} else {
		emit = emitter(t, out, j.Key.encoder(asKey), j.Value.encoder(asValue))
	}
	t.reader = in
	err := j.Map(t, t.lines, emit)
	if err == nil && t.err == nil && in.HasUnread() { // After an error the reader must stay on its record.
		t.attempt.Add(mr.MapsLeavingInput, 1)
	}
	return t.finish(err)
}

func emitter[K, V any](t *Task, out record.Sink, key func(K) []byte, value func(V) []byte) func(K, V) {
	return func(k K, v V) {
		if err := out.Put(key(k), value(v)); err != nil {
			t.fail(err)
		}
	}
}

func (j *Job[K, V]) runReduce(t *Task, in engine.Sorted, out record.Sink) error {
	emit := j.writer(t, out)
	g := &Group[K, V]{
		grouper:   &grouper{task: t, in: in, groupOf: j.onEncodedKey(j.GroupBy)},
		decodeKey: j.Key.orDefault(asKey).Decode, decodeValue: j.Value.orDefault(asValue).Decode,
	}
	switch {
	case j.Reduce != nil:
		err := j.Reduce(t, g.each, emit)
		if err == nil && g.nextGroup() {
			t.attempt.Add(mr.ReducesLeavingInput, 1)
		}
		return t.finish(err)
	case j.Combine != nil:
		return t.finish(g.foldEach(j.fold(), emit))
	}
	for t.err == nil {
		key, value, ok := in.Next()
		if !ok {
			break
		}
		emit(g.decodeKey(key), g.decodeValue(value))
	}
	return t.err
}

func (g *Group[K, V]) foldEach(fold record.Fold, emit func(K, V)) error {
	var total []byte
	for g.nextGroup() && g.nextRecord() {
		for total = append(total[:0], g.value...); g.nextRecord(); {
			folded, err := fold(g.key, total, g.value)
			if err != nil {
				return err
			}
			total = record.Keep(total, folded)
		}
		emit(g.decodeKey(g.firstKey), g.decodeValue(total))
	}
	return nil
}

// fold returns Combine as a function of encoded values. For the commonest types it updates the total in place.
func (j *Job[K, V]) fold() record.Fold {
	if j.Combine == nil {
		return nil
	}
	if t := j.Value.shape(); t != nil {
		return shapedFold(t.Codec(false), j.Combine)
	}
	if j.Value.isDefault() {
		switch combine := any(j.Combine).(type) {
		case func(a, b int64) int64:
			return foldIntegers(combine)
		case func(a, b int) int:
			return foldIntegers(combine)
		case func(a, b []byte) []byte:
			return func(_, total, value []byte) ([]byte, error) { return combine(total, decodeBytes(value)), nil }
		}
	}
	decode, encode := j.Value.orDefault(asValue).Decode, buffered(j.Value.orDefault(asValue).Append)
	return func(_, total, value []byte) ([]byte, error) {
		return encode(j.Combine(decode(total), decode(value))), nil
	}
}

func foldIntegers[T int | int64](combine func(a, b T) T) record.Fold {
	return func(_, total, value []byte) ([]byte, error) {
		sum := combine(T(binary.BigEndian.Uint64(total)^signBit), T(binary.BigEndian.Uint64(value)^signBit))
		binary.BigEndian.PutUint64(total, uint64(sum)^signBit)
		return total, nil
	}
}

// order returns the job's own Order, or else the order by the key fields that its properties name.
func (j *Job[K, V]) order(t *Task) record.Order {
	if j.Order == nil {
		return record.NewOrder(t.attempt.Job.Properties)
	}
	decode := j.Key.orDefault(asKey).Decode
	return func(dst, key []byte) []byte { return j.Order(dst, decode(key)) }
}

// onEncodedKey turns f into a function of encoded keys, whose result is valid until the next call. It returns nil if
// f is nil.
func (j *Job[K, V]) onEncodedKey(f func([]byte, K) []byte) func(key []byte) []byte {
	if f == nil {
		return nil
	}
	decode, apply := j.Key.orDefault(asKey).Decode, buffered(f)
	return func(key []byte) []byte { return apply(decode(key)) }
}

// sortKeyFunc returns the function that gives the bytes by which a key is sorted. It returns nil if those are the
// key's own bytes.
func (j *Job[K, V]) sortKeyFunc(t *Task) func(key []byte) []byte {
	if order := j.order(t); order != nil {
		return buffered(order)
	}
	return nil
}

func (j *Job[K, V]) partitioner(t *Task) (record.Partitioner, error) {
	var groupOf func(key []byte) []byte
	switch {
	case j.Partition != nil:
		decode := j.Key.orDefault(asKey).Decode
		return func(key []byte, n int) int { return j.Partition(decode(key), n) }, nil
	case j.TotalOrder || asksForTotalOrder(t.attempt.Job.Properties):
		return j.readRanges(t)
	case j.GroupBy != nil:
		groupOf = j.onEncodedKey(j.GroupBy)
	case j.Order != nil:
		groupOf = j.sortKeyFunc(t)
	default:
		return record.NewPartitioner(t.attempt.Job.Properties), nil
	}
	return func(key []byte, n int) int { return record.HashPartitioner(groupOf(key), n) }, nil
}
