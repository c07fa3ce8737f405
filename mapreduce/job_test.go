package mapreduce_test

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mr "github.com/muster-mr/muster/mapreduce"
)

type (
	stringJob    = mr.Job[string, string]
	stringGroups = iter.Seq[*mr.Group[string, string]]
)

// pairs maps "key value" lines.
func pairs(_ *mr.Task, lines iter.Seq[[]byte], emit func(string, string)) error {
	for line := range lines {
		key, value, _ := strings.Cut(string(line), " ")
		emit(key, value)
	}
	return nil
}

func listGroups(_ *mr.Task, groups stringGroups, emit func(string, string)) error {
	for g := range groups {
		joined := ""
		for value := range g.Values() {
			joined += value
		}
		emit(g.Key, joined)
	}
	return nil
}

func TestJobs(t *testing.T) {
	const input = "b 1\na 2\nB 3\nb 4\nc\n"
	lower := func(dst []byte, key string) []byte { return append(dst, strings.ToLower(key)...) }
	for name, c := range map[string]struct {
		job        stringJob
		properties []string
		want       string
	}{
		"identity":  {want: "B\t3\na\t2\nb\t1\nb\t4\nc\t\n"},
		"map only":  {job: stringJob{Reduces: mr.MapOnly}, want: "b\t1\na\t2\nB\t3\nb\t4\nc\t\n"},
		"combine":   {job: stringJob{Combine: func(a, b string) string { return a + "+" + b }}, want: "B\t3\na\t2\nb\t1+4\nc\t\n"},
		"order":     {job: stringJob{Order: lower, Reduce: listGroups, Reduces: 5}, want: "c\t\na\t2\nb\t134\n"},
		"key field": {properties: []string{"mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator", "mapred.text.key.comparator.options=-r"}, want: "c\t\nb\t1\nb\t4\na\t2\nB\t3\n"},
		"partition": {
			job:  stringJob{Reduces: 2, Reduce: listGroups, Partition: func(key string, n int) int { return int(key[0]+1) % n }},
			want: "a\t2\nc\t\nB\t3\nb\t14\n",
		},
		"total order, descending": {
			job:  stringJob{Reduces: 3, TotalOrder: true, Order: mr.String.Descending, Reduce: listGroups},
			want: "c\t\nb\t14\na\t2\nB\t3\n",
		},
		"total order as an option": {
			job: stringJob{Reduces: 3, Reduce: listGroups}, properties: []string{"mapreduce.job.partitioner.class=TotalOrderPartitioner"},
			want: "B\t3\na\t2\nb\t14\nc\t\n",
		},
		"total order of groups": {
			job: stringJob{
				Reduces: 3, TotalOrder: true, GroupBy: lower, Reduce: listGroups,
				Order: func(dst []byte, key string) []byte {
					return append(mr.String.Descending(dst, strings.ToLower(key)), key...)
				},
			},
			want: "c\t\nB\t314\na\t2\n",
		},
		"groups left unread": {
			job: stringJob{Reduce: func(t *mr.Task, groups stringGroups, _ func(string, string)) error {
				for g := range groups {
					t.Printf("%s", g.Key)
				}
				return nil
			}},
			want: "B\na\nb\nc\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.job.Name, c.job.Map = "test", pairs
			if got, _, err := c.job.Try(input, c.properties...); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	withMap := func(f func(*mr.Task) error) stringJob {
		return stringJob{Name: "j", Map: func(t *mr.Task, _ iter.Seq[[]byte], _ func(string, string)) error { return f(t) }}
	}
	for want, job := range map[string]stringJob{
		"has no Name":                   {Map: pairs},
		"has no Map":                    {Name: "j"},
		"needs a Key codec":             {Name: "j", Map: pairs, Key: mr.Codec[string]{Append: mr.String.Append}},
		"both Partition and TotalOrder": {Name: "j", Map: pairs, TotalOrder: true, Partition: func(string, int) int { return 0 }},
		"the map's own":                 withMap(func(*mr.Task) error { return errors.New("the map's own") }),
		"only reduces and map-only":     withMap(func(t *mr.Task) error { t.Printf("x"); return nil }),
		"more than 1000 counters": withMap(func(t *mr.Task) error {
			for i := range 1001 {
				t.Counter("g", fmt.Sprint(i)).Add(1)
			}
			return nil
		}),
	} {
		if _, _, err := job.Try("a 1\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChainKeepsFilePropertiesToItsEndsAndLeavesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a,b {c}")
	in, out := filepath.Join(t.TempDir(), "in"), filepath.Join(dir, "out")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(in, []byte("header\nx 2\ny 1\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	swap := &stringJob{Name: "swap", Map: func(_ *mr.Task, lines iter.Seq[[]byte], emit func(string, string)) error {
		for line := range lines {
			key, value, _ := strings.Cut(string(line), "\t")
			emit(value, key)
		}
		return nil
	}}
	program := mr.Program{Jobs: mr.Jobs{&stringJob{Name: "pairs", Map: pairs}, swap}}
	_, err := program.Try([]string{in, out}, "muster.input.skip.header.lines=1", "mapred.textoutputformat.separator=,")
	got, _ := mr.ReadParts(out)
	if left, _ := os.ReadDir(dir); err != nil || got != "1,y\n2,x\n" || len(left) != 1 {
		t.Errorf("got %q, %v, and left %v", got, err, left)
	}
}

func TestGroupsCostNoAllocation(t *testing.T) {
	const words = 20_000
	var input bytes.Buffer
	for i := range words {
		fmt.Fprintln(&input, i)
	}
	job := &mr.Job[[]byte, int64]{
		Name: "count",
		Map: func(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
			for line := range lines {
				for word := range mr.Words(line) {
					emit(word, 1)
				}
			}
			return nil
		},
		Reduce: func(_ *mr.Task, groups iter.Seq[*mr.Group[[]byte, int64]], emit func([]byte, int64)) error {
			for g := range groups {
				var total int64
				for n := range g.Values() {
					total += n
				}
				emit(g.Key, total)
			}
			return nil
		},
	}
	allocations := testing.AllocsPerRun(1, func() {
		if _, _, err := job.Try(input.String()); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > words/10 {
		t.Errorf("%.0f allocations for %d words", allocations, words)
	}
}

func TestAppendingToARecordLeavesTheOthersAlone(t *testing.T) {
	const tail = "................"
	byInitial := func(_ *mr.Task, lines iter.Seq[[]byte], emit func(_, _ []byte)) error {
		for line := range lines {
			emit(line[:1], append(line, tail...)[:2])
		}
		return nil
	}
	extend := func(_ *mr.Task, groups iter.Seq[*mr.Group[[]byte, []byte]], emit func(_, _ []byte)) error {
		for g := range groups {
			for key, value := range g.All() {
				emit(append(key, tail...)[:1], append(value, tail...)[:2])
			}
		}
		return nil
	}
	prepend := func(a, b []byte) []byte { return append(append(b, tail...)[:len(b)], a...) }
	for want, job := range map[string]*mr.Job[[]byte, []byte]{
		"a\ta1\na\ta2\nb\tb1\nb\tb2\n": {Name: "reduce", Map: byInitial, Reduce: extend},
		"a\ta2a1\nb\tb2b1\n":           {Name: "combine", Map: byInitial, Combine: prepend},
	} {
		if got, _, err := job.Try("a1\nb1\na2\nb2\n", "mapreduce.job.maps=2"); got != want || err != nil {
			t.Errorf("%s gave %q, %v", job.Name, got, err)
		}
	}
}

func TestPropertiesMayReferToOthers(t *testing.T) {
	job := stringJob{Name: "refer", Map: pairs}
	got, _, err := job.Try("b 1\na 2\n", "n=0", "mapreduce.job.reduces=${n}", "mapred.textoutputformat.separator=<${n}>")
	if got != "b<0>1\na<0>2\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
