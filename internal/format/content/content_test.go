package content

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// makers are Python functions, so that the files come from another implementation than their reader.
const makers = `
import bz2, gzip, io, lzma, sys, tarfile, zipfile, zlib
T = "pear\ncafé\n".encode()
def tar(*members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.LNKTYPE, data, b""
            if name.endswith("/"):
                info.type = b"D"
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()
def zipped(*members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return out.getvalue()
def layers(n):
    return gzip.compress(layers(n - 1)) if n else T
print("\n".join(eval(line).hex() for line in sys.stdin))
`

func made(t *testing.T, expressions ...string) (files [][]byte) {
	python := exec.Command("python3", "-c", makers)
	python.Stdin = strings.NewReader(strings.Join(expressions, "\n"))
	out, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		var file []byte
		_, _ = fmt.Sscanf(line, "%x", &file) // An empty file has no digits.
		files = append(files, file)
	}
	return files
}

// describe gives each text with the name of its member, or the error.
func describe(name string, source io.Reader) string {
	var b strings.Builder
	err := Texts(name, source, false, func(text Text) error {
		if text.Member != "" {
			b.WriteString("[" + text.Member + "]")
		}
		_, err := io.Copy(&b, text)
		return err
	})
	if err != nil {
		return "error: " + err.Error()
	}
	return b.String()
}

const text = "pear\ncafé\n"

func TestFilesAreWhatTheirBytesSay(t *testing.T) {
	cases := [][3]string{
		{"empty.gz", `b""`, ""},
		{"log.gz.1", `gzip.compress(T)`, text},
		{"padded", `gzip.compress(T) + bytes(70000) + gzip.compress(T) + bytes(3)`, text + text},
		{"padded", `bz2.compress(T) + bytes(70000) + bz2.compress(T) + bytes(3)`, text + text},
		{"wrong.gz", `bz2.compress(T) * 2`, text + text},
		{"a", `lzma.compress(T) + bytes(4) + lzma.compress(T)`, text + text},
		{"a.deflate", `zlib.compress(b"a\t1\n")`, "a\t1\n"},
		{"a", `layers(2)`, text},
		{"a", `T.decode().encode("utf-16")`, text},
		{"a", `gzip.compress(b"\xfe\xff" + T.decode().encode("utf-16-be"))`, text},
		{"a", `T.decode().encode("utf-32")`, text},
		{"a", `gzip.compress(tar(("./d/a", T), ("._a", bytes(9)), ("d/_SUCCESS", b"")))`, "[d/a]" + text},
		{"a", `tar(("a", T)) + tar(("b.gz", gzip.compress(T)))`, "[a]" + text + "[b.gz]" + text},
		{"a", `zipped(("d/", b""), ("d/a", T), ("__MACOSX/a", b"x"), ("z", zipped(("b", T))))`, "[d/a]" + text + "[z/b]" + text},
		{"a", `zipped(("a", T), method=zipfile.ZIP_BZIP2)`, "[a]" + text},
		{"a", `tar(("d/", b"Ya\0\0"), ("d/a", T))`, "[d/a]" + text},

		{"a", `b"BZh91AY is a name\n"`, "BZh91AY is a name\n"},
		{"a", `b"MZ\x01Mo\xe7ambique\n"`, "MZ\x01Mo\xe7ambique\n"},
		{"a", `b"PAR1,x\xe9\n"`, "PAR1,x\xe9\n"},
		{"a", `b"x^2\xb2\n"`, "x^2\xb2\n"},
		{"a", `b"ORCA\n"`, "ORCA\n"},
		{"a.zip", `b"a\0b\n"`, "a\x00b\n"},
		{"part-00000", `b"\x07\xff\n" * 9`, strings.Repeat("\x07\xff\n", 9)},

		{"a.gz", `b"<html>Not found</html>"`, "error: it is damaged or is not a .gz file"},
		{"a", `gzip.compress(T) + b"more"`, "error: it is damaged"},
		{"a", `bz2.compress(T) + b"more"`, "error: it is damaged"},
		{"a", `layers(9)`, "error: it has more than 8 layers"},
		{"a", `tar(("a", T), ("b", "a"))`, `error: its member "b": it is a link`},
		{"a", `tar(("a", T), ("a", T))`, `error: its member "a": the archive holds two`},
		{"a", `tar(("_data/a", T))`, "error: all its files are hidden"},
		{"a", `tar(("a", T)) + b"more" * 200`, "error: the tar archive is damaged"},
		{"a", `zipped(("a", T))[:-30]`, "error: the zip archive is damaged"},
		{"a", `zipped(("[Content_Types].xml", T), ("xl/workbook.xml", T))`, "error: it is in the xlsx format"},
		{"a", `zipped(("a.xml", T), ("[Content_Types].xml", T))`, "error: it is in the Office"},
		{"a", `zipped(("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r"))`, `error: its member "a.png": it is in the png format`},
		{"part-00000", `b"ORC\x06\x19"`, "error: it is in the ORC format"},
		{"a", `gzip.compress(b"Obj\x01\x04\x16avro.schema")`, "error: it is in the Avro format"},
		{"a.pdf", `b"%PDF-1.4\n%\xe2\xe3\n"`, "error: it is in the pdf format"},
		{"a.snappy", `b"\0\0\0\x05\0\0\0\x07\x05\x10pear\n"`, "pear\n"},
		{"a.snappy", `b"\x05\x10pear\n\x05\x10"`, "error: it is damaged or is not a .snappy file: it is not in Hadoop's framing"},
		{"a.lzma", `lzma.compress(T, lzma.FORMAT_ALONE)`, "error: it is in the .lzma format"},
		{"a", `T.decode().encode("utf-16-le")`, "error: it is binary data, or UTF-16 without"},
	}
	var expressions []string
	for _, c := range cases {
		expressions = append(expressions, c[1])
	}
	for i, file := range made(t, expressions...) {
		name, want := cases[i][0], cases[i][2]
		for _, source := range []io.Reader{Seekable{bytes.NewReader(file), bytes.NewReader(file)}, bytes.NewBuffer(file)} {
			got := describe(name, source)
			if strings.HasPrefix(want, "error") {
				got = got[:min(len(got), len(want))]
			}
			if got != want {
				t.Errorf("%s of %s from a %T gave %q, want %q", name, cases[i][1], source, got, want)
			}
		}
	}
}

