package examples_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/examples/grep"
	"github.com/muster-mr/muster/examples/groupby"
	"github.com/muster-mr/muster/examples/join"
	"github.com/muster-mr/muster/examples/sleep"
	"github.com/muster-mr/muster/examples/sort"
	"github.com/muster-mr/muster/examples/tera"
	"github.com/muster-mr/muster/examples/wordcount"
	"github.com/muster-mr/muster/mapreduce"
)

// enter makes a folder with these files the working one.
func enter(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// run runs a program, one of whose arguments is "out", and returns what it wrote there.
func run(t *testing.T, p mapreduce.Program, args string, properties ...string) string {
	t.Helper()
	_, err := p.Try(strings.Fields(args), properties...)
	output, readErr := mapreduce.ReadParts("out")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return output
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.300q, want %.300q", got, want)
	}
}

func TestWordcount(t *testing.T) {
	enter(t, map[string]string{"a": "\ufeffb  a\tb\r\n\n é\fb", "b": "a\n"})
	want(t, run(t, wordcount.Program, "a b out"), "a\t2\nb\t3\né\t1\n")
}

func TestGrep(t *testing.T) {
	enter(t, map[string]string{"in": "id=7 id=12\nnone\nid=12 id=3\n"})
	want(t, run(t, grep.Program, `in out id=(\d+) 1`), "2\t12\n1\t3\n1\t7\n")
}

func TestGroupby(t *testing.T) {
	const table = "key,count\nbig,9223372036854775807\ncents,12.50\ntenths,0.1\n\"a\t1\t1\nb\",7\nbig,9223372036854775807\n" +
		"cents,1\nnone,\ntenths,0.2\n,5\ntenths,\n"
	for _, maps := range []string{"1", "5"} {
		enter(t, map[string]string{"in.csv": table})
		want(t, run(t, groupby.Program, "in.csv out key count", "mapreduce.job.maps="+maps),
			"\t1\t5\n\"a\\t1\\t1\\nb\"\t1\t7\nbig\t2\t18446744073709551614\ncents\t2\t13.50\nnone\t1\t0\ntenths\t3\t0.3\n")
	}
	enter(t, map[string]string{"in.jsonl": `{"count":2}` + "\n" + `{"count":2}` + "\n{}\n"})
	want(t, run(t, groupby.Program, "in.jsonl out count count", "mapreduce.outputformat.class=csv"), "count,rows,sum_count\n\"\",1,0\n2,2,4\n")
}

func TestGroupbyToParquetAndBack(t *testing.T) {
	for amount, sum := range map[string]string{"3": "6", "1.25": "2.500000000000000000", "1e-30": "0.000000000000000000000000000002"} {
		enter(t, map[string]string{"in.csv": "k,v\na," + amount + "\na," + amount + "\n"})
		if _, err := groupby.Program.Try(strings.Fields("in.csv sums k v"), "mapreduce.outputformat.class=parquet"); err != nil {
			t.Fatal(err)
		}
		want(t, run(t, groupby.Program, "sums out count sum_v"), "2\t1\t"+sum+"\n")
	}
}

func TestJoin(t *testing.T) {
	enter(t, map[string]string{"z-left": "1\tred\n2\tblue\n1\tpink\n4\tunused\n", "a-right": "2\tx\n1\ty\tz\n3\tunmatched\n"})
	want(t, run(t, join.Program, "z-left a-right out"), "1\tred\ty\tz\n1\tpink\ty\tz\n2\tblue\tx\n")
}

func TestSortSpreadsAnyOrderEvenly(t *testing.T) {
	sorted := []string{"\n", "\n", "\tkept\t \n"}
	for i := range 6000 {
		sorted = append(sorted, fmt.Sprintf("https://example.com/a/long/shared/start/%05d\n", i/2))
	}
	slices.SortFunc(sorted, func(a, b string) int { return strings.Compare(a[:len(a)-1], b[:len(b)-1]) })
	reversed, shuffled := slices.Clone(sorted), slices.Clone(sorted)
	slices.Reverse(reversed)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	var zipped strings.Builder
	zipper := gzip.NewWriter(&zipped)
	if _, err := zipper.Write([]byte(strings.Join(shuffled, ""))); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"sorted": strings.Join(sorted, ""), "reversed": strings.Join(reversed, ""), "shuffled.gz": zipped.String()} {
		t.Run(name, func(t *testing.T) {
			enter(t, map[string]string{name: content})
			want(t, run(t, sort.Program, name+" out", "mapred.reduce.tasks=4", "mapred.map.tasks=3"), strings.Join(sorted, ""))
			for part := range 4 {
				content, _ := os.ReadFile(fmt.Sprintf("out/part-%05d", part))
				if n := strings.Count(string(content), "\n"); n < 1200 || n > 1800 {
					t.Errorf("part %d has %d lines of %d", part, n, len(sorted))
				}
			}
		})
	}
}

func TestTera(t *testing.T) {
	enter(t, nil)
	made, err := tera.Gen.Try([]string{"3000", "rows"}, "mapred.map.tasks=4")
	if rows, _ := mapreduce.ReadParts("rows"); err != nil || len(rows) != 300_000 {
		t.Fatalf("%d bytes, %v", len(rows), err)
	}
	if _, err := tera.Sort.Try([]string{"rows", "sorted"}, "mapred.reduce.tasks=3"); err != nil {
		t.Fatal(err)
	}
	want(t, run(t, tera.Validate, "sorted out", "mapred.map.tasks=7"), fmt.Sprintf("checksum\t%d\n", made.Get("Tera", "Checksum")))

	// Each part is now in order, but not the parts among each other.
	if err := os.Rename("sorted/part-00000", "sorted/part-00009"); err != nil {
		t.Fatal(err)
	}
	for _, input := range []string{"rows", "sorted"} {
		_, err := tera.Validate.Try([]string{input, input + "-report"})
		if report, _ := mapreduce.ReadParts(input + "-report"); err == nil || !strings.HasPrefix(report, "error\t") {
			t.Errorf("%s: %v, with the report %q", input, err, report)
		}
	}
}

func TestSleepNeedsNoFiles(t *testing.T) {
	enter(t, nil)
	_, err := sleep.Program.Try(strings.Fields("-m 3 -r 2 -mt 1 -rt 0"))
	if files, _ := os.ReadDir("."); err != nil || len(files) > 0 {
		t.Errorf("%v, and wrote %v", err, files)
	}
}

func TestEmptyOutputArgumentIsRefused(t *testing.T) {
	enter(t, map[string]string{"in": "x\n"})
	if _, err := wordcount.Program.Try([]string{"in", ""}); err == nil || !strings.Contains(err.Error(), "empty argument") {
		t.Errorf("got %v", err)
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	enter(t, map[string]string{"in": "x\n"})
	for _, c := range []struct {
		program    mapreduce.Program
		args, want string
	}{
		{wordcount.Program, "in", "usage: INPUT... OUTPUT"},
		{wordcount.Program, "-r 2 in out", "-r is not an option"},
		{grep.Program, "in out (", "missing closing )"},
		{grep.Program, "in out x 1", "from 0 to 0"},
		{grep.Program, "in in x", "already exists"},
		{join.Program, "in in out", "in both tables"},
		{sleep.Program, "-m -1", "use a whole number"},
		{tera.Gen, "many out", "whole number"},
	} {
		if _, err := c.program.Try(strings.Fields(c.args)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.args, err, c.want)
		}
	}
}
