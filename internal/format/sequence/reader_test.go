package sequence

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/format/lines"
)

func load(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// samples returns the files that Hadoop has written, by their names.
func samples(t testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*.seq")
	files := map[string][]byte{}
	for _, path := range paths {
		files[filepath.Base(path)] = load(t, filepath.Base(path))
	}
	delete(files, "unknown.seq")
	return files
}

func read(file []byte, options Options) (string, error) {
	options.From = func(offset int64) (io.Reader, error) { return bytes.NewReader(file[offset:]), nil }
	if options.MaxRecordBytes == 0 {
		options.MaxRecordBytes = 1000
	}
	var text []byte
	r, err := NewReader(bytes.NewReader(file), options)
	for err == nil {
		var record []byte
		if record, err = r.Next(); err == nil {
			key, value := r.KeyValue(record)
			text = append(append(append(append(text, key...), '\t'), value...), '\n')
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return string(text), err
}

var whole = Options{End: math.MaxInt64}

func TestRecordsAreAsHadoopPrintsThemWhereverAFileIsCut(t *testing.T) {
	for name, file := range samples(t) {
		stem, _, _ := strings.Cut(name, ".")
		want, size := string(load(t, stem+".txt")), int64(len(file))
		step := size / 2
		if name == "words.seq" || name == "words.block.snappy.seq" {
			step = 1
		}
		for cut := int64(0); cut <= size; cut += step {
			first, err1 := read(file, Options{End: cut})
			second, err2 := read(file, Options{Start: cut, End: size})
			if first+second != want || err1 != nil || err2 != nil {
				t.Fatalf("%s, cut at %d, gave %q (%v) and %q (%v), want %q", name, cut, first, err1, second, err2, want)
			}
			if stem == "words" && cut == size/2 && (first == "" || second == "") {
				t.Errorf("one half of %s has all of its records", name)
			}
		}
	}
}

func TestRawBytes(t *testing.T) {
	got, err := read(load(t, "bytes.seq"), Options{End: math.MaxInt64, RawBytes: true})
	if want := "(null)\ta\xff\x00\n(null)\t\n"; got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestRefusals(t *testing.T) {
	words, blocks := load(t, "words.seq"), load(t, "words.block.snappy.seq")
	mark := bytes.LastIndex(words, []byte("\xff\xff\xff\xff"))
	for want, file := range map[string][]byte{
		`class "org.apache.hadoop.io.MapWritable"`: load(t, "unknown.seq"),
		`with "org.apache.hadoop.io.compress.Lzop`: bytes.Replace(blocks, []byte("Snappy"), []byte("LzopXX"), 1),
		"cut short":              blocks[:len(blocks)-1],
		"it was cut short":       words[:50],
		"a sync mark is missing": slices.Concat(words[:mark+9], []byte{^words[mark+9]}, words[mark+10:]),
		"does not fit its class": bytes.Replace(words, []byte("LongWritable"), []byte("NullWritable"), 1),
	} {
		if _, err := read(file, whole); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, file := range [][]byte{words, blocks, load(t, "words.record.gz.seq")} {
		if _, err := read(file, Options{End: math.MaxInt64, MaxRecordBytes: 100}); !errors.Is(err, lines.ErrTooLong) {
			t.Errorf("a long record gave %v", err)
		}
	}
}

// FuzzReader checks that two ranges of a file that can be read whole have all of its records, or fail.
func FuzzReader(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(file, uint16(len(file)/2))
	}
	f.Fuzz(func(t *testing.T, file []byte, at uint16) {
		cut := min(int64(at), int64(len(file)))
		want, err := read(file, whole)
		first, err1 := read(file, Options{End: cut})
		second, err2 := read(file, Options{Start: cut, End: math.MaxInt64})
		if err == nil && (err1 != nil || !strings.HasPrefix(want, first) || err2 == nil && len(first+second) < len(want)) {
			t.Fatalf("got %q (%v) and %q, want %q", first, err1, second, want)
		}
	})
}