func TestNoCutShortFileIsReadInPart(t *testing.T) {
	var framed bytes.Buffer
	w := lz4.NewWriter(&framed)
	_, _ = io.WriteString(w, text)
	w.Close()
	files := append(made(t, "gzip.compress(T)", "bz2.compress(T)", "lzma.compress(T)", `gzip.compress(tar(("a", T)))`),
		framed.Bytes(), zstd.EncodeTo(nil, []byte(text)))
	for i, file := range files {
		if got := describe("a", bytes.NewReader(append(file[:len(file):len(file)], file...))); strings.Count(got, text) != 2 && i != 3 {
			t.Errorf("file %d twice gave %q", i, got)
		}
		for size := 20; size < len(file); size++ {
			if got := describe("a", bytes.NewReader(file[:size])); !strings.HasPrefix(got, "error") {
				t.Errorf("the first %d of %d bytes of file %d gave %q", size, len(file), i, got)
			}
		}
	}
}

func TestATarThatEndsEarlyIsDamaged(t *testing.T) {
	file := made(t, `tar(("a", T), ("b", T))`)[0]
	for _, size := range []int{515, 600, 1024, 1100, 2048} {
		if got := describe("a", bytes.NewReader(file[:size])); !strings.HasPrefix(got, "error") {
			t.Errorf("its first %d bytes gave %q", size, got)
		}
	}
}

func TestRandomBytesAreNotText(t *testing.T) {
	head := make([]byte, 1000)
	for seed := range byte(50) {
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(head)
		if Identify("a", head).Kind == Plain {
			t.Errorf("seed %d passes for text", seed)
		}
	}
}

func TestArchivesWithSomethingBeforeThem(t *testing.T) {
	files := made(t, `b"#!/usr/bin/env python3\n" + zipped(("a", T))`, `tar(("a", T))`, "T")
	// pzstd starts with a frame to skip, and zstd --long=31 in a pipe declares a window of 2 GiB.
	parallel := zstd.EncodeTo([]byte("\x50\x2a\x4d\x18\x04\x00\x00\x00\x01\x02\x03\x04"), files[1])
	block := len(files[1])<<3 | 1
	long := append([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, 21 << 3, byte(block), byte(block >> 8), byte(block >> 16)}, files[1]...)
	for i, file := range [][]byte{files[0], parallel, long, files[2]} {
		var got strings.Builder
		err := Members(Seekable{bytes.NewReader(file), bytes.NewReader(file)}, func(m Member) error {
			_, err := io.Copy(&got, m)
			return err
		})
		if isText := i == 3; isText != strings.HasPrefix(fmt.Sprint(err), "it is not a zip") || !isText && got.String() != text {
			t.Errorf("file %d gave %q and %v", i, &got, err)
		}
	}
}
