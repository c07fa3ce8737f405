package aggregate

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/muster-mr/muster/internal/datapath/record"
)

// reducer folds the totals of each shuffled key, and reports once for each of the author's keys.
type reducer struct {
	out record.Sink
	// key is the author's, and shuffled the one that total belongs to.
	key, shuffled, total []byte
	// distinct counts the values of key; frequencies says how many of them were seen how often.
	distinct    int64
	frequencies map[int64]int64
	report      []byte
}

// Reduce writes a line for each of the author's keys in sorted totals.
// It returns how many more keys the shuffle had than the author.
func Reduce(in record.Source, out record.Sink) (extraKeys int64, err error) {
	r := reducer{out: out, frequencies: map[int64]int64{}}
	for {
		shuffled, total, ok := in.Next()
		if !ok && (in.Err() != nil || r.total == nil) {
			return extraKeys, in.Err()
		}
		if ok && r.total != nil && bytes.Equal(shuffled, r.shuffled) {
			r.total, _ = Fold(shuffled, r.total, total)
			continue
		}
		key := authorKey(shuffled)
		if r.total != nil {
			r.endValue()
			if ok && bytes.Equal(key, r.key) {
				extraKeys++
			} else if err := r.endKey(); err != nil || !ok {
				return extraKeys, err
			}
		}
		r.key, r.shuffled, r.total = append(r.key[:0], key...), append(r.shuffled[:0], shuffled...), append(r.total[:0], total...)
	}
}

func (r *reducer) endValue() {
	if r.distinct++; kind(r.total[0]) == histogram {
		r.frequencies[number(r.total)]++
	}
}

func (r *reducer) endKey() error {
	switch kind(r.total[0]) {
	case stringMax, stringMin:
		r.report = append(r.report[:0], r.total[1:]...)
	case doubleSum:
		r.report = appendDouble(r.report[:0], 0+asDouble(number(r.total))) // a sum starts from 0, so is never -0
	case uniqueCount:
		r.report = strconv.AppendInt(r.report[:0], r.distinct, 10)
	case histogram:
		r.report = r.appendHistogram(r.report[:0])
		clear(r.frequencies)
	default:
		r.report = strconv.AppendInt(r.report[:0], number(r.total), 10)
	}
	r.distinct = 0
	if r.report == nil {
		r.report = []byte{}
	}
	return r.out.Put(r.key[bytes.IndexByte(r.key, ':')+1:], r.report)
}

// appendHistogram prints the number of values, then the least, upper median, greatest and mean of their
// counts, and the population deviation. It adds in Hadoop's order, so that the last digit agrees.
func (r *reducer) appendHistogram(dst []byte) []byte {
	counts := slices.Sorted(maps.Keys(r.frequencies))
	var sum, seen, median int64
	for _, count := range counts {
		if seen <= r.distinct/2 {
			median = count
		}
		seen += r.frequencies[count]
		sum += count * r.frequencies[count]
	}
	mean, squares := float64(sum)/float64(r.distinct), 0.0
	for _, count := range counts {
		difference := float64(count) - mean
		for range r.frequencies[count] {
			squares += float64(difference * difference) // the conversion forbids a fused multiply-add
		}
	}
	dst = fmt.Appendf(dst, "%d\t%d\t%d\t%d\t", r.distinct, counts[0], median, counts[len(counts)-1])
	return appendDouble(append(appendDouble(dst, mean), '\t'), math.Sqrt(squares/float64(r.distinct)))
}
