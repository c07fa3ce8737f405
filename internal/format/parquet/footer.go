package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/parquet-go/parquet-go/format"
)

// footer is what a reader needs of [format.FileMetaData], in a tenth of the memory.
type footer struct {
	Schema []format.SchemaElement `thrift:"2,required"`
	Rows   int64                  `thrift:"3,required"`
	Groups []rowGroup             `thrift:"4,required"`
}

type rowGroup struct {
	Chunks []chunk `thrift:"1,required"`
	Rows   int64   `thrift:"3,required"`
}

// chunk is one column's part of a row group.
type chunk struct {
	OtherFile string `thrift:"1,optional"`
	Meta      struct {
		Type             format.Type             `thrift:"1,required"`
		Codec            format.CompressionCodec `thrift:"4,required"`
		Values           int64                   `thrift:"5,required"`
		Size             int64                   `thrift:"7,required"`
		DataOffset       int64                   `thrift:"9,required"`
		DictionaryOffset int64                   `thrift:"11,optional"`
	} `thrift:"3,required"`
	Encryption *struct{} `thrift:"8,optional"`
}

// start returns the offset of the first page. Writers give zero for a page that is not there.
func (c *chunk) start() int64 {
	if m := c.Meta; m.DictionaryOffset > 0 && (m.DictionaryOffset < m.DataOffset || m.DataOffset == 0) {
		return m.DictionaryOffset
	}
	return c.Meta.DataOffset
}

var errEncrypted = errors.New("it is encrypted, which Muster cannot read: write a copy without encryption")

// tailBytes is how much is read in the hope that it holds the whole footer.
const tailBytes = 64 << 10

// readFooter also returns the footer's offset, before which all pages lie.
func readFooter(file io.ReaderAt, size int64) (*footer, int64, error) {
	const trailer = int64(4 + len(magic))
	tail := make([]byte, min(size, tailBytes))
	if err := readAt(file, tail, size-int64(len(tail))); err != nil {
		return nil, 0, err
	}
	end := string(tail[max(0, len(tail)-len(magic)):])
	if end == encryptedMagic {
		return nil, 0, errEncrypted
	}
	if end != magic || size < trailer+int64(len(magic)) {
		return nil, 0, damaged("it has no footer, so it was cut short, is still being written, or is not Parquet")
	}
	tail = tail[:len(tail)-len(magic)]
	tail, length := tail[:len(tail)-4], int64(binary.LittleEndian.Uint32(tail[len(tail)-4:]))
	offset := size - trailer - length
	switch {
	case offset < int64(len(magic)):
		return nil, 0, damaged("its footer is longer than the file")
	case length > maxFooterBytes:
		return nil, 0, fmt.Errorf("its footer has %s, and the limit is %s: write it as several files, or with larger row groups",
			humanize.IBytes(uint64(length)), humanize.IBytes(maxFooterBytes))
	case length > int64(len(tail)):
		tail = make([]byte, length)
		if err := readAt(file, tail, offset); err != nil {
			return nil, 0, err
		}
	}
	f := new(footer)
	if _, err := decodeThrift(tail[int64(len(tail))-length:], f); err != nil {
		return nil, 0, damaged("its footer cannot be read: %v", err)
	}
	return f, offset, nil
}

// readAt fills p.
func readAt(file io.ReaderAt, p []byte, offset int64) error {
	n, err := file.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}

// placedGroup is a row group with its offsets, and the number of the rows before it.
type placedGroup struct {
	rowGroup
	start, end, before int64
}

// place returns the row groups that have rows. It checks that each lies within the file, since ranges that cover
// the file would otherwise miss it.
func (f *footer) place(dataEnd int64, leaves int) (groups []placedGroup, _ error) {
	var rows int64
	for i, group := range f.Groups {
		if group.Rows == 0 && !group.hasValues() {
			continue
		}
		if group.Rows <= 0 || rows+group.Rows < 0 || len(group.Chunks) != leaves || leaves == 0 {
			return nil, damaged("row group %d does not fit the schema", i+1)
		}
		first, last := dataEnd, int64(0)
		for _, c := range group.Chunks {
			if c.OtherFile != "" {
				return nil, errors.New("it only describes other Parquet files: read those instead")
			}
			if c.start() < int64(len(magic)) || c.Meta.Size < 0 || c.Meta.Size > dataEnd-c.start() {
				return nil, damaged("row group %d lies outside the file", i+1)
			}
			first, last = min(first, c.start()), max(last, c.start()+c.Meta.Size)
		}
		groups = append(groups, placedGroup{group, first, last, rows})
		rows += group.Rows
	}
	if f.Rows != rows && f.Rows != 0 { // Some writers leave the total out.
		return nil, damaged("it says that it has %d rows, and its row groups have %d", f.Rows, rows)
	}
	return groups, nil
}

func (g rowGroup) hasValues() bool {
	return slices.ContainsFunc(g.Chunks, func(c chunk) bool { return c.Meta.Values != 0 })
}
