package engine

import (
	"context"
	"errors"
	"maps"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/datapath/record/recordtest"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/test/need"
)

// orders are a custom order that does not end with the key, and one that does.
var orders = []record.Order{
	nil,
	func(dst, key []byte) []byte {
		dst = append(dst, key...)
		slices.Reverse(dst)
		return dst
	},
	func(dst, key []byte) []byte { return append(append(dst, ^byte(len(key))), key...) },
}

func TestJobMatchesNaiveTwin(outer *testing.T) {
	dir := outer.TempDir()
	server := httptest.NewServer(newTestHost(outer, dir, 0, 0).handler())
	defer server.Close()
	rapid.Check(outer, func(t *rapid.T) {
		records := recordtest.Draw(t, 1000)
		for range rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 2}).Draw(t, "large records") { // which force spills, or exceed the buffer
			large := recordtest.Record{Key: "s", Value: strings.Repeat("x", rapid.SampledFrom([]int{600_000, 1_100_000}).Draw(t, "size"))}
			records = slices.Insert(records, rapid.IntRange(0, len(records)).Draw(t, "at"), large)
		}
		splits := append(slices.Collect(slices.Chunk(records, len(records)/rapid.IntRange(1, 4).Draw(t, "maps")+1)), nil)
		r := newTestHost(t, dir, len(splits), rapid.IntRange(1, 3).Draw(t, "reduces"))
		conf.CompressMapOutput.Set(r.job.Properties, rapid.Bool().Draw(t, "compress"))
		conf.SortFactor.Set(r.job.Properties, rapid.IntRange(2, 5).Draw(t, "factor"))
		r.stages.Order = orders[rapid.IntRange(0, 2).Draw(t, "order")]
		switch rapid.IntRange(0, 2).Draw(t, "combiner") {
		case 1:
			r.stages.Fold = recordtest.Join
		case 2:
			r.stages.Combine = func(in record.Source, out record.Sink) error { return record.Copy(out, in) }
		}
		var outputs []task.MapOutput
		var digest uint64
		for i, split := range splits {
			output := r.runMap(i, 0, split)
			if rapid.Bool().Draw(t, "remote") {
				output = remote(output, server.URL)
			}
			outputs, digest = append(outputs, output), digest+mr.DigestTerm(i, output.Digest)
		}
		for partition := range r.job.Reduces {
			r.outputs <- rapid.Permutation(outputs).Draw(t, "arrival")
			got, want := <-r.startReduce(outer.Context(), partition), naiveShuffle(records, r, partition)
			if got.err != nil || got.Digest != digest || got.Counters.Get(mr.ReduceInputGroups) != int64(len(want.Joined())) {
				t.Fatalf("error %v, digest %x for %x, counters %v", got.err, got.Digest, digest, got.Counters.List())
			}
			if !slices.Equal(keysOf(got.records), keysOf(want)) || !maps.Equal(got.records.Joined(), want.Joined()) ||
				r.stages.Fold == nil && len(got.records) != len(want) {
				t.Fatalf("partition %d: got %.2000q\nwant %.2000q", partition, got.records, want)
			}
		}
	})
}

func naiveShuffle(records recordtest.List, r *testHost, partition int) recordtest.List {
	var ranked recordtest.List
	for i, each := range records {
		if key := []byte(each.Key); record.HashPartitioner(key, r.job.Reduces) == partition {
			if r.stages.Order != nil {
				key = r.stages.Order(nil, key)
			}
			ranked = append(ranked, recordtest.Record{Key: string(key), Value: strconv.Itoa(i)})
		}
	}
	ranked = ranked.Sorted()
	for i := range ranked {
		original, _ := strconv.Atoi(ranked[i].Value)
		ranked[i] = records[original]
	}
	return ranked
}

func keysOf(records recordtest.List) (keys []string) {
	for _, r := range records {
		keys = append(keys, r.Key)
	}
	return slices.Compact(keys)
}

// numbered returns n records with keys that repeat after distinct of them.
func numbered(n, distinct int) (records recordtest.List) {
	for i := range n {
		records = append(records, recordtest.Record{Key: strconv.Itoa(i * 7919 % distinct), Value: strconv.Itoa(i) + ";"})
	}
	return records
}

func TestRerunOfSpillingMapHasSameDigest(t *testing.T) {
	r := newTestHost(t, t.TempDir(), 1, 3)
	r.stages.Fold = recordtest.Join
	records := numbered(40_000, 30_000)
	first := r.runMap(0, 0, records)
	if again := r.runMap(0, 1, records); again.Digest != first.Digest {
		t.Error("the same records gave another digest")
	}
	if other := r.runMap(0, 2, records[1:]); other.Digest == first.Digest {
		t.Error("other records gave the same digest")
	}
}

