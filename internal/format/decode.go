package format

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/format/xml"
)

// decoder yields the records of one piece. It may also be an [io.Closer], and may have the method of [Reader.Block].
type decoder interface {
	// Next returns the next record, or [io.EOF]. With a [*row.BadError] it returns as much of the record as it has, and
	// the caller may go on.
	Next() ([]byte, error)
	// Offset is [Reader.Offset].
	Offset() int64
}

// keyedDecoder is a decoder whose records are not lines, and so have keys of their own.
type keyedDecoder interface {
	KeyValue(record []byte) (key, value []byte)
}

// openDecoder chooses the decoder of the open file, by the job's input format and by what the file is.
func (r *Reader) openDecoder() (err error) {
	file, format := r.file, r.Format()
	r.keySeparator = nil
	switch {
	case r.asRows && (isWholeFile(format) || format == conf.XMLInput):
		return errors.New("the job asks for columns, but its input format " + format + " has none")
	case format == conf.WholeInput:
		r.decoder = &wholeDecoder{file: file, limit: conf.MaxRecordBytes.Get(r.props)}
	case format == conf.PathInput:
		r.decoder = &pathDecoder{file: file, scratch: r.ScratchDir}
	case file.Kind == content.Sequence:
		return r.openSequence()
	case file.Kind == content.Parquet || r.asRows || slices.Contains(conf.TableInputs, format):
		return r.openRows()
	case format == conf.SequenceInput || format == conf.SequenceTextInput:
		return errors.New("it is not a SequenceFile: drop the input format, since Muster recognises each file by itself")
	case format == conf.XMLInput:
		return r.openXML(file)
	default:
		if format == conf.KeyValueInput {
			r.keySeparator = []byte(conf.KeyValueSeparator.Get(r.props))
		}
		r.decoder = r.lines
		return r.lines.Open(file)
	}
	return nil
}

// openTable returns the reader of the open file's rows, for the wanted columns or, with none, for all.
func (r *Reader) openTable(wanted []string) (table, error) {
	if r.file.Kind == content.Parquet {
		return r.openParquet(wanted)
	}
	return r.lines.OpenRows(r.file, wanted)
}

func (r *Reader) openXML(file *source.File) (err error) {
	var text io.Reader = file
	start, end := file.Range()
	switch {
	case start == end:
		text = strings.NewReader("")
	case start > 0:
		text, err = file.From(start)
	}
	r.decoder = xml.NewDecoder(text, start, end, file.Stored && file.Piece.Length < file.Piece.Size, r.props)
	return err
}

// Shape says how a record is written to a command.
type Shape int

// The shapes of record.
const (
	// Line is a line of a text. Whether its key goes before it depends on the input format, as in Hadoop.
	Line Shape = iota
	// Complete is a record that says all by itself, such as a row in JSON.
	Complete
	// Pair is a key and a value.
	Pair
	// Content is all the bytes of a file, to which no line end may be added.
	Content
)

// Shape returns the shape of the current piece's records.
func (r *Reader) Shape() Shape {
	switch r.decoder.(type) {
	case *wholeDecoder:
		return Content
	case *rowDecoder, *pathDecoder:
		return Complete
	case keyedDecoder:
		return Pair
	}
	return Line
}
