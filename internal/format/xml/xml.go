// Package xml cuts a text into the records that lie between two marks, as Hadoop's StreamXmlRecordReader does.
//
// A record belongs to the piece in which its first mark starts. A map that starts in the middle of a file takes the
// first such mark for the start of a record. That is wrong only if a record holds the mark once more, and the map that
// reads that record notices it.
package xml

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
)

var openCDATA, closeCDATA = []byte("<![CDATA["), []byte("]]>")

// Decoder yields the records of one range of a text, with their marks.
type Decoder struct {
	begin, end []byte
	scanner    *bufio.Scanner
	limit      int
	// offset is that of the record last read, and next that of the first byte which the scanner still holds.
	offset, next int64
	// stop is where the range ends. isCut means that another map reads on from there.
	stop  int64
	isCut bool

	// These describe the open record, of which searched bytes have been looked at. depth is 0 between records.
	searched, depth int
	inCDATA         bool
	// inTag means that the rest of an opening tag comes next, and quote is the quote that is open in it, or 0.
	inTag bool
	quote byte
	// isCutShort means that the text has ended inside the record last read.
	isCutShort bool
}

// NewDecoder reads the records that begin before the offset stop. The text stands at the offset start.
func NewDecoder(text io.Reader, start, stop int64, isCut bool, p conf.Properties) *Decoder {
	d := &Decoder{
		begin: []byte(conf.RecordBegin.Get(p)), end: []byte(conf.RecordEnd.Get(p)), limit: conf.MaxRecordBytes.Get(p),
		scanner: bufio.NewScanner(text), next: start, stop: stop, isCut: isCut,
	}
	d.scanner.Buffer(make([]byte, 0, min(d.limit, 64<<10)), d.limit+d.margin())
	d.scanner.Split(d.split)
	return d
}

// Next returns the next record, or [io.EOF].
func (d *Decoder) Next() ([]byte, error) {
	switch ok := d.scanner.Scan(); {
	case ok && d.isCutShort && d.scanner.Err() == nil:
		return d.scanner.Bytes(), &row.BadError{Err: fmt.Errorf("the file ends before %s: it is cut short, or that is not the mark that ends a record", d.end)}
	case ok && !d.isCutShort:
		return d.scanner.Bytes(), nil
	case errors.Is(d.scanner.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("%w: no %s follows within %d bytes of offset %d; check that mark, or raise %s",
			lines.ErrTooLong, d.end, d.limit, d.offset, conf.MaxRecordBytes.Name())
	}
	return nil, cmp.Or(d.scanner.Err(), io.EOF)
}

// Offset returns where the record last read starts.
func (d *Decoder) Offset() int64 { return d.offset }

// KeyValue makes the record the key, as Hadoop does.
func (d *Decoder) KeyValue(record []byte) (key, value []byte) { return record, []byte{} }

func (d *Decoder) margin() int { return len(d.begin) + len(d.end) + len(openCDATA) }

func (d *Decoder) split(data []byte, atEOF bool) (advance int, record []byte, err error) {
	// Marks are looked for only where any two of them would fit.
	sure := len(data)
	if !atEOF {
		sure -= d.margin()
	}
	if d.depth == 0 {
		advance = d.findBegin(data, 0, sure)
		d.next += int64(advance)
		if d.next >= d.stop {
			return 0, nil, bufio.ErrFinalToken
		}
		if advance >= sure {
			return advance, nil, nil
		}
		d.offset = d.next
		d.enter(0)
		data, sure = data[advance:], sure-advance
	}
	d.findEnd(data, sure)
	if d.depth > 0 && !atEOF {
		return advance, nil, nil
	}
	if d.depth > 0 {
		d.isCutShort, d.depth, d.searched = true, 0, len(data)
	}
	if d.isCut && d.findBegin(data, 1, d.searched) < d.searched {
		return 0, nil, fmt.Errorf("the record at offset %d holds %s once more, so the file cannot be cut between records; add -D %s=true",
			d.offset, d.begin, conf.InputUnsplit.Name())
	}
	d.next += int64(d.searched)
	return advance + d.searched, data[:d.searched], nil
}

// findBegin returns the place of the first mark that begins a record between from and to, or else the later of the two.
func (d *Decoder) findBegin(data []byte, from, to int) int {
	for from < to {
		at := find(data, d.begin, from, to)
		// The mark "<row" does not stand for "<rows>".
		after := at + len(d.begin)
		if at == to || d.begin[0] != '<' || !isNameByte(data[after-1]) || after == len(data) || !isNameByte(data[after]) {
			return at
		}
		from = at + 1
	}
	return max(from, to)
}

// findEnd follows the open record until it ends, or as far as the offset sure.
func (d *Decoder) findEnd(data []byte, sure int) {
	for d.depth > 0 && d.searched < sure {
		if d.inTag {
			d.followTag(data)
			continue
		}
		closing := d.end
		if d.inCDATA {
			closing = closeCDATA
		}
		end := find(data, closing, d.searched, sure)
		cdata := end
		if !d.inCDATA {
			cdata = find(data, openCDATA, d.searched, end)
		}
		switch begin := d.findBegin(data, d.searched, cdata); {
		case begin < cdata && d.inCDATA:
			d.searched = begin + 1
		case begin < cdata:
			d.enter(begin)
		case cdata < end:
			d.inCDATA, d.searched = true, cdata+len(openCDATA)
		case end == sure:
			d.searched = sure
		case d.inCDATA:
			d.inCDATA, d.searched = false, end+len(closing)
		default:
			d.depth, d.searched = d.depth-1, end+len(closing)
		}
	}
}

// enter passes the first mark, which starts at the offset at. If that is only the start of a tag, such as "<node",
// the element may close itself.
func (d *Decoder) enter(at int) {
	d.depth, d.searched, d.quote = d.depth+1, at+len(d.begin), 0
	d.inTag = bytes.LastIndexAny(d.begin, "<>") == 0 && d.begin[0] == '<' && bytes.HasPrefix(d.end, []byte("</"))
	if d.inTag {
		d.searched = at + 1
	}
}

// followTag passes one byte of an opening tag.
func (d *Decoder) followTag(data []byte) {
	switch b := data[d.searched]; {
	case b == '<':
		d.inTag = false
		return
	case b == d.quote:
		d.quote = 0
	case d.quote != 0:
	case b == '"' || b == '\'':
		d.quote = b
	case b == '>':
		d.inTag = false
		if data[d.searched-1] == '/' {
			d.depth--
		}
	}
	d.searched++
}

// find returns the first place from from on, and before to, at which mark starts, or else to.
func find(data, mark []byte, from, to int) int {
	if i := bytes.Index(data[from:min(to+len(mark)-1, len(data))], mark); i >= 0 {
		return from + i
	}
	return to
}

func isNameByte(b byte) bool {
	return b >= 0x80 || b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' || b == '_' || b == '-' || b == '.' || b == ':'
}