func TestNoAllocationForEachRecord(t *testing.T) {
	const records = 40_000
	for name, stages := range map[string]Stages{"plain": {}, "ordered": {Order: orders[1]}, "folded": {Fold: recordtest.Join}} {
		r := newTestHost(t, t.TempDir(), 1, 1)
		key, value := make([]byte, 0, 32), []byte("v")
		stages.Map = func(_ *format.Reader, out record.Sink) (err error) {
			for i := int64(0); i < records && err == nil; i++ {
				err = out.Put(strconv.AppendInt(key, i/2, 10), value)
			}
			return err
		}
		allocations := testing.AllocsPerRun(1, func() {
			m := r.task(mr.Map, 0, 0)
			result, err := r.run(t.Context(), m, stages)
			r.outputs <- []task.MapOutput{{Attempt: m.Attempt, Digest: result.Digest, File: m.OutputFile}}
			if _, reduceErr := r.run(t.Context(), r.task(mr.Reduce, 0, 0), stages); err != nil || reduceErr != nil {
				t.Fatal(err, reduceErr)
			}
		})
		if allocations > records/20 {
			t.Errorf("%s: %.0f allocations for %d records", name, allocations, records)
		}
	}
}

func TestCountersAndProgress(t *testing.T) {
	r := newTestHost(t, t.TempDir(), 1, 1)
	m := r.task(mr.Map, 0, 0)
	mapped, err := r.run(t.Context(), m, Stages{Map: emitting(numbered(10, 3)), Fold: recordtest.Join})
	r.outputs <- []task.MapOutput{{Attempt: m.Attempt, Digest: mapped.Digest, File: m.OutputFile}}
	r.progress = nil
	result, reduceErr := r.run(t.Context(), r.task(mr.Reduce, 0, 0), Stages{})
	if err != nil || reduceErr != nil {
		t.Fatal(err, reduceErr)
	}
	result.Counters.Merge(mapped.Counters, 1)
	for id, want := range map[mr.Builtin]int64{
		mr.MapOutputRecords: 10, mr.MapOutputBytes: 30, mr.CombineInputRecords: 10, mr.CombineOutputRecords: 3,
		mr.SpilledRecords: 3, mr.ReduceInputGroups: 3, mr.ReduceInputRecords: 3, mr.ReduceOutputRecords: 3,
	} {
		if got := result.Counters.Get(id); got != want {
			t.Errorf("counter %d is %d, want %d", id, got, want)
		}
	}
	var phases []mr.Phase
	for i, p := range r.progress {
		phases = append(phases, p.Phase)
		if i > 0 && p.Fraction < r.progress[i-1].Fraction {
			t.Errorf("progress went back: %v", r.progress)
		}
	}
	if !slices.Equal(slices.Compact(phases), []mr.Phase{mr.PhaseShuffle, mr.PhaseSort, mr.PhaseReduce}) ||
		r.progress[len(r.progress)-1].InputBytes != result.Counters.Get(mr.ReduceShuffleBytes) {
		t.Errorf("progress %v", r.progress)
	}
}

func wantCause(t *testing.T, err error, cause mr.Cause) {
	t.Helper()
	if failure, ok := errors.AsType[*mr.Failure](err); !ok || failure.Cause != cause {
		t.Errorf("got %v, want the cause %s", err, cause)
	}
}

func TestFullDiskIsTheCauseEvenIfTheStageHidesIt(t *testing.T) {
	need.Command(t, "test", "-c", "/dev/full")
	r := newTestHost(t, t.TempDir(), 1, 1)
	m := r.task(mr.Map, 0, 0)
	m.OutputFile = "/dev/full"
	_, err := r.run(t.Context(), m, Stages{Map: func(_ *format.Reader, out record.Sink) error {
		_ = numbered(50_000, 50_000).PutAll(out)
		return nil
	}})
	wantCause(t, err, mr.CauseDisk)
}

func TestPartitionOutOfRangeFails(t *testing.T) {
	r := newTestHost(t, t.TempDir(), 1, 2)
	_, err := r.run(t.Context(), r.task(mr.Map, 0, 0), Stages{Map: emitting(numbered(1, 1)), Partition: func([]byte, int) int { return -1 }})
	wantCause(t, err, mr.CauseError)
}

func TestKillEndsAMapThatOnlyEmits(t *testing.T) {
	r := newTestHost(t, t.TempDir(), 1, 1)
	ctx, kill := context.WithCancel(t.Context())
	kill()
	_, err := r.run(ctx, r.task(mr.Map, 0, 0), Stages{Map: func(_ *format.Reader, out record.Sink) (err error) {
		for err == nil {
			err = out.Put(nil, nil)
		}
		return err
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
