package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
)

const jsonSpace = " \t\r\n"

// IsJSON reports whether a text starts like a JSON object or an array of them, and not like a header such as [id],[name].
// JSON lines may start with the stump of an object, as a log does that was cut by size.
func IsJSON(head []byte) bool {
	head = bytes.TrimLeft(head, jsonSpace)
	if len(head) == 0 || head[0] != '{' && head[0] != '[' {
		first, _, _ := bytes.Cut(head, []byte("\n"))
		return bytes.HasSuffix(bytes.TrimSpace(first), []byte("}")) && IsObjectOnSecondLine(head)
	}
	rest := bytes.TrimLeft(head[1:], jsonSpace)
	return len(rest) == 0 || bytes.ContainsAny(rest[:1], `"{}[]`)
}

// IsObjectOnSecondLine tells JSON lines whose first line is damaged from an object that spans lines.
func IsObjectOnSecondLine(head []byte) bool {
	first := bytes.SplitN(head, []byte("\n"), 3)
	return len(first) > 1 && bytes.HasPrefix(first[1], []byte("{")) && json.Valid(first[1])
}

// JSONReader is a [row.Reader] of JSON objects.
type JSONReader struct {
	Range

	scanner *lines.Scanner
	// isDocument means that the objects may span lines and be in arrays, and inArray that an array is open.
	isDocument, inArray bool
	limit               int
	decoder             row.JSONDecoder
	wanted              []string
	notation            row.Notation
	// members holds the index of each wanted name in the object last read, or mismatch why there is none.
	members      []int
	mismatch     error
	has          []bool
	values       []row.Value
	text, joined []byte
	offset       int64
}

// NewJSONReader reads an object from each line or, in a document, objects and arrays of objects that lie anyhow.
// An object has at most limit bytes. With nothing wanted, a row holds the values of all its members.
func NewJSONReader(s *lines.Scanner, isDocument bool, limit int, wanted []string, notation row.Notation) *JSONReader {
	return &JSONReader{
		Range: wholeText(s), scanner: s, isDocument: isDocument, limit: limit, wanted: wanted, notation: notation, has: make([]bool, len(wanted)),
	}
}

// Names implements [row.Reader]. It returns nil, since each row has its own.
func (r *JSONReader) Names() []string { return nil }

// RowNames returns the names that the row last read has.
func (r *JSONReader) RowNames() []string { return r.decoder.Names }

// Has reports whether any row so far has had the wanted name with that index.
func (r *JSONReader) Has(column int) bool { return r.has[column] }

// Offset returns where the row last read starts.
func (r *JSONReader) Offset() int64 { return r.offset }

// Text returns the row last read. If that is good, it is one line.
func (r *JSONReader) Text() []byte { return r.text }

// Next implements [row.Reader].
func (r *JSONReader) Next() ([]row.Value, error) {
	next := r.nextLine
	if r.isDocument {
		next = r.nextObject
	}
	if err := next(); err != nil {
		return nil, err
	}
	all, err := r.decoder.Decode(r.text)
	if err != nil {
		return nil, err
	}
	if r.decoder.Renamed {
		r.members, r.mismatch = row.Match(r.wanted, r.decoder.Names)
		for i := range min(len(r.has), len(r.members)) {
			r.has[i] = r.has[i] || r.members[i] >= 0
		}
	}
	if r.isDocument {
		r.joinLines()
	}
	if r.mismatch != nil {
		return nil, &row.BadError{Err: r.mismatch}
	}
	r.values = r.values[:0]
	for _, member := range r.members {
		var v row.Value
		if member >= 0 {
			v = all[member]
		}
		if v.Kind == row.String {
			v.Bits = int64(r.notation)
		}
		r.values = append(r.values, v)
	}
	return r.values, nil
}

// joinLines drops the line ends of a valid object, which can only lie between its tokens, and its indentation.
func (r *JSONReader) joinLines() {
	r.joined = r.joined[:0]
	for line := range bytes.FieldsFuncSeq(r.text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		r.joined = append(r.joined, bytes.Trim(line, jsonSpace)...)
	}
	r.text = r.joined
}

func (r *JSONReader) nextLine() error {
	for {
		r.text, r.offset = nil, r.scanner.Offset()
		if r.offset > r.Last {
			return r.End()
		}
		line, ok := r.scanner.Next()
		if !ok {
			return r.End()
		}
		r.text = bytes.TrimPrefix(line, []byte(byteOrderMark)) // Files that were joined have one in the middle.
		if !isBlank(r.text, ' ') {
			return nil
		}
	}
}

func (r *JSONReader) nextObject() error {
	for s := r.scanner; ; s.Discard(1) {
		r.text, r.offset = nil, s.Offset()
		next := s.Peek(1)
		switch {
		case len(next) == 0 && r.inArray:
			return cmp.Or(s.Err(), errors.New("it is cut short: its JSON array never closes"))
		case len(next) == 0 || r.offset > r.Last:
			return r.End()
		case next[0] == '{':
			return r.cutObject()
		case next[0] == '[' && !r.inArray, next[0] == ']' && r.inArray:
			r.inArray = !r.inArray
		case !bytes.ContainsAny(next, jsonSpace+","):
			return fmt.Errorf("rows of JSON must be objects, or in an array of objects, but it has %s at offset %d", row.Quote(s.Peek(20)), r.offset)
		}
	}
}

// cutObject finds the end of the object that the scanner stands at. It follows only strings and braces.
func (r *JSONReader) cutObject() error {
	var text []byte
	for at, depth, inString := 0, 0, false; ; at++ {
		if at >= len(text) {
			text = r.scanner.Peek(min(2*at+1024, r.limit))
		}
		switch {
		case at >= r.limit:
			return fmt.Errorf("%w: it has more than %d bytes at offset %d; raise %s", lines.ErrTooLong, r.limit, r.offset, conf.MaxRecordBytes.Name())
		case at >= len(text):
			return cmp.Or(r.scanner.Err(), errors.New("it is cut short: its last JSON object never closes"))
		case text[at] == '"':
			inString = !inString
		case inString && text[at] == '\\':
			at++
		case !inString && text[at] == '{':
			depth++
		case !inString && text[at] == '}':
			depth--
		}
		if depth == 0 {
			r.text = text[:at+1]
			r.scanner.Discard(at + 1)
			return nil
		}
	}
}
