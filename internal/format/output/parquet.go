package output

import (
	"cmp"
	"errors"
	"io"

	"github.com/muster-mr/muster/internal/format/parquet"
	"github.com/muster-mr/muster/internal/format/row"
)

// parquetPart gives each column the widest kind of its values.
type parquetPart struct {
	out     *stream
	writer  *parquet.Writer
	columns []row.Column
}

func newParquetPart(out *stream, columns []row.Column, codec parquet.Codec) *parquetPart {
	return &parquetPart{out, parquet.NewWriter(out, columns, codec), columns}
}

func (p *parquetPart) write(values []row.Value) error {
	for i := range values {
		if v, kind := &values[i], p.columns[i].Kind; v.Kind != row.Null && (kind == row.String || kind == row.Bytes) {
			if hasBits(v.Kind) {
				v.Text = v.AppendText(nil)
			}
			v.Kind = kind
		}
	}
	return p.explain(p.writer.Write(values))
}

func (p *parquetPart) close() error { return cmp.Or(p.explain(p.writer.Close()), p.out.close(true)) }

// explain tells a value that Parquet cannot hold, which no other attempt could write either, from a failure of the store.
func (p *parquetPart) explain(err error) error {
	if err == nil || p.out.err != nil {
		return p.out.err
	}
	return refusef("cannot write Parquet: %v", err)
}

// copyFrom adds the rows of another part.
func (p *parquetPart) copyFrom(in row.Reader) error {
	names := make([]string, len(p.columns))
	for i, c := range p.columns {
		names[i] = c.Name
	}
	from, values := positions(names, in.Names()), make([]row.Value, len(names))
	for {
		read, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, position := range from {
			if position >= 0 {
				values[i] = read[position]
			}
		}
		if err := p.write(values); err != nil {
			return err
		}
	}
}
