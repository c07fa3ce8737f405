package content

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// The files of testdata are Hadoop's own: see ../sequence/testdata/Generate.java.
func hadoopFile(t testing.TB, name string) []byte {
	file, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func compressed(t testing.TB, suffix, text string) []byte {
	var file bytes.Buffer
	w, err := CodecOfFile(suffix).NewWriter(&file)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestHadoopsFraming(t *testing.T) {
	pears := strings.Repeat("pear\n", 60_000)
	for _, suffix := range []string{".snappy", ".lz4"} {
		file := hadoopFile(t, "pears"+suffix)
		check := func(file []byte, want string) {
			t.Helper()
			if got := describe("a"+suffix, bytes.NewReader(file)); !strings.HasPrefix(got, want) || got != want && want != "error" {
				t.Errorf("%s gave %d bytes, %.80q, want %d", suffix, len(got), got, len(want))
			}
		}
		check(hadoopFile(t, "empty"+suffix), "")
		check(append(file, file...), pears+pears)
		check(file[:len(file)/2], "error")
		check(file[:len(file)-2], "error")
		// The lengths of some first blocks look like the signatures of an icon, UTF-32 and a font.
		for _, size := range []int{0, 256, 0xfeff, 1 << 16, len(pears)} {
			check(compressed(t, suffix, pears[:size]), pears[:size])
		}
	}
}

func TestTheFramesOfSnappyAndLZ4NeedNoSuffix(t *testing.T) {
	var file bytes.Buffer
	for _, w := range []io.WriteCloser{s2.NewWriter(&file, s2.WriterSnappyCompat()), lz4.NewWriter(&file)} {
		_, _ = io.WriteString(w, text)
		w.Close()
		if got := describe("a", &file); got != text {
			t.Errorf("%T gave %q", w, got)
		}
	}
}

func FuzzHadoopsFraming(f *testing.F) {
	f.Add(compressed(f, ".snappy", text+text))
	f.Add(compressed(f, ".lz4", text+text))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, suffix := range []string{".snappy", ".lz4"} {
			r, _ := CodecOfFile(suffix).NewReader(bufio.NewReader(bytes.NewReader(file)))
			_, _ = io.CopyN(io.Discard, r, 1<<20) // Any error will do.
			r, _ = CodecOfFile(suffix).NewReader(bufio.NewReader(bytes.NewReader(compressed(t, suffix, string(file)))))
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, file) {
				t.Fatalf("%s gave back %q (%v)", suffix, got, err)
			}
		}
	})
}
