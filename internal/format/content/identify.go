// Package content opens a file as what its bytes say it is. It undoes compression, walks archives, decodes
// UTF-16, and refuses binary formats by name. Job input, "fs -text" and shipped archives all go through it.
package content

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// HeadSize is how many of a file's first bytes identify it.
const HeadSize = 64 << 10

// Kind is how the bytes of a file must be read.
type Kind int

// The kinds of file.
const (
	// Plain is text whose stored bytes are the text. Only such a file can be read from the middle.
	Plain Kind = iota
	// Encoded is UTF-16 or UTF-32 text.
	Encoded
	Compressed
	Tar
	Zip
	Parquet
	// Sequence is Hadoop's SequenceFile.
	Sequence
	// Binary is a known format that Muster cannot read.
	Binary
	// Unknown is binary data in no known format.
	Unknown
)

// Type is what a file was identified as.
type Type struct {
	Kind Kind
	// name is the format's name in a message. It is set for a Binary file, and for a Zip that is a document.
	name     string
	codec    *Codec
	encoding encoding.Encoding
}

// detect is the library's detection, which is first taught the formats of data work that it lacks.
var detect = sync.OnceValue(func() func([]byte) *mimetype.MIME {
	for _, format := range [][3]string{
		{lz4Frame, "application/x-lz4", ".lz4"},
		{lz4LegacyFrame, "application/x-lz4", ".lz4"},
		{"SEQ\x06", "application/x-hadoop-sequencefile", ".SequenceFile"},
		{"Obj\x01", "application/avro", ".Avro"},
		{"ORC", "application/x-orc", ".ORC"},
		{"ARROW1", "application/vnd.apache.arrow.file", ".Arrow"},
		{"\x89HDF\r\n", "application/x-hdf5", ".HDF5"},
		{"\x93NUMPY", "application/x-npy", ".NumPy"},
		{"\x80\x04\x95", "application/x-python-pickle", ".pickle"},
		{"\x80\x05\x95", "application/x-python-pickle", ".pickle"},
		{"\x89LZO\x00", "application/x-lzop", ".LZO"},
		{snappyFrame, "application/x-snappy-framed", ".Snappy"},
		{"\x1f\x9d", "application/x-compress", ".Z"},
		{"BAM\x01", "application/x-bam", ".BAM"},
	} {
		signature := []byte(format[0])
		mimetype.Extend(func(head []byte, _ uint32) bool { return bytes.HasPrefix(head, signature) }, format[1], format[2])
	}
	return mimetype.Detect
})

// unsigned holds the suffixes of compressions that have no signature.
var unsigned = []string{".lzo_deflate", ".lzma", ".br"}

// Identify tells what a file is from its first [HeadSize] bytes. Text may start like a signature, so a signature
// counts only if the file has bytes that text does not have, or if its suffix agrees.
func Identify(name string, head []byte) Type {
	suffix, byName := strings.ToLower(path.Ext(name)), CodecOfFile(name)
	if byName != nil && byName.mayBeUnsigned && len(head) > 0 && head[0] == 0 {
		return Type{Kind: Compressed, codec: byName} // The length of its first block may look like some signature.
	}
	if e := encodingOf(head); e != nil {
		return Type{Kind: Encoded, encoding: e}
	}
	runs := controlRuns(head)
	if len(head) == 0 || runs == 0 && byName == nil && suffix != ".parquet" && utf8.Valid(head) {
		return Type{Kind: Plain}
	}
	found := detect()(head)
	isSigned := found.Parent() != nil && !descends(found, "text/plain")
	isBinary := runs >= minBinaryRuns && runs*binaryRunGap > len(head)
	switch {
	case isSigned && (runs > 0 || found.Extension() == suffix):
		return typeOf(found)
	case runs > 0 && slices.Contains(unsigned, suffix):
		return Type{Kind: Binary, name: suffix}
	case byName != nil:
		// The name promises compression, so anything else is damage, such as the error page of a failed download.
		return Type{Kind: Compressed, codec: byName}
	case suffix == ".parquet" || isBinary && bytes.HasPrefix(head, []byte("PARE")):
		return Type{Kind: Parquet} // Its reader will say that it is damaged or encrypted.
	case isBinary:
		return Type{Kind: Unknown}
	}
	return Type{Kind: Plain}
}

func typeOf(found *mimetype.MIME) Type {
	name := strings.TrimPrefix(found.Extension(), ".")
	if name == "" {
		name = found.String()
	}
	switch c := codecOfMediaType(found.String()); {
	case c != nil:
		return Type{Kind: Compressed, codec: c}
	case found.Is("application/vnd.apache.parquet"):
		return Type{Kind: Parquet}
	case found.Is("application/x-hadoop-sequencefile"):
		return Type{Kind: Sequence}
	case found.Is("application/x-tar"):
		return Type{Kind: Tar}
	case found.Is("application/zip"):
		return Type{Kind: Zip}
	case descends(found, "application/zip"):
		return Type{Kind: Zip, name: name}
	}
	return Type{Kind: Binary, name: name}
}

func descends(m *mimetype.MIME, from string) bool {
	return m != nil && (m.Is(from) || descends(m.Parent(), from))
}

// Text may have a stray NUL, or a hole of many. Binary data has a run of control bytes every few bytes.
const (
	minBinaryRuns = 8
	binaryRunGap  = 40
)

// isControl marks the control bytes that text does not use. Text does use white space, escape, and the
// separators of Hive (1 to 3) and of ASCII (28 to 31). A table spares the loop a branch at each line's end.
var isControl = func() (marks [256]bool) {
	for b := range 27 {
		marks[b] = b == 0 || b > 3 && (b < '\t' || b > '\r')
	}
	return marks
}()

func controlRuns(head []byte) (runs int) {
	last := -2
	for i, b := range head {
		if isControl[b] {
			if i != last+1 {
				runs++
			}
			last = i
		}
	}
	return runs
}

// encodingOf returns the encoding that a byte order mark names, or nil. UTF-8 needs none.
func encodingOf(head []byte) encoding.Encoding {
	switch start := string(head[:min(len(head), 4)]); {
	case start == "\xff\xfe\x00\x00" || start == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return nil
}

// Refusal says why a file of this type cannot be read as text, or returns nil. Bytes in no known format
// count as text if raw is set, or if the file has the name of a job's part, which is always lines.
func (t Type) Refusal(name string, raw bool) error {
	switch {
	case t.name != "":
		return fmt.Errorf("it is in the %s format, which Muster cannot read: export it as text, such as CSV or JSON lines", t.name)
	case t.Kind == Unknown && !raw && !IsPart(name):
		return ErrUnknown
	}
	return nil
}

// ErrUnknown is the refusal of a file of the kind [Unknown].
var ErrUnknown = errors.New("it is binary data, or UTF-16 without a byte order mark: convert it to UTF-8 text")

// IsHidden reports whether a name is one that is not data: a marker, a hidden file or a copy in progress.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "._COPYING_")
}

// IsPart reports whether a path has the name that a job gives to a part of its output.
func IsPart(name string) bool {
	name = path.Base(name)
	if c := CodecOfFile(name); c != nil {
		name = strings.TrimSuffix(name, c.Suffix)
	}
	number, isPart := strings.CutPrefix(name, "part-")
	return isPart && len(number) >= 5 && strings.Trim(number, "0123456789") == ""
}
