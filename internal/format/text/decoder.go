package text

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/format/table"
)

const byteOrderMark = "\xef\xbb\xbf"

// Decoder yields the records that start in one piece of a text. One Decoder serves file after file, with one buffer.
type Decoder struct {
	settings settings
	scanner  *lines.Scanner

	tables table.Options

	file   *source.File
	layout layout
	// asRows means that the file was opened with [Decoder.OpenRows].
	asRows bool
	// last is the offset of the last byte at which a record of the piece may start.
	last int64
	// mustEndAtLast means that the next map takes a row to start right after last.
	mustEndAtLast bool
	// textStart is the size of the byte order mark that was passed over, which counts as part of the first record.
	textStart int64
	// offset is where the record last read starts.
	offset  int64
	dropped int64
}

// settings is what the job's properties say about reading.
type settings struct {
	delimiter string
	// exact means that pieces start and end on record boundaries.
	exact       bool
	headerLines int
	limit       int
	// dropFrom is the length, ending included, from which a record is dropped.
	dropFrom int64
}

// NewDecoder returns the Decoder of a job. Call [Decoder.Open] for each file, and [Decoder.Release] at the end.
func NewDecoder(p conf.Properties) *Decoder {
	s := settings{
		delimiter: conf.RecordDelimiter.Get(p), exact: conf.InputFormat.Get(p) == conf.NLineInput,
		headerLines: conf.HeaderLines.Get(p), limit: conf.MaxRecordBytes.Get(p), dropFrom: int64(conf.SkipLinesFrom.Get(p)),
	}
	if s.dropFrom == 0 {
		s.dropFrom = math.MaxInt64
	}
	return &Decoder{settings: s, scanner: lines.NewScanner(s.delimiter, s.limit), tables: tableOptions(p)}
}

// IsDocument reports whether a text is XML or JSON that spans lines, which is never cut.
func IsDocument(name string, head []byte) bool { return layoutOf(name, head).shape == document }

// Open goes to the first record of a file's piece.
func (d *Decoder) Open(file *source.File) error {
	d.begin(file, false)
	d.scanner.SetDelimiter(d.settings.delimiter)
	if d.settings.delimiter == "" {
		d.layout = layoutOf(file.Name, file.Head)
	}
	if d.layout.shape == document {
		d.scanner.SetDelimiter("\n")
	}
	d.scanner.Reset(file, 0)
	if err := d.skipHeader(); err != nil {
		return d.explain(err)
	}
	return d.explain(d.findRange())
}

func (d *Decoder) begin(file *source.File, asRows bool) {
	d.file, d.asRows, d.layout, d.last, d.mustEndAtLast = file, asRows, layout{}, math.MaxInt64, false
}

// skipHeader passes over what a text may begin with.
func (d *Decoder) skipHeader() error {
	d.scanner.TrimPrefix(byteOrderMark)
	d.textStart = d.scanner.Offset()
	if d.settings.headerLines == 0 {
		return nil
	}
	isOutput, err := d.file.IsJobOutput()
	if isOutput || err != nil {
		return err
	}
	for n, ok := 0, true; ok && n < d.settings.headerLines; n++ {
		if d.layout.shape == tableRows {
			_, ok = d.scanner.NextRow(d.layout.quoting)
		} else {
			ok = d.scanner.Skip()
		}
	}
	return d.scanner.Err()
}

// Next returns the next record without its ending, or [io.EOF].
func (d *Decoder) Next() (record []byte, err error) {
	for {
		d.offset = d.nextOffset()
		if d.offset > d.last {
			return nil, d.checkCut()
		}
		var ok bool
		if d.layout.shape == tableRows {
			record, ok = d.scanner.NextRow(d.layout.quoting)
		} else {
			record, ok = d.scanner.Next()
		}
		if ok && d.scanner.Offset()-d.offset < d.settings.dropFrom {
			return record, nil
		}
		if !ok && !d.dropOversized() {
			return nil, d.stop()
		}
		d.dropped++
	}
}

// checkCut returns [io.EOF] if the piece's last record has ended where the next piece's first begins.
func (d *Decoder) checkCut() error {
	if d.mustEndAtLast && d.offset != d.last+1 {
		return fmt.Errorf("it cannot be cut between rows near offset %d, because a field in quotes there looks like rows itself; add -D %s=true",
			d.last, conf.InputUnsplit.Name())
	}
	return io.EOF
}

// stop says why the scanner has given no record. A line that is too long is only a bad record, because its end can be found.
func (d *Decoder) stop() error {
	err := d.scanner.Err()
	if err == nil {
		return io.EOF
	}
	explained := d.explain(err)
	if errors.Is(err, lines.ErrTooLong) && d.layout.shape != tableRows && d.scanner.Skip() {
		return &row.BadError{Err: explained}
	}
	return explained
}

func (d *Decoder) explain(err error) error {
	if !errors.Is(err, lines.ErrTooLong) {
		return err
	}
	err = fmt.Errorf("%w: it has more than %d bytes at offset %d; raise %s", err, d.settings.limit, d.scanner.Offset(), conf.MaxRecordBytes.Name())
	if !d.asRows {
		err = fmt.Errorf("%w, or drop such lines with %s", err, conf.SkipLinesFrom.Name())
	}
	if d.layout.shape == tableRows {
		return fmt.Errorf("%w; or a quote opens there and never closes", err)
	}
	return err
}

func (d *Decoder) nextOffset() int64 {
	if offset := d.scanner.Offset(); offset != d.textStart {
		return offset
	}
	return 0
}

// dropOversized passes over a record that is too long to hold, if the job would drop it anyway.
func (d *Decoder) dropOversized() bool {
	return errors.Is(d.scanner.Err(), lines.ErrTooLong) && d.settings.dropFrom <= int64(d.settings.limit) && d.scanner.Skip()
}

// Block returns many records at once, each followed by LF, where the file has them in that form.
// When it returns nothing, call Next.
func (d *Decoder) Block() []byte {
	switch {
	case d.nextOffset() > d.last || d.settings.dropFrom != math.MaxInt64:
		return nil
	case d.layout.shape == tableRows:
		return d.scanner.RowBlock(d.layout.quoting, d.last)
	}
	return d.scanner.Block(d.last)
}

// Offset returns where the record last read starts in its file, after decompression.
func (d *Decoder) Offset() int64 { return d.offset }

// Dropped returns how many lines of all files were dropped for their length.
func (d *Decoder) Dropped() int64 { return d.dropped }

// Release gives up the buffer.
func (d *Decoder) Release() { d.scanner.Release() }
