package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

// A row group ends at this many rows, or at this many bytes in memory. It is the smallest part that a reader can take.
const (
	groupRows  = 1 << 20
	groupBytes = 64 << 20
)

// Writer writes one file. Every column may hold nulls. After an error the file is lost, and every call repeats it.
type Writer struct {
	out    io.Writer
	offset int64
	chunks []chunkWriter
	// rows and buffered describe the row group that is in memory.
	rows     int64
	buffered int
	groups   []format.RowGroup
	err      error
}

// NewWriter returns a Writer of rows with these columns. A column whose kind is not known holds text.
func NewWriter(out io.Writer, columns []row.Column, codec Codec) *Writer {
	w := &Writer{out: out, chunks: make([]chunkWriter, len(columns))}
	for i, column := range columns {
		if column.Kind == row.Null || column.Kind == row.Cell {
			column.Kind = row.String
		}
		w.chunks[i] = chunkWriter{field: field{Column: column}, codec: codec}
	}
	if len(columns) == 0 {
		w.err = errors.New("a Parquet file needs at least one column")
	}
	return w
}

// Write adds a row, with a value for each column. A value is converted to its column's kind, or refused.
func (w *Writer) Write(values []row.Value) error {
	if w.err == nil && len(values) != len(w.chunks) {
		w.err = fmt.Errorf("a row has %d values for %d columns", len(values), len(w.chunks))
	}
	if w.err != nil {
		return w.err
	}
	w.buffered = 0
	for i := range w.chunks {
		chunk := &w.chunks[i]
		if err := chunk.add(values[i]); err != nil {
			w.err = fmt.Errorf("column %q: %w", chunk.Name, err)
			return w.err
		}
		w.buffered += chunk.size()
	}
	w.rows++
	if w.rows >= groupRows || w.buffered >= groupBytes {
		return w.Flush()
	}
	return nil
}

// Buffered returns about how many bytes of memory the rows take that are not yet written.
func (w *Writer) Buffered() int { return w.buffered }

// Flush ends the row group and frees its memory.
func (w *Writer) Flush() error {
	if w.offset == 0 {
		w.put([]byte(magic))
	}
	if w.rows == 0 || w.err != nil {
		return w.err
	}
	group := format.RowGroup{NumRows: w.rows, FileOffset: w.offset}
	for i := range w.chunks {
		meta, parts, err := w.chunks[i].finish(w.offset)
		if err != nil {
			w.err = err
			return err
		}
		w.put(parts...)
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	w.groups, w.rows, w.buffered = append(w.groups, group), 0, 0
	return w.err
}

// Close completes the file. It leaves the stream beneath open.
func (w *Writer) Close() error {
	if err := w.Flush(); err != nil {
		return err
	}
	meta := format.FileMetaData{Version: 1, RowGroups: w.groups, CreatedBy: "muster version 1.0.0"}
	meta.Schema = append(meta.Schema, format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(w.chunks)))})
	for i := range w.chunks {
		meta.Schema = append(meta.Schema, w.chunks[i].element())
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	for _, group := range w.groups {
		meta.NumRows += group.NumRows
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err != nil {
		return err
	}
	w.put(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return w.err
}

func (w *Writer) put(parts ...[]byte) {
	for _, part := range parts {
		if w.err == nil {
			_, w.err = w.out.Write(part)
			w.offset += int64(len(part))
		}
	}
}
