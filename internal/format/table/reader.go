// Package table reads the rows of CSV and its kin, and of JSON lines. It finds a table's dialect and header by itself.
// The grammar of quotes is that of [lines.Quoting].
package table

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
)

// Options is what a job says about its tables. With the zero value, each file speaks for itself.
type Options struct {
	Separator byte
	// HeaderLine is the number of the header's line. With Names it is that of the last line above the rows.
	HeaderLine int
	// Names names the columns of a table that has no header.
	Names    []string
	Notation row.Notation
	// Encoding is that of the cells which are not UTF-8.
	Encoding *charmap.Charmap
}

// Range narrows a reader to a part of its text. Before the first row, the caller may set it and move the scanner to the
// start of any row.
type Range struct {
	// Last is the last offset at which a row may start.
	Last int64
	// End returns the reader's error once the scanner is past Last or has stopped.
	End func() error
}

func wholeText(s *lines.Scanner) Range {
	return Range{math.MaxInt64, func() error { return cmp.Or(s.Err(), io.EOF) }}
}

// Reader is a [row.Reader] of CSV.
type Reader struct {
	Range

	scanner *lines.Scanner
	options Options
	quoting lines.Quoting
	// isPadded means that the spaces around a field are not part of it.
	isPadded bool
	// skipped counts the lines above the head, and origin says where the names come from.
	skipped int
	origin  string
	names   []string
	// A row has a field for each name, or as many as the header, or width, which is usual. Those past the names are empty.
	width, headerWidth int
	notations          []row.Notation
	repeats            repeats
	picks              []pick
	wantsAll           bool
	values             []row.Value

	// text holds the rows at hand, and starts at offset base. ends describes the row last read: it holds the position
	// before its first field, and the end of each field.
	text []byte
	base int64
	ends []int32
	// Of the index, rows is unread, and the next row starts after ends[at].
	index *index
	rows  []uint16
	at    int
	// pause counts the rows to read without the index, which has just been of no use.
	pause   int
	isASCII bool
	// slowEnds holds the ends of a row outside the index, and spare the cells that differ from their spelling.
	slowEnds []int32
	spare    []byte
}

// pick says where the text of a wanted column goes.
type pick struct {
	column int
	text   *[]byte
}

var indexes = sync.Pool{New: func() any { return new(index) }}

// NewReader reads the header of the text at whose start a scanner stands. With nothing wanted, it reads all columns.
func NewReader(s *lines.Scanner, wanted []string, o Options) (*Reader, error) {
	r := &Reader{Range: wholeText(s), scanner: s, options: o, ends: []int32{-1, 0}}
	if err := r.readHeader(wanted); err != nil {
		return nil, err
	}
	return r, r.selectColumns(wanted)
}

// Names implements [row.Reader]. An empty name becomes column3 or the like, and the second of two names gets _2.
func (r *Reader) Names() []string { return r.names }

// Quoting returns the table's dialect.
func (r *Reader) Quoting() lines.Quoting { return r.quoting }

// Offset returns where the row last read starts.
func (r *Reader) Offset() int64 { return r.base + int64(r.ends[0]) + 1 }

// Text returns the row last read, without its line end.
func (r *Reader) Text() []byte {
	if len(r.text) == 0 {
		return nil
	}
	return withoutReturn(r.text[r.ends[0]+1 : r.ends[len(r.ends)-1]])
}

// Next implements [row.Reader]. It passes over blank rows and repeats of the header.
func (r *Reader) Next() ([]row.Value, error) {
	for {
		var flaw error
		r.spare = r.spare[:0]
		if len(r.rows) > 0 || r.refill() {
			r.ends = r.index.ends[r.at : int(r.rows[0])+1]
			r.at, r.rows = int(r.rows[0]), r.rows[1:]
		} else if flaw = r.readSlowly(); len(r.ends) == 1 {
			r.ends = append(r.ends, 0)
			return nil, flaw
		}
		text, ends := r.text, r.ends
		if len(ends)-1 != r.width || r.width != len(r.names) || flaw != nil || r.repeats.mayBeFiller(text[ends[0]+1:ends[1]]) {
			isFiller, err := r.examine(flaw)
			if err != nil {
				return nil, err
			} else if isFiller {
				continue
			}
			text = r.text
		}
		for _, p := range r.picks {
			cell := text[ends[p.column]+1 : ends[p.column+1]]
			if r.isPadded || len(cell) > 0 && (cell[0] <= '"' || cell[len(cell)-1] == '\r') {
				cell = r.cell(cell)
			}
			*p.text = cell
		}
		if !r.isASCII {
			return r.decodeValues()
		}
		return r.values, nil
	}
}

// refill indexes the next rows, and reports whether there are any that the index can serve.
func (r *Reader) refill() bool {
	if r.pause > 0 {
		r.pause--
		return false
	}
	if r.index == nil {
		r.index = indexes.Get().(*index)
	}
	text, base := r.scanner.Buffered(), r.scanner.Offset()
	x := r.index
	rows := x.build(text, r.quoting)
	for len(rows) > 1 && base+int64(x.ends[rows[len(rows)-2]]) >= r.Last {
		rows = rows[:len(rows)-1]
	}
	if len(rows) == 0 || base > r.Last {
		r.pause = 4
		return false
	}
	r.text, r.base, r.rows, r.at, r.isASCII = text[:x.ends[rows[len(rows)-1]]+1], base, rows, 0, x.isASCII
	r.scanner.Discard(len(r.text))
	return true
}

