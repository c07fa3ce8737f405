package format_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/format/parquet"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// readInPieces stores a file, and returns the records of its pieces of 100 bytes as lines, or the error.
func readInPieces(t *testing.T, path string, file []byte, p conf.Properties) string {
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(path)
	var split job.Split
	for start, size := int64(0), info.Size(); start < size; start += 100 {
		split.Pieces = append(split.Pieces, job.Piece{
			URL: job.Path("file:" + path), Start: start, Length: min(100, size-start), Size: size, Modified: info.ModTime().UnixNano(),
		})
	}
	var lines strings.Builder
	r := format.Open(t.Context(), storage.ForJob(nil), split, p, format.ReadOptions{})
	for record, ok := r.Next(); ok; record, ok = r.Next() {
		fmt.Fprintf(&lines, "%s\n", record)
	}
	if r.Close(); r.Err() != nil {
		return r.Err().Error()
	}
	return lines.String()
}

func gzipped(file []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(file)
	w.Close()
	return out.Bytes()
}

func TestBinaryFilesAreRecognisedAndEachRecordReadOnce(t *testing.T) {
	var table bytes.Buffer
	var rows string
	w := parquet.NewWriter(&table, []row.Column{{Name: "n", Kind: row.Int}}, parquet.Snappy)
	for n := range int64(9) {
		if w.Write([]row.Value{{Kind: row.Int, Bits: n}}) != nil || w.Flush() != nil {
			t.Fatal(w.Close())
		}
		rows += fmt.Sprintf("{\"n\":%d}\n", n)
	}
	w.Close()
	words, _ := os.ReadFile("sequence/testdata/words.block.snappy.seq")
	pairs, _ := os.ReadFile("sequence/testdata/words.txt")
	folder := t.TempDir()
	for _, c := range []struct {
		name, format string
		file         []byte
		want         string
	}{
		{"a", "", table.Bytes(), rows},
		{"a", "", gzipped(table.Bytes()), rows},
		{"a", "", gzipped(words), string(pairs)},
		{"index", "", words, string(pairs)},
		{"data", conf.SequenceTextInput, words, string(pairs)},
		{"index", "", words, ""}, // It is now part of a MapFile.
		{"a", "", table.Bytes()[:200], "cannot read*has no footer"},
		{"a.parquet", "", []byte("<html>Not found</html>"), "cannot read*is not Parquet"},
		{"a", "", append([]byte("PARE"), bytes.Repeat([]byte("\x00PARE"), 9)...), "cannot read*it is encrypted"},
		{"a", conf.SequenceInput, []byte("a\tb\n"), "cannot read*is not a SequenceFile"},
	} {
		p := conf.Properties{}
		if c.format != "" {
			conf.InputFormat.Set(p, c.format)
		}
		got := readInPieces(t, filepath.Join(folder, c.name), c.file, p)
		start, cause, isError := strings.Cut(c.want, "*")
		if isError && (!strings.HasPrefix(got, start) || !strings.Contains(got, cause)) || !isError && got != c.want {
			t.Errorf("%s gave %q, want %q", c.name, got, c.want)
		}
	}
}
