package ranges

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/internal/record/recordtest"
)

func sizes(t interface{ Fatalf(string, ...any) }, records recordtest.List, partitions int) []int {
	var sample [][]byte
	for _, r := range records {
		sample = append(sample, []byte(r.Key))
	}
	file, err := Choose(sample, partitions)
	partition, readErr := Partitioner(file)
	if err != nil || readErr != nil {
		t.Fatalf("%v, %v", err, readErr)
	}
	counts, last := make([]int, partitions), 0
	for _, key := range sample {
		p := partition(key, partitions)
		if p < last {
			t.Fatalf("%q goes to %d, after a smaller key went to %d", key, p, last)
		}
		counts[p], last = counts[p]+1, p
	}
	return counts
}

func TestDistinctKeysSpreadEvenlyAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := slices.CompactFunc(recordtest.Draw(t, 1000).Sorted(), func(a, b recordtest.Record) bool { return a.Key == b.Key })
		if counts := sizes(t, records, rapid.IntRange(1, 40).Draw(t, "partitions")); slices.Max(counts)-slices.Min(counts) > 1 {
			t.Fatalf("sizes %v", counts)
		}
	})
}

func TestHotKeyLeavesNoRangeEmpty(t *testing.T) {
	records := append(slices.Repeat(recordtest.List{{Key: "a"}}, 100), recordtest.List{{Key: "b"}, {Key: "c"}, {Key: "d"}, {Key: "e"}}...)
	if got := sizes(t, records, 3); !slices.Equal(got, []int{100, 2, 2}) {
		t.Errorf("sizes %v", got)
	}
}
