// Package lines cuts a stream of bytes into records, without copying or allocating for each.
package lines

import (
	"bytes"
	"errors"
	"io"
	"math"
	"sync"
)

// ErrTooLong stops a [Scanner] before a record that exceeds its limit. [Scanner.Skip] gets past it.
var ErrTooLong = errors.New("the record is too long")

// BufferSize is how much a Scanner reads at once: enough to make system calls rare, little enough to stay in cache.
const BufferSize = 256 << 10

const nothingHeld = math.MaxInt64

var buffers = sync.Pool{New: func() any { return new([BufferSize]byte) }}

// Scanner reads records that end in a delimiter or, without one, in LF, CRLF or CR.
// An unterminated last record counts. What it returns is valid until the next call.
type Scanner struct {
	source    io.Reader
	delimiter []byte
	limit     int

	// buf[next:] is unread, and buf[0] is at offset base of the stream.
	buf  []byte
	next int
	base int64
	// buf[next:plain] holds no CR. With a delimiter, plain stays 0.
	plain int
	// held is the offset of a row that is being put together from lines, which the buffer must keep.
	held int64
	// unquoted is an offset before which the unread bytes hold no quote.
	unquoted int64
	// err is how the source ended, or ErrTooLong.
	err, sourceErr error
}

// NewScanner returns a Scanner for records of at most limit bytes. Give it a source with [Scanner.Reset].
func NewScanner(delimiter string, limit int) *Scanner {
	return &Scanner{delimiter: []byte(delimiter), limit: limit, buf: buffers.Get().(*[BufferSize]byte)[:0], sourceErr: io.EOF}
}

// ScanBytes returns a Scanner of the lines of a text. It takes no Reset and no Release.
func ScanBytes(text []byte) *Scanner {
	return &Scanner{limit: len(text), buf: text, held: nothingHeld, sourceErr: io.EOF}
}

// Reset starts on a source whose first byte is at offset.
func (s *Scanner) Reset(source io.Reader, offset int64) {
	*s = Scanner{source: source, delimiter: s.delimiter, limit: s.limit, buf: s.buf[:0], base: offset, held: nothingHeld}
}

// SetDelimiter changes what ends a record. Call it before [Scanner.Reset].
func (s *Scanner) SetDelimiter(delimiter string) { s.delimiter = []byte(delimiter) }

// Release gives up the buffer. The Scanner and its records must not be used afterwards.
func (s *Scanner) Release() {
	if cap(s.buf) == BufferSize {
		buffers.Put((*[BufferSize]byte)(s.buf[:BufferSize]))
	}
	s.buf = nil
}

// Offset returns where the next record starts.
func (s *Scanner) Offset() int64 { return s.base + int64(s.next) }

// Err returns why reading stopped, or nil at the end of the source.
func (s *Scanner) Err() error { return s.err }

// Next returns the next record without its ending, or false if there is none.
func (s *Scanner) Next() ([]byte, bool) {
	if s.next < s.plain {
		text := s.buf[s.next:s.plain]
		if i := bytes.IndexByte(text, '\n'); uint(i) <= uint(s.limit) {
			s.next += i + 1
			return text[:i:i], true
		}
	}
	return s.scan(true)
}

// Block returns as many whole records as are at hand and end in a plain LF, endings included,
// stopping after the one that holds offset last. It may return nothing where Next would not.
func (s *Scanner) Block(last int64) []byte {
	if s.next >= s.plain {
		return nil
	}
	text := s.buf[s.next:s.plain]
	text = text[:min(len(text), s.limit)]
	n := bytes.LastIndexByte(text, '\n') + 1
	if stop := max(last-s.Offset(), 0); stop < int64(n) {
		n = int(stop) + bytes.IndexByte(text[stop:], '\n') + 1
	}
	s.next += n
	return text[:n]
}

// Skip passes over one record of any length, and reports whether there was one.
func (s *Scanner) Skip() bool {
	s.err = nil
	_, ok := s.scan(false)
	return ok
}

