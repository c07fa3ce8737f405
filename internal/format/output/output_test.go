package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/parquet"
	"github.com/muster-mr/muster/internal/format/row"
)

type memoryPart struct{ *bytes.Reader }

func (memoryPart) Close() error { return nil }

func partOf(content string) Source { return memoryPart{bytes.NewReader([]byte(content))} }

func propertiesOf(definitions string) conf.Properties {
	p := conf.Properties{}
	for definition := range strings.FieldsSeq(strings.NewReplacer("format=", conf.OutputFormat.Name()+"=", "@", "muster.output.").Replace(definitions)) {
		_ = p.Define(definition)
	}
	return p
}

// runJob gives each task its lines, as Streaming cuts them, and returns the files that the commit would publish.
func runJob(t *testing.T, p conf.Properties, tasks ...[]string) (map[string]string, error) {
	t.Helper()
	if err := Check(p); err != nil {
		return nil, err
	}
	files, reports := map[string]*fakeFile{}, map[string]*Report{}
	var all []*Report
	for i, lines := range tasks {
		var names []string
		w := NewWriter(Task{
			Properties: p, Part: fmt.Sprintf("part-%05d", i), ScratchDir: t.TempDir(), Memory: 2 << 10, Tick: func() error { return nil },
			Create: func(name string) (io.WriteCloser, error) {
				files[name], names = new(fakeFile), append(names, name)
				return files[name], nil
			},
		})
		out := w.Output("")
		for _, line := range lines {
			key, value, _ := strings.Cut(line, "\t")
			_ = out.Put([]byte(key), []byte(value)) // Close must report it.
		}
		if err := w.Close(t.Context()); err != nil {
			return nil, err
		}
		if report := w.Report(); report != nil {
			all = append(all, report)
			for _, name := range names {
				reports[name] = report
			}
		}
	}
	union, err := Unite(p, all)
	if err != nil {
		return nil, err
	}
	published := map[string]string{}
	for name, file := range files {
		published[name] = file.String()
		if reports[name] == nil {
			continue
		}
		// A commit on S3 may meet a part that it has widened before.
		for i := 0; i < 2 && union.Widen(reports[name], name) != nil; i++ {
			var wider strings.Builder
			if err := union.Widen(reports[name], name)(&wider, partOf(published[name])); err != nil {
				return nil, err
			}
			published[name] = wider.String()
		}
		if union.Drops(reports[name], name) {
			delete(published, name)
		}
	}
	return published, nil
}

