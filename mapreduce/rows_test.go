package mapreduce_test

import (
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	mr "github.com/muster-mr/muster/mapreduce"
	"github.com/muster-mr/muster/mapreduce/decimal"
)

// mapOnly returns a job that runs f as its map.
func mapOnly(name string, f func(*mr.Task)) *stringJob {
	return &stringJob{Name: name, Reduces: mr.MapOnly, Map: func(t *mr.Task, _ iter.Seq[[]byte], _ func(string, string)) error {
		f(t)
		return nil
	}}
}

// copying returns a job that keeps all its rows, and only then writes them.
func copying[T any](name string, columns ...string) *stringJob {
	return mapOnly(name, func(t *mr.Task) {
		var kept []T
		for r := range mr.Rows[T](t, columns...) {
			kept = append(kept, r)
		}
		write := mr.Output[T](t, columns...)
		for _, r := range kept {
			write(r)
		}
	})
}

// tryFile runs jobs over one file, and returns the output's folder.
func tryFile(t *testing.T, name, content string, jobs mr.Jobs, properties ...string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	in, out := filepath.Join(dir, name), filepath.Join(dir, "out")
	if err := errors.Join(os.MkdirAll(filepath.Dir(in), 0o700), os.WriteFile(in, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := mr.Program{Jobs: jobs}.Try([]string{in, out}, properties...)
	return out, err
}

func wantParts(t *testing.T, dir string, err error, want string) {
	t.Helper()
	if got, _ := mr.ReadParts(dir); got != want || err != nil {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

const (
	asJSON = "mapreduce.outputformat.class=jsonl"
	asCSV  = "mapreduce.outputformat.class=csv"
)

type order struct {
	User  string
	Price decimal.Number `muster:"unit price"`
	Paid  *time.Time
	ID    uint64
	Count int8 `muster:",nullzero"`
	Gift  bool `muster:",optional"`
	Host  netip.Addr
	Day   string
	Spare int `muster:"-"`
	Lines []struct {
		Item   string
		Weight *float32
	}
	Votes map[int][2]bool
}

func TestRowsAreTheSameInEveryFormat(t *testing.T) {
	const want = `{"User":"ann","unit price":12.50,"Paid":"2024-05-06T07:08:09+02:00","ID":18446744073709551615,"Count":-3,"Gift":false,` +
		`"Host":"::1","Day":"mon","Lines":[{"Item":"a","Weight":0.1},{"Item":"b","Weight":null}],"Votes":{"7":[true,false]}}` + "\n" +
		`{"User":"","unit price":1,"Paid":null,"ID":0,"Count":0,"Gift":false,"Host":"10.0.0.1","Day":"mon","Lines":[],"Votes":{}}` + "\n"
	const table = "id,votes,user,Unit Price,paid,count,host,unused,lines\n" +
		`18446744073709551615,"{""7"":[true,false]}",ann,12.50,2024-05-06 07:08:09+02:00,-3,::1,x,"[{""item"":""a"",""weight"":0.1},{""item"":""b""}]"` +
		"\n0,,,1,,,10.0.0.1,,\n"
	first, second := copying[order]("first"), copying[order]("second")
	out, err := tryFile(t, "day=mon/in.csv", table, mr.Jobs{first}, asJSON)
	wantParts(t, out, err, want)
	out, err = tryFile(t, "in.jsonl", want, mr.Jobs{first, second}, asJSON)
	wantParts(t, out, err, want)
	for _, format := range []string{"csv", "parquet"} {
		stored, err := tryFile(t, "in", want, mr.Jobs{first}, "mapreduce.outputformat.class="+format)
		content, _ := mr.ReadParts(stored)
		out, readErr := tryFile(t, "in."+format, content, mr.Jobs{first}, asJSON)
		expected := want
		if format == "parquet" { // It stores instants, and decimals of one scale.
			expected = strings.NewReplacer("07:08:09+02:00", "05:08:09Z", `price":1,`, `price":1.000000000000000000,`, "12.50", "12.500000000000000000").Replace(want)
		}
		wantParts(t, out, errors.Join(err, readErr), expected)
	}
}

func TestColumnsNamedAtRunTime(t *testing.T) {
	const table = "a,b,c\n1,2,3\n4,5,6\n"
	for want, job := range map[string]*stringJob{
		"c,a\n3,1\n6,4\n": copying[[]int]("j", "c", "a"),
		"b\n2\n5\n":       copying[string]("j", "b"),
		"A,c\n1,3\n4,6\n": copying[struct{ A, X int }]("j", "", "c"),
	} {
		out, err := tryFile(t, "in.csv", table, mr.Jobs{job}, asCSV)
		wantParts(t, out, err, want)
	}
}

func TestAValueThatDoesNotFitIsNamed(t *testing.T) {
	for _, c := range []struct {
		job         *stringJob
		value, want string
	}{
		{copying[int]("j", "v"), `"x"`, `"x" is not a number`},
		{copying[int]("j", "v"), `1.5`, `"1.5" is not a whole number`},
		{copying[int]("j", "v"), `"NA"`, `"NA" stands for no value`},
		{copying[string]("j", "v"), `null`, "it has no value"},
		{copying[int8]("j", "v"), `128`, `"128" does not fit in int8`},
		{copying[uint64]("j", "v"), `-1`, `"-1" does not fit in uint64`},
		{copying[uint32]("j", "v"), `18446744073709551615`, `"18446744073709551615" does not fit in uint32`},
		{copying[float32]("j", "v"), `1e-60`, `"1e-60" does not fit in float32`},
		{copying[decimal.Number]("j", "v"), `1e2000`, `"1e2000" has more than 1000 digits`},
		{copying[netip.Addr]("j", "v"), `"far"`, `"far" is not a netip.Addr`},
		{copying[[2]int]("j", "v"), `[1]`, "a list of 1 does not fit"},
		{copying[struct{ V []int }]("j", "v"), `{}`, `"{}" does not fit in []int`},
		{copying[struct{ V []struct{ N int } }]("j", "v"), `[{"n":1},{}]`, `element 1: member "N": it has no value`},
	} {
		_, err := tryFile(t, "in.jsonl", `{"v":`+c.value+"}\n", mr.Jobs{c.job})
		if err == nil || !strings.Contains(err.Error(), `column "v": `+c.want) || !strings.Contains(err.Error(), "in.jsonl") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestBadRowsMayBeSetAside(t *testing.T) {
	job := mapOnly("j", func(t *mr.Task) {
		write := mr.Output[int](t, "n")
		for n := range mr.Rows[int](t, "n") {
			if n < 0 {
				t.Reject(errors.New("it is negative"))
				continue
			}
			write(n)
		}
	})
	const table = "n\n1\nx\n-2\n3\n"
	out, err := tryFile(t, "in.csv", table, mr.Jobs{job}, "muster.input.skip.bad=2")
	wantParts(t, out, err, "1\n3\n")
	_, err = tryFile(t, "in.csv", table, mr.Jobs{job}, "muster.input.skip.bad=1")
	if err == nil || !strings.Contains(err.Error(), "line 4") || !strings.Contains(err.Error(), "it is negative") {
		t.Errorf("got %v", err)
	}
}

func TestAChainMayPassOnNoRows(t *testing.T) {
	out, err := tryFile(t, "in.csv", "n\n", mr.Jobs{copying[int]("first", "n"), copying[int]("second", "n")})
	wantParts(t, out, err, "")
}

func TestATableWithoutRowsKeepsItsColumns(t *testing.T) {
	const csv = "mapreduce.job.outputformat.class=csv"
	out, err := tryFile(t, "in.csv", "n\n", mr.Jobs{copying[int]("copy", "n")}, csv)
	wantParts(t, out, err, "n\n")
	out, err = tryFile(t, "in.csv", "n\n", mr.Jobs{mapOnly("emit", func(*mr.Task) {})}, csv)
	wantParts(t, out, err, "key,value\n")
	out, err = tryFile(t, "in.csv", "n\n", mr.Jobs{mapOnly("named", func(t *mr.Task) { mr.NamedOutput[int](t, "side", "n")(1) })}, csv)
	if parts, _ := filepath.Glob(filepath.Join(out, "part-*")); err != nil || len(parts) > 0 {
		t.Errorf("a job with only a named output wrote %q (%v)", parts, err)
	}
}

func TestWholeFiles(t *testing.T) {
	const content = "\x00\xff\r\nb\n"
	for _, format := range []string{"whole", "path"} {
		job := &stringJob{Name: "j", Map: func(t *mr.Task, files iter.Seq[[]byte], emit func(string, string)) (err error) {
			for file := range files {
				if format == "path" {
					file, err = os.ReadFile(string(file))
				}
				emit(filepath.Base(t.InputFile()), fmt.Sprintf("%q", file))
			}
			return err
		}}
		out, err := tryFile(t, "in.gz", content, mr.Jobs{job}, "mapreduce.job.inputformat.class="+format)
		wantParts(t, out, err, fmt.Sprintf("in.gz\t%q\n", content))
	}
}

func TestMistakesWithRowsAreNamed(t *testing.T) {
	type pair struct{ A, B int }
	for want, jobs := range map[string]mr.Jobs{
		`no column "z"`:             {copying[int]("j", "z")},
		"2 columns, but 1 names":    {copying[pair]("j", "a")},
		"does not name its columns": {copying[[]int]("j")},
		"must call it once":         {mapOnly("j", func(t *mr.Task) { mr.Rows[pair](t); mr.Rows[pair](t) })},
		"1 values for 2 columns":    {mapOnly("j", func(t *mr.Task) { mr.Output[[]int](t, "a", "b")([]int{1}) })},
		`"side" would be lost`:      {mapOnly("j", func(t *mr.Task) { mr.NamedOutput[pair](t, "side") }), copying[pair]("k")},
	} {
		if _, err := tryFile(t, "in.csv", "a,b\n1,2\n", jobs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEmitGivesColumns(t *testing.T) {
	type counts struct{ Name, N string }
	const input = "b 1\n"
	words := &mr.Job[[]byte, int64]{Name: "j", Map: func(_ *mr.Task, _ iter.Seq[[]byte], emit func([]byte, int64)) error {
		emit([]byte("a\tb"), 2)
		return nil
	}}
	structs := &mr.Job[counts, struct{ N float64 }]{Name: "j", Map: func(_ *mr.Task, _ iter.Seq[[]byte], emit func(counts, struct{ N float64 })) error {
		emit(counts{"a", "b"}, struct{ N float64 }{2})
		return nil
	}}
	quoted := &stringJob{Name: "j", Map: pairs, Value: mr.Codec[string]{Text: func(dst []byte, v string) []byte { return fmt.Appendf(dst, "<%s>", v) }}}
	for want, job := range map[string]mr.AnyJob{
		`{"key":"a\tb","value":2}`: words, `{"Name":"a","key_N":"b","value_N":2.0}`: structs, `{"key":"b","value":"<1>"}`: quoted,
	} {
		out, err := tryFile(t, "in", input, mr.Jobs{job}, asJSON)
		wantParts(t, out, err, want+"\n")
	}
}

func TestRowsInTotalOrderWithNamedOutputs(t *testing.T) {
	type item struct {
		Size int
		Name string
	}
	job := &mr.Job[item, mr.Nothing]{
		Name: "j", TotalOrder: true, Reduces: 3,
		Map: func(t *mr.Task, _ iter.Seq[[]byte], emit func(item, mr.Nothing)) error {
			zeros := mr.NamedOutput[item](t, "zeros")
			for r := range mr.Rows[item](t) {
				emit(r, mr.Nothing{})
				if r.Size == 0 {
					zeros(r)
				}
			}
			return nil
		},
	}
	const rows = 3000
	table, want := []byte("name,size\n"), []byte(nil)
	for i := range rows {
		table, want = fmt.Appendf(table, "n%d,%d\n", i*7%rows, i*7%rows-5), fmt.Appendf(want, "%d\tn%d\n", i-5, i)
	}
	out, err := tryFile(t, "in.csv", string(table), mr.Jobs{job})
	wantParts(t, out, err, string(want))
	wantParts(t, filepath.Join(out, "zeros"), nil, "0\tn5\n")
	if part, _ := os.ReadFile(filepath.Join(out, "part-00001")); len(part) < len(want)/4 || len(part) > len(want)/2 {
		t.Errorf("the middle part has %d bytes of %d", len(part), len(want))
	}
}
