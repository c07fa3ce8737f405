package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

// crafted is a file of one page, for what no writer writes.
type crafted struct {
	// fields lead from the top of the schema to the first leaf.
	fields []format.SchemaElement
	header format.PageHeader
	page   []byte
	chunk  format.ColumnChunk
	rows   int64
}

func element(name string, repetition format.FieldRepetitionType, children int32, converted ...deprecated.ConvertedType) format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(children)}
	if children == 0 {
		e.Type.Set(format.Int32)
	}
	for _, c := range converted {
		e.ConvertedType.Set(c)
	}
	return e
}

// craft returns a file with one row, whose int32 leaf has that many entries in a page.
func craft(entries int32, page []byte, fields ...format.SchemaElement) *crafted {
	data := format.DataPageHeader{NumValues: entries, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	return &crafted{
		fields: fields, page: page, rows: 1,
		header: format.PageHeader{DataPageHeader: thrift.New(data), UncompressedPageSize: int32(len(page))},
		chunk:  format.ColumnChunk{MetaData: format.ColumnMetaData{Type: format.Int32, NumValues: int64(entries), DataPageOffset: 4}},
	}
}

func (c *crafted) with(change func(*crafted)) *crafted {
	change(c)
	return c
}

func (c *crafted) bytes() []byte {
	c.header.CompressedPageSize = int32(len(c.page))
	header, _ := thrift.Marshal(new(thrift.CompactProtocol), &c.header)
	c.chunk.MetaData.TotalCompressedSize = int64(len(header) + len(c.page))
	footer, _ := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Schema:    append([]format.SchemaElement{element("schema", format.Required, 1)}, c.fields...),
		RowGroups: []format.RowGroup{{NumRows: c.rows, Columns: []format.ColumnChunk{c.chunk}}},
	})
	return framed(slices.Concat(header, c.page), footer)
}

