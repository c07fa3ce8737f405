// Package recordtest makes and compares records for the tests of the data path.
package recordtest

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/internal/datapath/record"
)

// Record is a key and a value.
type Record struct{ Key, Value string }

// List is a [record.Sink] that keeps what it is given.
type List []Record

// Put implements [record.Sink].
func (l *List) Put(key, value []byte) error {
	*l = append(*l, Record{string(key), string(value)})
	return nil
}

// Sorted returns the records in the stable order of their keys.
func (l List) Sorted() List {
	return slices.SortedStableFunc(slices.Values(l), func(a, b Record) int { return strings.Compare(a.Key, b.Key) })
}

// PutAll puts the records into a sink.
func (l List) PutAll(to record.Sink) error {
	for _, r := range l {
		if err := to.Put([]byte(r.Key), []byte(r.Value)); err != nil {
			return err
		}
	}
	return nil
}

// Draw returns up to most records whose values all differ. Their keys are of the kinds that trip sorts:
// empty, repeated, with long shared starts, the start of one another, and full of the least and greatest byte.
func Draw(t *rapid.T, most int) List {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	n := most >> rapid.IntRange(0, 12).Draw(t, "shrink") * rapid.IntRange(0, 8).Draw(t, "eighths") / 8
	alphabet := rapid.SampledFrom([]string{"\x00", "\x00\x01", "\x00a\xff", "abcdefghijklmnop"}).Draw(t, "alphabet")
	longest := rapid.SampledFrom([]int{1, 4, 9, 18, 40}).Draw(t, "longest")
	stems := rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 5, 7, 8, 14, 15, 16, 60, 200}), 1, 3).Draw(t, "stems")
	padding := rapid.SampledFrom([]int{1, 1, 20, 300}).Draw(t, "padding")
	records := make(List, n)
	for i := range records {
		key := []byte(strings.Repeat("s", stems[random.IntN(len(stems))]))
		for range random.IntN(longest + 1) {
			key = append(key, alphabet[random.IntN(len(alphabet))])
		}
		records[i] = Record{string(key), strconv.Itoa(i) + strings.Repeat(".", random.IntN(padding)) + ";"}
	}
	return records
}

// Joined returns, for each key, its values joined in order.
func (l List) Joined() map[string]string {
	values := map[string][]byte{}
	for _, r := range l {
		values[r.Key] = append(values[r.Key], r.Value...)
	}
	joined := make(map[string]string, len(values))
	for key, value := range values {
		joined[key] = string(value)
	}
	return joined
}

// Join is a [record.Fold] that is not commutative, and so shows a value out of order.
func Join(_, total, value []byte) ([]byte, error) { return append(total, value...), nil }
