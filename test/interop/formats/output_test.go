//go:build interop

package formats_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

func jsonLines(rows ...map[string]any) string {
	var text strings.Builder
	for _, r := range rows {
		_ = json.NewEncoder(&text).Encode(r)
	}
	return text.String()
}

func TestOutputIsOneTable(t *testing.T) {
	places := []any{"a/b", "..", "_x", ".y", "é 100%", "a=b:c", "null", "NULL", "line\nbreak", nil}
	texts := []string{"plain", "a,b;c", `say "x"`, "two\r\nlines", " padded ", "=1+1", "\ufeffé"}
	var rows []map[string]any
	for i := range 70 {
		rows = append(rows, map[string]any{"id": i, "place": places[i%len(places)], "text": texts[i%len(texts)], "price": float64(i) + 0.25, "sold": i%2 == 0})
	}
	const codec = "mapreduce.output.fileoutputformat.compress"
	for _, format := range []string{"csv", "jsonl", "parquet"} {
		for name, options := range map[string][]string{
			"with empty parts": {"-numReduceTasks", "5", "-mapper", `sed s/^/k\\t/`, "-reducer", "cut -f2"},
			"partitioned":      {"-numReduceTasks", "2", "-mapper", "cat", "--partition-by", "place", "-D", codec + "=true"},
			"with a codec":     {"-numReduceTasks", "2", "-mapper", "cat", "-D", codec + ".codec=" + map[bool]string{true: "zstd", false: "gzip"}[format == "parquet"]},
		} {
			t.Run(format+" "+name, func(t *testing.T) {
				u := harness.New(t)
				u.Write("in.jsonl", jsonLines(rows...))
				u.Run(append([]string{"streaming", "-input", "in.jsonl", "-output", "out", "-outputformat", format}, options...)...)
				python(t, "one_table.py", format, u.Path("out"), u.Path("in.jsonl"))
			})
		}
	}
}

func TestPartsOfParquetAreWidened(t *testing.T) {
	u := harness.New(t)
	u.Write("in/a", jsonLines(map[string]any{"id": 1, "n": nil}, map[string]any{"id": 2, "n": 3, "late": nil}))
	u.Write("in/b", jsonLines(map[string]any{"id": 3, "n": 0.5, "late": true, "big": 1<<53 + 1}))
	u.Write("in/c", "")
	u.Write("rows", u.Read("in/*"))
	u.Run("streaming", "-input", "in", "-output", "out", "-outputformat", "parquet", "-mapper", "cat", "-reducer", "NONE")
	python(t, "one_table.py", "parquet", u.Path("out"), u.Path("rows"))
}

func TestCSVReadsBackEqual(t *testing.T) {
	u := harness.New(t)
	var rows []map[string]any
	for _, text := range []string{"a;b;c;d", "a\tb", `"`, "x\ny", "x\r", " ", "", "=A1", "#x", "007", "sep=;", "Total"} {
		rows = append(rows, map[string]any{"a": text, "b;c": text}, map[string]any{"a": "", "b;c": "1,5"})
	}
	u.Write("in", jsonLines(rows...))
	u.Run("streaming", "-input", "in", "-output", "out", "-outputformat", "csv", "-mapper", "cat", "-reducer", "NONE")
	got := u.Run("streaming", "-input", "out", "-inputformat", "csv", "-output", "-", "-outputformat", "jsonl", "-mapper", "cat", "-reducer", "NONE").Stdout
	if want := u.Read("in"); got != want {
		t.Errorf("read back\n%s\nwant\n%s", got, want)
	}
}

func TestTenThousandPartitionsNeedFewFiles(t *testing.T) {
	u := harness.New(t)
	const partitions = 10_000
	var in strings.Builder
	for i := range 5 * partitions {
		fmt.Fprintf(&in, `{"id":%d,"p":%d}`+"\n", i, i*7919%partitions)
	}
	u.Write("in", in.String())
	job := u.Command("streaming", "-input", "in", "-output", "out", "-outputformat", "parquet", "--partition-by", "p", "-mapper", "cat", "-D", "io.sort.mb=1")
	limited := exec.Command("sh", slices.Concat([]string{"-c", `ulimit -n 128 && exec "$@"`, "sh", job.Path}, job.Args[1:])...)
	limited.Dir, limited.Env = job.Dir, job.Env
	if log, err := limited.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	if parts, _ := filepath.Glob(u.Path("out") + "/*/part-*"); len(parts) != partitions {
		t.Errorf("there are %d parts", len(parts))
	}
	python(t, "one_table.py", "parquet", u.Path("out"), u.Path("in"))
}