func framed(pages, footer []byte) []byte {
	return slices.Concat([]byte(magic), pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

// levels encodes pairs of a count and a level.
func levels(pairs ...uint64) []byte {
	var data []byte
	for pair := range slices.Chunk(pairs, 2) {
		data = append(binary.AppendUvarint(data, pair[0]<<1), byte(pair[1]))
	}
	return appendPlainText(nil, data)
}

var oneAndTwo = []byte{1, 0, 0, 0, 2, 0, 0, 0}

func TestListsOfOldWriters(t *testing.T) {
	list, item := element("a", format.Required, 1, deprecated.List), element("x", format.Required, 0)
	page := slices.Concat(levels(1, 0, 1, 1), levels(2, 1), oneAndTwo)
	deeper := slices.Concat(levels(1, 0, 1, 2), levels(2, 2), oneAndTwo)
	for _, c := range []struct {
		file *crafted
		want string
	}{
		{craft(2, page, element("a", format.Repeated, 0)), `[1,2]`},
		{craft(2, page, list, element("x", format.Repeated, 0)), `[1,2]`},
		{craft(2, page, list, element("bag", format.Repeated, 1), item), `[1,2]`},
		{craft(2, page, list, element("array", format.Repeated, 1), item), `[{"x":1},{"x":2}]`},
		{craft(2, page, list, element("a_tuple", format.Repeated, 1), item), `[{"x":1},{"x":2}]`},
		{craft(2, page, element("a", format.Required, 1, deprecated.Map), element("map", format.Repeated, 1), item), `[1,2]`},
		{craft(2, deeper, list, element("array", format.Repeated, 1, deprecated.List), element("array", format.Repeated, 0)), `[[1,2]]`},
		{craft(2, deeper, list, element("bag", format.Repeated, 1), element("x", format.Repeated, 0)), `[{"x":[1,2]}]`},
	} {
		if got, err := read(c.file.bytes(), Options{}); err != nil || !slices.Equal(got, []string{c.want}) {
			t.Errorf("under %s got %s (%v), want %s", c.file.fields[len(c.file.fields)-1].Name, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	flat := element("a", format.Required, 0)
	plain := func() *crafted { return craft(1, oneAndTwo[:4], flat) }
	zeros, _ := compress(format.Gzip, nil, make([]byte, 1<<20))
	endless := slices.Concat(levels(1, 0, math.MaxInt32-1, 1), levels(math.MaxInt32, 1))
	for want, file := range map[string][]byte{
		"it is encrypted":             []byte("PARE\x01\x02\x03\x00\x00\x00\x00PARE"),
		`column "a": it is encrypted`: plain().with(func(c *crafted) { c.chunk.CryptoMetadata.Value = new(format.EncryptionWithFooterKey) }).bytes(),
		"describes other":             plain().with(func(c *crafted) { c.chunk.FilePath = "part-0" }).bytes(),
		"lies outside the file":       plain().with(func(c *crafted) { c.chunk.MetaData.DataPageOffset = 1 << 40 }).bytes(),
		"compressed with LZO":         plain().with(func(c *crafted) { c.chunk.MetaData.Codec = format.LZO }).bytes(),
		"fewer values than its row":   plain().with(func(c *crafted) { c.rows = 2 }).bytes(),
		"more values than its row":    craft(2, oneAndTwo, flat).bytes(),
		"fewer values than it says":   craft(2, oneAndTwo[:7], flat).bytes(),
		"does not fit its type":       craft(1, oneAndTwo, element("a", format.Required, 0, deprecated.UTF8)).bytes(),
		"do not fit its nesting":      craft(1, slices.Concat(levels(1, 1), levels(1, 1), oneAndTwo), element("a", format.Repeated, 0)).bytes(),
		"more than 100 levels":        craft(1, nil, append(slices.Repeat([]format.SchemaElement{element("a", format.Required, 1)}, 100), flat)...).bytes(),
		"nested in a way":             framed(nil, bytes.Repeat([]byte{0xfc}, 1<<20)),
		"the limit is 1048576":        framed(nil, []byte{0x29, 0xfc, 0xff, 0xff, 0xff, 0x07}),
		"more than 1000 bytes":        craft(math.MaxInt32, endless, element("a", format.Repeated, 1), element("x", format.Optional, 0)).bytes(),
		"the size that it says":       plain().with(func(c *crafted) { c.chunk.MetaData.Codec, c.page = format.Gzip, zeros }).bytes(),
		"need more than 8.0 MiB": plain().with(func(c *crafted) {
			c.chunk.MetaData.Codec, c.header.UncompressedPageSize = format.Zstd, math.MaxInt32
		}).bytes(),
	} {
		if _, err := read(file, Options{MaxRowBytes: 1000}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// ending is a file of any size, of which only the last bytes can be read.
type ending struct{ last []byte }

func (e ending) ReadAt(p []byte, _ int64) (int, error) {
	copy(p[len(p)-len(e.last):], e.last)
	return len(p), nil
}

func TestAnOversizedFooterIsNotRead(t *testing.T) {
	_, err := Open(ending{[]byte("\x00\x00\x00\x40PAR1")}, 1<<40, Options{})
	if err == nil || !strings.Contains(err.Error(), "its footer has 1.0 GiB, and the limit is 128 MiB") {
		t.Error(err)
	}
}

// The files of testdata are some that test/interop/formats/samples.py writes for 12 rows.
func samples(t testing.TB) map[string][]byte {
	names, _ := filepath.Glob("testdata/*.parquet")
	files := map[string][]byte{}
	for _, name := range names {
		file, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(name)] = file
	}
	return files
}

func TestEveryEncodingGivesTheSameRows(t *testing.T) {
	files := samples(t)
	want, err := read(files["pyarrow-plain.parquet"], Options{})
	if err != nil || len(want) != 12 {
		t.Fatal(want, err)
	}
	for name, file := range files {
		if got, err := read(file, Options{}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave\n%q (%v), want\n%q", name, got, err, want)
		}
	}
}

func checkAnyFile(t *testing.T, file []byte) {
	r, err := open(bytes.NewReader(file), int64(len(file)), Options{MaxRowBytes: 10_000}, &budget{limit: 4 << 20})
	for rows := 0; err == nil && rows < 600; rows++ {
		var values []row.Value
		values, err = r.Next()
		for _, v := range values {
			if text := v.AppendJSON(nil); !json.Valid(text) {
				t.Fatalf("a value is %q", text)
			}
		}
	}
	if errors.Is(err, io.EOF) && err != io.EOF { //nolint:errorlint // That is the point.
		t.Fatalf("%v passes for the end", err)
	}
}

func FuzzFile(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(file)
	}
	f.Add(craft(2, slices.Concat(levels(1, 0, 1, 1), levels(2, 1), oneAndTwo), element("a", format.Repeated, 0)).bytes())
	f.Fuzz(checkAnyFile)
}

// FuzzPage reaches the decoders, which few changes to a whole file do.
func FuzzPage(f *testing.F) {
	deltas := []byte{0x80, 1, 4, 2, 2, 2, 0, 0, 0, 0}
	f.Add(uint8(format.Int64), uint8(format.DeltaBinaryPacked), uint8(0), uint8(0), uint8(2), deltas)
	f.Add(uint8(format.ByteArray), uint8(format.DeltaLengthByteArray), uint8(0), uint8(0), uint8(2), append(deltas, "abc"...))
	f.Add(uint8(format.ByteArray), uint8(format.DeltaByteArray), uint8(0), uint8(0), uint8(1), []byte{8, 1, 1, 0, 8, 1, 1, 2, 'a'})
	f.Add(uint8(format.Boolean), uint8(format.RLE), uint8(0), uint8(2), uint8(2), slices.Concat(levels(2, 0), levels(2, 1), levels(2, 1)))
	f.Fuzz(func(t *testing.T, physical, encoding, codec, repetition, entries uint8, page []byte) {
		leaf := element("a", format.FieldRepetitionType(repetition%3), 0, deprecated.ConvertedType(repetition/3))
		leaf.Type.V, leaf.TypeLength = format.Type(physical%8), thrift.New(int32(physical/8))
		c := craft(int32(entries), page, leaf)
		c.rows, c.chunk.MetaData.Type, c.chunk.MetaData.Codec = int64(entries), leaf.Type.V, Codec(codec%8)
		c.header.DataPageHeader.V.Encoding = format.Encoding(encoding % 11)
		c.header.UncompressedPageSize += int32(codec / 8)
		checkAnyFile(t, c.bytes())
	})
}
