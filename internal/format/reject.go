package format

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/proto/job"
)

// ErrPass makes a [ReadOptions.Screen] pass over a record.
var ErrPass = errors.New("the record is passed over")

var errLimit = errors.New("the piece has reached its limit")

// BadRecord is a record that a job cannot use, with its place. It has a Line in a text, a Row in Parquet, and
// neither if it is a whole file, is in a SequenceFile, or lies too deep in a text for the lines to be counted.
type BadRecord struct {
	File   string `json:"file"`
	Line   int64  `json:"line,omitempty"`
	Row    int64  `json:"row,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Cause  string `json:"cause"`
	// Text is valid until the next record is read.
	Text []byte `json:"-"`
}

// place names the file and the line.
func (b BadRecord) place() string {
	switch {
	case b.Line > 0:
		return fmt.Sprintf("%s, line %d", b.File, b.Line)
	case b.Row > 0:
		return fmt.Sprintf("%s, row %d", b.File, b.Row)
	case b.Offset > 0:
		return fmt.Sprintf("%s, byte %d", b.File, b.Offset)
	}
	return b.File
}

// shownBytes is how much of a record's text a message shows.
const shownBytes = 300

// String gives the place, the cause and the start of the text, on one line and without the text's control characters.
func (b BadRecord) String() string {
	if len(b.Text) == 0 {
		return b.place() + ": " + b.Cause
	}
	shown := string(b.Text[:min(len(b.Text), shownBytes)])
	if strings.ContainsFunc(shown, func(r rune) bool { return !strconv.IsPrint(r) || r == utf8.RuneError }) {
		shown = strconv.Quote(shown)
	}
	if len(b.Text) > shownBytes {
		shown += "..."
	}
	return fmt.Sprintf("%s: %s; the record is: %s", b.place(), b.Cause, shown)
}

// Failure returns the failure of a map that cannot go on without the record.
func (b BadRecord) Failure(remedy string) *mr.Failure {
	return &mr.Failure{Cause: mr.CauseRecord, Permanent: true, Message: fmt.Sprintf("%s (%s)", b, remedy)}
}

// admit deals with what a decoder has returned, and reports whether that is a record for the caller.
func (r *Reader) admit(err error) bool {
	bad, isBad := errors.AsType[*row.BadError](err)
	if err != nil && !isBad {
		r.reading, r.record = false, nil
		if err != io.EOF { //nolint:errorlint // An error may wrap an end that came too early.
			r.files.Fail(err)
		}
		return false
	}
	var cause error
	if r.Screen != nil {
		cause = r.Screen(r.Number())
	}
	if isBad && cause == nil {
		cause = bad.Err
	}
	switch {
	case cause == nil:
		return true
	case errors.Is(cause, ErrPass):
		r.unseen++
	case errors.Is(cause, errLimit):
		r.reading = false
	case cause == io.EOF: //nolint:errorlint // As above.
		r.reading, r.ended = false, true
	default:
		r.unseen++
		r.setAside(cause)
	}
	return false
}

// Reject says that the record last read is bad. It returns nil if the job may go on without that record, and otherwise
// the failure that names it.
func (r *Reader) Reject(cause error) error {
	r.records--
	r.unseen++
	r.setAside(cause)
	return r.Err()
}

func (r *Reader) setAside(cause error) {
	if r.IgnoreBad || r.SampleBytes > 0 {
		return
	}
	bad, _ := r.Current()
	bad.Cause = cause.Error()
	var err error
	if r.SetAside != nil {
		err = r.SetAside(bad)
	} else {
		failure := bad.Failure("--skip-bad N sets up to N bad records aside")
		if errors.Is(cause, lines.ErrTooLong) {
			failure.Cause = mr.CauseLimit
		}
		err = failure
	}
	if err != nil {
		r.reading = false
		r.files.Fail(err)
	}
}

// Current describes the record last read, and reports whether the reader still stands on it. It may have to read the
// file up to there once more.
func (r *Reader) Current() (_ BadRecord, ok bool) {
	if !r.reading {
		return BadRecord{File: r.name}, false
	}
	bad := BadRecord{File: r.name, Text: r.record}
	if r.rows != nil {
		bad.Text = r.rows.text()
	}
	switch {
	case isWholeFile(r.Format()):
		bad.Text = nil // The file itself is still there.
	case r.file.Kind == content.Parquet:
		bad.Row = r.Offset() + 1
	case r.file.Kind == content.Sequence:
		bad.Offset = r.Offset()
	default:
		bad.Offset, bad.Line = r.Offset(), r.counter.lineAt(r, r.Offset())
	}
	return bad, true
}

// countedBytes bounds how much of a file before its piece is read only to number a line.
const countedBytes = 2 << 30

// lineCounter numbers lines by reading a file once more, so that only a map with a bad record pays for it.
type lineCounter struct {
	// of is the file that is being counted, and files has opened it again.
	of      *source.File
	files   *source.Walker
	scanner *lines.Scanner
	// passed counts the lines before the scanner's place.
	passed int64
}

// lineAt returns the number of the line that holds an offset, from 1, or 0 if that is not known.
// The offsets of one file must come in order.
func (c *lineCounter) lineAt(r *Reader, offset int64) int64 {
	if r.file.Piece.Start > countedBytes {
		return 0
	}
	if c.of != r.file {
		c.open(r)
	}
	for c.scanner != nil && c.scanner.Offset() <= offset && c.scanner.Skip() {
		c.passed++
	}
	if c.scanner == nil || c.scanner.Err() != nil {
		return 0
	}
	return c.passed
}

// open finds the reader's file again. Members of an archive come in order, so one walk serves them all.
func (c *lineCounter) open(r *Reader) {
	piece := r.file.Piece
	if c.of == nil || c.of.Piece != piece || c.of.Member == "" || c.of.URL == r.file.URL {
		c.close()
		piece.Start, piece.Length = 0, piece.Size
		c.files = source.Walk(r.ctx, r.store, job.Split{Pieces: []job.Piece{piece}}, source.Options{
			AnyBytes: true, Progress: r.stillAlive(),
		})
	}
	c.of, c.passed = r.file, 0
	file := c.files.Next()
	for file != nil && file.URL != r.file.URL {
		file = c.files.Next()
	}
	c.release()
	if file != nil {
		c.scanner = lines.NewScanner("", conf.MaxRecordBytes.Get(r.props))
		c.scanner.Reset(file, 0)
	}
}

// stillAlive returns a function that repeats the reader's progress, which keeps the attempt from timing out.
func (r *Reader) stillAlive() func(float64) {
	if r.Progress == nil {
		return nil
	}
	return func(float64) { r.Progress(r.files.Fraction()) }
}

func (c *lineCounter) release() {
	if c.scanner != nil {
		c.scanner.Release()
		c.scanner = nil
	}
}

func (c *lineCounter) close() {
	c.release()
	if c.files != nil {
		c.files.Close()
	}
}