// TrimPrefix passes over prefix if the unread bytes start with it.
func (s *Scanner) TrimPrefix(prefix string) {
	if bytes.HasPrefix(s.Peek(len(prefix)), []byte(prefix)) {
		s.next += len(prefix)
	}
}

// Peek returns the next n bytes and leaves them unread. It returns fewer if the source ends, or if it fails,
// which sets [Scanner.Err].
func (s *Scanner) Peek(n int) []byte {
	for len(s.buf)-s.next < n && s.sourceErr == nil {
		s.fill()
	}
	if len(s.buf)-s.next < n && !s.ended() {
		s.err = s.sourceErr
	}
	return s.buf[s.next:min(s.next+n, len(s.buf))]
}

// Buffered returns the unread bytes that are at hand, but no more than a record may have.
func (s *Scanner) Buffered() []byte { return s.buf[s.next:min(s.next+s.limit, len(s.buf))] }

// Discard passes over n bytes that Peek or Buffered has returned.
func (s *Scanner) Discard(n int) { s.next += n }

func (s *Scanner) ended() bool { return s.sourceErr != nil && errors.Is(s.sourceErr, io.EOF) }

// scan reads until it has a whole record. Unless it must keep the record, it holds only its last bytes.
func (s *Scanner) scan(keep bool) ([]byte, bool) {
	start, searched := s.Offset(), 0
	for s.err == nil {
		at, width := s.findEnding(s.next + searched)
		searched = at - s.next
		if width == 0 && s.ended() {
			at = len(s.buf)
		}
		switch {
		case keep && at-s.next > s.limit:
			s.err = ErrTooLong
		case width > 0 || s.ended():
			record := s.buf[s.next:at:at]
			s.next = at + width
			return record, s.Offset() > start
		case s.sourceErr != nil:
			s.err = s.sourceErr
		default:
			if !keep {
				s.next, searched = at, 0
			}
			s.fill()
		}
	}
	return nil, false
}

// findEnding returns the position and width of the first record ending at or after from.
// If the buffer holds none for certain, the width is 0 and the position is where to search again.
func (s *Scanner) findEnding(from int) (at, width int) {
	if len(s.delimiter) > 0 {
		if i := bytes.Index(s.buf[from:], s.delimiter); i >= 0 {
			return from + i, len(s.delimiter)
		}
		return max(from, len(s.buf)-len(s.delimiter)+1), 0
	}
	s.plain = max(s.plain, from)
	if i := bytes.IndexByte(s.buf[s.plain:], '\r'); i >= 0 {
		s.plain += i
	} else {
		s.plain = len(s.buf)
	}
	if i := bytes.IndexByte(s.buf[from:s.plain], '\n'); i >= 0 {
		return from + i, 1
	}
	switch rest := s.buf[s.plain:]; {
	case len(rest) == 0, len(rest) == 1 && !s.ended():
		return s.plain, 0
	case len(rest) > 1 && rest[1] == '\n':
		return s.plain, 2
	}
	return s.plain, 1
}

// fill moves the bytes that are still needed to the front, doubles a full buffer, and reads once.
func (s *Scanner) fill() {
	if done := int(min(s.Offset(), s.held) - s.base); done > 0 {
		s.buf = s.buf[:copy(s.buf, s.buf[done:])]
		s.base, s.plain, s.next = s.base+int64(done), max(s.plain-done, 0), s.next-done
	}
	if len(s.buf) == cap(s.buf) {
		size := min(2*len(s.buf), max(s.limit, len(s.buf))+BufferSize)
		s.buf = append(make([]byte, 0, size), s.buf...)
	}
	var n int
	n, s.sourceErr = s.source.Read(s.buf[len(s.buf):min(cap(s.buf), len(s.buf)+BufferSize)])
	s.buf = s.buf[:len(s.buf)+n]
}