func TestWhatLinesBecome(t *testing.T) {
	type files = map[string]string
	const first, second = "part-00000.csv", "part-00001.csv"
	for _, c := range []struct {
		// tasks has a | between the tasks, and an LF between their lines.
		properties, tasks string
		want              files
		failure           string
	}{
		{properties: "format=csv", tasks: "a\t1\nb\n\nc\t2\t\t3", want: files{first: "key,value,value2,value3\na,1,,\nb,,,\nc,2,\"\",3\n"}},
		{properties: "format=csv", tasks: "k\t{\"n\":1}\nk\t{\"key\":\"k\",\t\"n\":[1,2]}", want: files{first: "key,n\nk,1\nk,\"[1,2]\"\n"}},
		{properties: "format=csv", tasks: "{\"a\":\t1\n{x\t2", want: files{first: "key,value\n\"{\"\"a\"\":\",1\n{x,2\n"}},
		{properties: "format=csv", tasks: `{"a":null}||{"b":"=1+1","a":"-5"}`, want: files{first: "a,b\n\"\",\n", "part-00002.csv": "a,b\n-5,\"=1+1\"\n"}},
		{properties: "format=csv @csv.spreadsheet=true", tasks: `{"=a":"@x","b":-1}`, want: files{first: "\"'=a\",b\n\"'@x\",-1\n"}},
		{properties: "format=csv @columns=a,b", tasks: "|", want: files{first: "a,b\n"}},
		{properties: "format=csv @columns=a,b", tasks: `|{"b":1}`, want: files{second: "a,b\n,1\n"}},
		{properties: "format=jsonl", tasks: "a\t1\n{\"x\": NaN}\n{\"y\":1e400}|", want: files{
			"part-00000.jsonl": `{"key":"a","value":"1"}` + "\n" + `{"x":"NaN"}` + "\n" + `{"y":1e400}` + "\n"}},
		{properties: "format=jsonl @columns=word,n:int,on:date", tasks: "007\t007\t2024-02-29\nb\tNA", want: files{
			"part-00000.jsonl": `{"word":"007","n":7,"on":"2024-02-29"}` + "\n" + `{"word":"b","n":null,"on":null}` + "\n"}},
		{properties: "@partition.by=key", tasks: "..\t1\na/b\t2\n\t3\nNULL\t4\n..\t5", want: files{
			"key=../part-00000": "..\t1\n..\t5\n", "key=a%2Fb/part-00000": "a/b\t2\n", "key=" + row.NullPartition + "/part-00000": "\t3\n", "key=%4EULL/part-00000": "NULL\t4\n"}},
		{properties: "format=MultipleTextOutputFormat", tasks: "a\tx\ty\n_rejected\t1\n..\t2\n\tmain\nbare", want: files{
			"a/part-00000": "x\ty\n", "%5Frejected/part-00000": "1\n", "%2E./part-00000": "2\n", "part-00000": "main\nbare\n"}},
		{properties: "@named=true", tasks: "part-00000\tx\nmain", want: files{"%70art-00000/part-00000": "x\n", "part-00000": "main\n"}},
		{properties: "format=csv @named=true @partition.by=d", tasks: "a=\t{\"d\":1,\"x\":1}\nb\t{\"y\":2}|a=\t{\"d\":1,\"z\":3}", want: files{
			"a%3D/d=1/" + first: "x,z\n1,\n", "a%3D/d=1/" + second: "x,z\n,3\n", "b/d=" + row.NullPartition + "/" + first: "y\n2\n"}},

		{properties: "format=csv", tasks: `{'a': 1}`, failure: "not valid JSON"},
		{properties: "format=jsonl", tasks: "k\t" + `{"a":1`, failure: "is no row"},
		{properties: "format=csv", tasks: "k\t" + `{"key":"other"}`, failure: "two values"},
		{properties: "format=csv @columns=a", tasks: "1\t2", failure: "has 2 fields"},
		{properties: "format=parquet @columns=a", tasks: `{"b":1}`, failure: `column "b"`},
		{properties: "format=csv @columns=a:int", tasks: `{"a":1.5}`, failure: "whole"},
		{properties: "format=csv @columns=a:long", failure: "no known type"},
		{properties: "format=csv @partition.by=day", tasks: `{"date":1}`, failure: "no row has that column"},
		{properties: "format=csv @partition.by=key", tasks: "a", failure: "no column for the files"},
		{properties: "format=csv @partition.by=key", tasks: strings.Repeat("/", 90) + "\t1", failure: "too long"},
		{properties: "@partition.by=_id", failure: "readers skip"},
	} {
		var tasks [][]string
		for lines := range strings.SplitSeq(c.tasks, "|") {
			tasks = append(tasks, strings.Split(lines, "\n"))
		}
		got, err := runJob(t, propertiesOf(c.properties), tasks...)
		if diff := cmp.Diff(c.want, got); diff != "" || (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s %q: got error %v, want %q\n%s", c.properties, c.tasks, err, c.failure, diff)
		}
	}
}

