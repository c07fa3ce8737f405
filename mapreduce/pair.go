package mapreduce

import (
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/mapreduce/internal/shape"
)

// Ascending appends v to dst as one field of a [Job.Order] or a [Job.GroupBy], so that smaller values sort first. You
// may append further fields after it, which decide the order when this one is equal.
func (c Codec[T]) Ascending(dst []byte, v T) []byte {
	start := len(dst)
	dst = c.Append(dst, v)
	if c.width > 0 {
		return dst
	}
	return shape.Delimit(dst, start)
}

// Descending is like [Codec.Ascending], but larger values sort first.
func (c Codec[T]) Descending(dst []byte, v T) []byte {
	start := len(dst)
	dst = c.Ascending(dst, v)
	record.Invert(dst[start:])
	return dst
}

// Pair is a key or a value that has two parts. For more parts, use a struct of your own.
type Pair[A, B any] struct {
	First  A
	Second B
}

// PairOf returns the codec of a [Pair], given the codecs of its parts. Pairs sort by First, and then by Second. In
// the output, a tab separates the two.
func PairOf[A, B any](first Codec[A], second Codec[B]) Codec[Pair[A, B]] {
	isStandard := (first.isStandard || first.Text == nil) && (second.isStandard || second.Text == nil)
	first, second = first.shared(), second.shared()
	if !first.complete() || !second.complete() {
		return Codec[Pair[A, B]]{}
	}
	cut := shape.CutDelimited
	if first.width > 0 {
		cut = func(data []byte) (_, _ []byte) { return data[:first.width], data[first.width:] }
	}
	return Codec[Pair[A, B]]{
		Append: func(dst []byte, p Pair[A, B]) []byte { return second.Append(first.Ascending(dst, p.First), p.Second) },
		Decode: func(data []byte) Pair[A, B] {
			a, b := cut(data)
			return Pair[A, B]{first.Decode(a), second.Decode(b)}
		},
		Text: func(dst []byte, p Pair[A, B]) []byte {
			return second.Text(append(first.Text(dst, p.First), '\t'), p.Second)
		},
		isStandard: isStandard,
	}
}

// ByFirst returns a [Job.GroupBy] that groups pairs by First. A reduce then sees each group's records in the order of
// Second.
func ByFirst[A, B any](first Codec[A]) func(dst []byte, key Pair[A, B]) []byte {
	return func(dst []byte, key Pair[A, B]) []byte { return first.Append(dst, key.First) }
}
