package lines

import "bytes"

// Quoting is the grammar of a table such as CSV. A quote opens a field only at its start, spaces aside, and a doubled
// quote stands for one.
type Quoting struct {
	Separator byte
	// IsGuess means that Separator may be wrong. Any of the usual ones then ends a field, so that no row is torn.
	IsGuess bool
	// Backslash means that a backslash escapes the next byte inside quotes, as Spark and MySQL write.
	Backslash bool
	// IsOff means that a quote is an ordinary character.
	IsOff bool
	// Width is the number of fields in a row, if a header has given it.
	Width int
}

// Separators holds the bytes that usually stand between fields.
const Separators = ",;\t|"

func (q Quoting) separates(b byte) bool {
	return b == q.Separator || q.IsGuess && (b == ',' || b == ';' || b == '\t' || b == '|')
}

// MayBeOff reports whether tables with this separator are often written without any quoting.
func (q Quoting) MayBeOff() bool { return q.Separator == '\t' || q.Separator == '|' }

// Scanned is what [Quoting.Scan] found in a line.
type Scanned struct {
	// Open means that the line ends inside quotes.
	Open bool
	// Broken means that the field which was open before the line does not close as a quoted field must.
	// Its opening quote was then just a character, and the line was not scanned any further.
	Broken bool
	// Stray means that the line has a quote where none belongs.
	Stray bool
	// Separators counts those outside quotes.
	Separators int
}

// Scan follows the quotes of a line, which starts inside a quoted field if open is set.
func (q Quoting) Scan(line []byte, open bool) Scanned { return q.scan(line, open, true) }

// scan leaves out the counting where only the quotes matter.
func (q Quoting) scan(line []byte, open, counts bool) (s Scanned) {
	continues := open
	for at := 0; ; {
		if open {
			at = q.closingQuote(line, at)
			if at < 0 {
				s.Open = true
				return s
			}
			rest := bytes.TrimLeft(line[at:], " ")
			if len(rest) > 0 && !q.separates(rest[0]) {
				s.Stray, s.Broken = true, continues
			}
			if s.Broken {
				return s
			}
			continues = false
		}
		outside, _, found := bytes.Cut(line[at:], []byte{'"'})
		if counts {
			s.Separators += bytes.Count(outside, []byte{q.Separator})
		}
		if !found {
			return s
		}
		at += len(outside)
		before := bytes.TrimRight(line[:at], " ")
		open = len(before) == 0 || q.separates(before[len(before)-1])
		s.Stray = s.Stray || !open
		at++
	}
}

// closingQuote returns the position after the quote that closes the field which is open at at, or -1.
func (q Quoting) closingQuote(line []byte, at int) int {
	for {
		i := bytes.IndexByte(line[at:], '"')
		if i < 0 {
			return -1
		}
		inside := line[at : at+i]
		at += i + 1
		switch {
		case q.Backslash && (len(inside)-len(bytes.TrimRight(inside, `\`)))%2 == 1:
		case at < len(line) && line[at] == '"':
			at++
		default:
			return at
		}
	}
}

// NextRow is [Scanner.Next] for a table. A row goes on while a quoted field is open, and the line ends
// inside it stay as they are. A quote that never closes properly is an ordinary character.
func (s *Scanner) NextRow(q Quoting) ([]byte, bool) {
	start := s.Offset()
	first, ok := s.Next()
	if !ok || q.IsOff || s.Offset() <= s.unquoted {
		return first, ok
	}
	return s.finishRow(q, start, first)
}

// finishRow returns the row whose first line, which starts at an offset and may hold quotes, has just been read.
func (s *Scanner) finishRow(q Quoting, start int64, first []byte) ([]byte, bool) {
	before, _, _ := bytes.Cut(s.buf[s.next:], []byte{'"'})
	s.unquoted = s.Offset() + int64(len(before))
	if !q.scan(first, false, false).Open {
		return first, true
	}
	// Many tables with tabs or bars have no quoting. If two of their quotes seem to enclose separators, and every
	// line between them has as many as the first, each is a row of its own.
	second, separators := s.Offset(), bytes.Count(first, []byte{q.Separator})
	areRows := separators > 0 && q.MayBeOff() && (q.IsGuess || separators == q.Width-1)
	encloses := areRows && q.Scan(first, false).Separators < separators
	s.held = start
	defer func() { s.held = nothingHeld }()
	for {
		size := int(s.Offset() - start)
		line, ok := s.Next()
		size += len(line)
		scanned := q.scan(line, true, areRows)
		areRows = areRows && bytes.Count(line, []byte{q.Separator}) == separators
		encloses = encloses || scanned.Separators < separators
		if size > s.limit {
			s.err = ErrTooLong
		}
		switch {
		case s.err != nil:
			s.rewind(start)
			return nil, false
		case !ok || scanned.Broken || areRows && encloses && !scanned.Open:
			s.rewind(second)
			return s.buf[start-s.base:][:len(first):len(first)], true
		case !scanned.Open:
			return s.buf[start-s.base:][:size:size], true
		}
	}
}

// rewind goes back to an offset that the buffer still holds.
func (s *Scanner) rewind(offset int64) { s.next, s.plain, s.unquoted = int(offset-s.base), 0, 0 }

// RowBlock is [Scanner.Block] for a table. It stops before a row of several lines.
func (s *Scanner) RowBlock(q Quoting, last int64) []byte {
	block := s.Block(last)
	for at := 0; ; {
		i := bytes.IndexByte(block[at:], '"')
		if i < 0 {
			return block
		}
		start := at + bytes.LastIndexByte(block[at:at+i], '\n') + 1
		at += i + bytes.IndexByte(block[at+i:], '\n') + 1
		if q.scan(block[start:at-1], false, false).Open {
			s.next -= len(block) - start
			return block[:start]
		}
	}
}