// readPart returns a part's columns, with their kinds in Parquet, and its rows as text.
func readPart(t *testing.T, format, content string) (columns []row.Column, rows [][]string) {
	t.Helper()
	if format == conf.CSVOutput {
		rows, err := csv.NewReader(strings.NewReader(content)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range rows[0] {
			columns = append(columns, row.Column{Name: name})
		}
		return columns, rows[1:]
	}
	in, err := parquet.Open(strings.NewReader(content), int64(len(content)), parquet.Options{})
	for err == nil {
		var values []row.Value
		if values, err = in.Next(); err == nil {
			var texts []string
			for _, v := range values {
				texts = append(texts, string(v.AppendText(nil)))
			}
			rows = append(rows, texts)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return in.Columns(), rows
}

func TestTheWidestKindHoldsEveryValue(t *testing.T) {
	for values, want := range map[string]row.Kind{
		"null 1": row.Int, "1 2.5 null": row.Float, "0.10000000000000001 1e-7 0.0e5": row.Float, "null": row.String, "true": row.Bool, "[1] {}": row.Nested,
		"9007199254740993 1": row.Int, "9007199254740993 0.5": row.String, "0.12345678901234567890123": row.String, "18446744073709551615": row.String,
		"1e400": row.String, "1e-400": row.String, `1 "a"`: row.String, "true 1": row.String, `"\udc80" 1`: row.Bytes,
	} {
		var tasks [][]string
		for value := range strings.FieldsSeq(values) {
			tasks = append(tasks, []string{`{"v":` + value + "}"})
		}
		files, err := runJob(t, propertiesOf("format=parquet"), tasks...)
		if err != nil || len(files) != len(tasks) {
			t.Fatalf("%s: %d files, %v", values, len(files), err)
		}
		for _, content := range files {
			if columns, _ := readPart(t, conf.ParquetOutput, content); columns[0].Kind != want {
				t.Errorf("%s: a part has the kind %d, want %d", values, columns[0].Kind, want)
			}
		}
	}
}

func TestTimesKeepTheirNanoseconds(t *testing.T) {
	const micros, nanos, zero = "2024-05-06T07:08:09.000001Z", "2024-05-06T07:08:09.123456789Z", "0001-01-01T00:00:00Z"
	p := propertiesOf("format=parquet @columns=at:time")
	for _, c := range []struct {
		first, second string
		want          row.Column
	}{
		{micros, zero, row.Column{Name: "at", Kind: row.Time}},
		{micros, nanos, row.Column{Name: "at", Kind: row.Time, InNanos: true}},
		{zero, nanos, row.Column{Name: "at", Kind: row.String}},
	} {
		undeclared := column{Name: "at"}
		for _, at := range []string{c.first, c.second} {
			undeclared.Seen |= kindsOf(&row.Value{Kind: row.Time, Text: []byte(at)}, row.Time)
		}
		if got := undeclared.stored(); got != c.want {
			t.Errorf("%v: an undeclared column is %v", c, got)
		}
		files, err := runJob(t, p, []string{c.first}, []string{c.second})
		if c.want.Kind != row.Time {
			if err == nil || !strings.Contains(err.Error(), "1677 to 2262") {
				t.Errorf("%v: a declared column gave %v", c, err)
			}
			continue
		}
		var joined strings.Builder
		if err := errors.Join(err, Join(p, &joined, []Source{partOf(files["part-00000.parquet"]), partOf(files["part-00001.parquet"])})); err != nil {
			t.Fatal(err)
		}
		if columns, rows := readPart(t, conf.ParquetOutput, joined.String()); columns[0] != c.want || !cmp.Equal(rows, [][]string{{c.first}, {c.second}}) {
			t.Errorf("%v: got %v %q", c, columns, rows)
		}
	}
}

func TestRandomRowsComeBackAsOneTable(t *testing.T) {
	values := []any{nil, 1, -7, 2.5, int64(1<<53 + 1), true, "", "a,\"b\"\nc", " é;", "=x", strings.Repeat("long", 700)}
	folders := []string{"a", "..", "a/b", "%41", "_x", "null", row.NullPartition, "\x00\n"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		format := []string{conf.CSVOutput, conf.ParquetOutput}[seed%2]
		tasks, want := make([][]string, 3), map[string][]map[string]string{}
		for i := range tasks {
			kinds := 1 + random.IntN(len(values))
			for n := range random.IntN(3) * 30 {
				folder := folders[random.IntN(len(folders))]
				object, texts := map[string]any{"p": folder, "n": n}, map[string]string{"n": fmt.Sprint(n)}
				for range random.IntN(3) {
					name := []string{"a", "B,", "b", "c\n"}[i+random.IntN(2)]
					object[name] = values[random.IntN(kinds)]
					if texts[name] = fmt.Sprint(object[name]); object[name] == nil || object[name] == "" {
						delete(texts, name)
					}
				}
				line, _ := json.Marshal(object)
				tasks[i], want[folder] = append(tasks[i], string(line)), append(want[folder], texts)
			}
		}
		files, err := runJob(t, propertiesOf("@partition.by=p format="+format), tasks...)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		got := map[string][]map[string]string{}
		var shared []row.Column
		for _, name := range slices.Sorted(maps.Keys(files)) {
			columns, rows := readPart(t, format, files[name])
			if shared != nil && !slices.Equal(columns, shared) {
				t.Fatalf("seed %d: %s has the columns %v, and another part %v", seed, name, columns, shared)
			}
			shared = columns
			folder, _ := url.PathUnescape(strings.TrimPrefix(path.Dir(name), "p="))
			for _, fields := range rows {
				texts := map[string]string{}
				for i, field := range fields {
					if field != "" {
						texts[columns[i].Name] = strings.TrimSuffix(field, ".0")
					}
				}
				got[folder] = append(got[folder], texts)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestJoinGivesOneFile(t *testing.T) {
	for _, format := range []string{conf.CSVOutput, conf.ParquetOutput} {
		p := propertiesOf("format=" + format)
		files, err := runJob(t, p, []string{`{"a\n":"1\n"}`}, nil, []string{`{"b":2}`})
		var joined strings.Builder
		if err == nil {
			err = Join(p, &joined, []Source{partOf(files["part-00000."+format]), partOf(files["part-00002."+format])})
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, rows := readPart(t, format, joined.String()); !cmp.Equal(rows, [][]string{{"1\n", ""}, {"", "2"}}) {
			t.Errorf("%s: got %q", format, rows)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("k\t{\"a\":\"x\\n\"}", "{\"b\":1.5,\"key\":\"../\"}")
	f.Fuzz(func(t *testing.T, first, second string) {
		files, err := runJob(t, propertiesOf("format=csv @partition.by=key"), []string{first}, []string{second})
		if err != nil {
			return
		}
		for name, content := range files {
			if _, rows := readPart(t, conf.CSVOutput, content); len(rows) != 1 || strings.Count(name, "/") != 1 || !strings.HasPrefix(name, "key=") {
				t.Fatalf("%q holds %q", name, content)
			}
		}
	})
}
