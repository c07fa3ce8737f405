package output

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
)

type fakeFile struct {
	bytes.Buffer
	name string
}

func (*fakeFile) Close() error { return nil }

func (f *fakeFile) create(name string) (io.WriteCloser, error) {
	f.name = name
	return f, nil
}

func TestEachCodecRoundTrips(t *testing.T) {
	long := strings.Repeat("v", bufferSize)
	for class, suffix := range map[string]string{
		"org.apache.hadoop.io.compress.DefaultCodec": ".deflate", "GzipCodec": ".gz", "bzip2": ".bz2", "ZStandardCodec": ".zst",
	} {
		for _, records := range [][][2][]byte{nil, {{[]byte("a"), {}}, {[]byte("b"), []byte(long)}, {[]byte("c"), nil}}} {
			var f fakeFile
			p := conf.Properties{conf.OutputCompress.Name(): "true", conf.OutputCodec.Name(): class, conf.OutputSeparator.Name(): "=>"}
			w := NewWriter(Task{Properties: p, Part: "part-00007", Create: f.create})
			out, want := w.Output(""), ""
			for _, r := range records {
				want = "a=>\nb=>" + long + "\nc\n"
				if err := out.Put(r[0], r[1]); err != nil {
					t.Fatal(err)
				}
			}
			if err := w.Close(t.Context()); err != nil || f.name != "part-00007"+suffix || w.Bytes() != int64(f.Len()) || f.Len() == 0 {
				t.Fatalf("%s: wrote %d bytes as %s, counted %d: %v", class, f.Len(), f.name, w.Bytes(), err)
			}
			r, err := content.CodecOfFile(f.name).NewReader(bufio.NewReader(&f))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(r); err != nil || string(got) != want {
				t.Errorf("%s: read back %.20q, %v", class, got, err)
			}
		}
	}
}

func TestOnlyLazyAndNullOutputMakeNoFile(t *testing.T) {
	for want, p := range map[string][]conf.Properties{
		"part-00000": {nil},
		"":           {{conf.LazyOutput.Name(): "true"}, {conf.OutputFormat.Name(): conf.NullOutput}},
	} {
		for _, p := range p {
			var f fakeFile
			w := NewWriter(Task{Properties: p, Part: "part-00000", Create: f.create})
			w.Output("")
			if err := w.Close(t.Context()); err != nil || f.name != want {
				t.Errorf("%v: created %q, %v", p, f.name, err)
			}
		}
	}
}

func TestFailureToCreateIsReported(t *testing.T) {
	full := errors.New("full")
	w := NewWriter(Task{Create: func(string) (io.WriteCloser, error) { return nil, full }})
	if err := errors.Join(w.Output("").Put([]byte("k"), nil), w.Close(t.Context())); !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}
}
