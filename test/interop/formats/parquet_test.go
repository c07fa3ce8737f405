//go:build interop

// Package formats_test checks the files that Muster reads and writes against pyarrow and DuckDB.
package formats_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

func TestMain(m *testing.M) { harness.Main(m) }

// python runs Python with pyarrow and DuckDB.
func python(t *testing.T, args ...string) {
	t.Helper()
	need.Command(t, "../../venv", "formats", "requirements.txt")
	out, err := exec.Command("../../../.cache/formats/bin/python", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
}

// readAsPyarrow passes each file of a folder through a job, and compares the rows.
func readAsPyarrow(t *testing.T, folder string, options ...string) {
	u := harness.New(t)
	files, _ := filepath.Glob(folder + "/*.parquet")
	if len(files) == 0 {
		t.Fatalf("%s has no Parquet files", folder)
	}
	check := []string{"same_rows.py"}
	for i, file := range files {
		output := u.Path(fmt.Sprint(i))
		u.Run(append([]string{"streaming", "-input", file, "-output", output, "-mapper", "cat", "-reducer", "NONE"}, options...)...)
		check = append(check, file, output)
	}
	python(t, check...)
}

func TestPublicParquetFiles(t *testing.T) {
	folder, _ := filepath.Abs("../../../../shared/formats/parquet")
	_, err := os.Stat(folder)
	need.That(t, "the files of apache/parquet-testing", err)
	readAsPyarrow(t, folder)
}

func TestParquetOfPyarrowAndDuckDBInManySplits(t *testing.T) {
	folder := t.TempDir()
	python(t, "samples.py", folder, "2500")
	readAsPyarrow(t, folder, "-D", "mapreduce.input.fileinputformat.split.maxsize=100000")
}