// readSlowly reads any row, and returns what is wrong with its quotes. If there is no row, ends has no field.
func (r *Reader) readSlowly() error {
	r.text, r.base, r.isASCII = nil, r.scanner.Offset(), false
	r.ends = append(r.slowEnds[:0], -1)
	ok := r.base <= r.Last
	if ok {
		r.text, ok = r.scanner.NextRow(r.quoting)
	}
	if !ok {
		if r.index != nil {
			indexes.Put(r.index)
			r.index = nil
		}
		return r.End()
	}
	ends, field, flaw := r.quoting.Split(r.ends, r.text, row.MaxColumns+1)
	ends[len(ends)-1] = int32(len(r.text))
	r.ends, r.slowEnds = ends, ends
	if flaw == nil || r.quoting.MayBeOff() {
		return nil
	}
	return fmt.Errorf("its field %d %w", field, flaw)
}

// examine looks closely at the row last read. It reports whether the row is to be passed over, or why it is bad.
func (r *Reader) examine(flaw error) (isFiller bool, err error) {
	if isBlank(r.Text(), r.quoting.Separator) || string(r.Text()) == endOfFile {
		return true, nil
	}
	fields := len(r.ends) - 1
	if fields >= len(r.names) && r.repeats.mayBeFiller(r.field(0)) {
		isFiller, err = r.repeats.isHeader(func(i int) []byte {
			name, _ := r.decode(r.cell(bytes.TrimPrefix(r.field(i), []byte(byteOrderMark))))
			return name
		})
	}
	switch {
	case isFiller || err != nil:
		return isFiller, err
	case flaw != nil:
		return false, &row.BadError{Err: flaw}
	case fields > row.MaxColumns:
		return false, &row.BadError{Err: row.ErrTooWide}
	case fields != r.width && fields != r.headerWidth && fields != len(r.names):
		return false, r.wrongWidth(fields)
	}
	if r.options.HeaderLine == 0 && r.isTotal() {
		return false, &row.BadError{Err: fmt.Errorf("it looks like a row of totals, which would count each value twice: delete it or, if it is data, set %s to the header's line",
			conf.HeaderLines.Name())}
	}
	// A note in a column without a name harms only a job that would lose it.
	for i := len(r.names); i < fields; i++ {
		if (r.wantsAll || i >= r.headerWidth) && len(bytes.TrimSpace(r.cell(r.field(i)))) > 0 {
			return false, r.wrongWidth(i + 1)
		}
	}
	return false, nil
}

// isTotal reports whether the row last read has only numbers after a word such as Total, and only notes below it.
func (r *Reader) isTotal() bool {
	if len(r.names) == 1 || !r.repeats.mayBeFiller(r.field(0)) {
		return false
	}
	label := 0
	for label < len(r.names)-2 && len(r.cell(r.field(label))) == 0 {
		label++
	}
	if !slices.Contains(totals, string(bytes.TrimRight(r.cell(r.field(label)), ": "))) {
		return false
	}
	for i := label + 1; i < len(r.names); i++ {
		if cell := r.cell(r.field(i)); !isData(cell) && !isNumberOrMissing(cell) {
			return false
		}
	}
	const reach = 1 << 10
	rest := r.text[min(int(r.ends[len(r.ends)-1])+1, len(r.text)):]
	if len(rest) < reach {
		r.text = slices.Clone(r.text) // The scanner may move its buffer when it peeks.
		rest = append(slices.Clone(rest), r.scanner.Peek(reach)...)
	}
	isRow := func(below sampleRow) bool { return below.filled > 1 || !bytes.ContainsAny(below.text, " :") }
	return len(rest) < reach && !slices.ContainsFunc(sample(rest, true, r.quoting), isRow)
}

func (r *Reader) wrongWidth(fields int) error {
	remedy := ""
	if fields > len(r.names) {
		remedy = fmt.Sprintf(": a value with %q in it needs quotes", r.quoting.Separator)
	}
	return &row.BadError{Err: fmt.Errorf("it has %s, but %s names %d%s", syntax.Count(fields, "field"), r.origin, len(r.names), remedy)}
}

func (r *Reader) field(i int) []byte { return r.text[r.ends[i]+1 : r.ends[i+1]] }

// cell returns the text of a field.
func (r *Reader) cell(field []byte) []byte {
	text, isQuoted := r.quoting.Unquote(withoutReturn(field), &r.spare)
	if r.isPadded && !isQuoted {
		return bytes.Trim(text, " ")
	}
	return text
}

// withoutReturn drops the CR that the last field of an indexed row has if the row ends in CRLF.
func withoutReturn(text []byte) []byte {
	if len(text) > 0 && text[len(text)-1] == '\r' {
		return text[:len(text)-1]
	}
	return text
}

func (r *Reader) decodeValues() ([]row.Value, error) {
	for _, p := range r.picks {
		text, ok := r.decode(*p.text)
		if !ok {
			return nil, &row.BadError{Err: notUTF8(text)}
		}
		*p.text = text
	}
	return r.values, nil
}

// decode returns a cell in UTF-8, or else as it is and false.
func (r *Reader) decode(cell []byte) ([]byte, bool) {
	isUTF8 := utf8.Valid(cell)
	if isUTF8 || r.options.Encoding == nil {
		return cell, isUTF8
	}
	start := len(r.spare)
	for _, b := range cell {
		c := r.options.Encoding.DecodeByte(b)
		if c == utf8.RuneError {
			return cell, false
		}
		r.spare = utf8.AppendRune(r.spare, c)
	}
	return r.spare[start:], true
}

func notUTF8(text []byte) error {
	return fmt.Errorf("%s is not UTF-8: name the file's encoding, such as -D %s=windows-1252 for Excel in Western Europe and the Americas",
		row.Quote(text), conf.InputEncoding.Name())
}
