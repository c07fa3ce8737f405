// Package input reads the records of a split in Hadoop's text formats.
package input

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/lines"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/storage"
)

// Reader yields the records of a split, file after file. What it returns is valid until the next call.
// Its errors are [*model.Failure]s, apart from the context's.
type Reader struct {
	// Moved, if set, is called after each read from a file with the share of the split that is behind it.
	Moved func(fraction float64)
	// Glance, if set, is about how many bytes of each piece the caller will read. It only sizes requests.
	Glance int64

	ctx     context.Context
	store   storage.FileSystem
	pieces  []job.Piece
	format  format
	scanner *lines.Scanner

	// opened counts the pieces begun. file is nil between them.
	opened int
	file   *file
	// ahead holds early requests by piece, and requested counts the pieces considered for one.
	ahead     map[int]chan opening
	requested int
	// last is the offset of the last byte at which a record of the open piece may start.
	last int64
	// textStart is the size of the byte order mark that was passed over, which counts as part of the first record.
	textStart int64

	offset                    int64
	digits                    []byte
	records, done, total, got int64
	err                       error
}

// format is what the job's properties say about reading.
type format struct {
	delimiter string
	// keySeparator is set for KeyValueTextInputFormat.
	keySeparator []byte
	// exact means that pieces start and end on record boundaries.
	exact       bool
	headerLines int
	limit       int
	// dropFrom is the length, ending included, from which a record is dropped.
	dropFrom int64
}

// Open returns a Reader of split. Files are opened as they are reached.
func Open(ctx context.Context, store storage.FileSystem, split job.Split, p conf.Properties) *Reader {
	f := format{
		delimiter: conf.RecordDelimiter.Get(p), exact: conf.InputFormat.Get(p) == conf.NLineInput,
		headerLines: conf.HeaderLines.Get(p), limit: conf.MaxRecordBytes.Get(p), dropFrom: int64(conf.SkipLinesFrom.Get(p)),
	}
	if f.dropFrom == 0 {
		f.dropFrom = math.MaxInt64
	}
	if conf.InputFormat.Get(p) == conf.KeyValueInput {
		separator := conf.KeyValueSeparator.Get(p)
		_, size := utf8.DecodeRuneInString(separator)
		f.keySeparator = []byte(separator[:size])
	}
	r := &Reader{
		ctx: ctx, store: store, pieces: slices.Clone(split.Pieces), format: f,
		scanner: lines.NewScanner(f.delimiter, f.limit), ahead: map[int]chan opening{},
	}
	for _, piece := range split.Pieces {
		r.total += piece.Length
	}
	return r
}

// Next returns the next record of the split, without its ending.
func (r *Reader) Next() ([]byte, bool) {
	for {
		if record, ok := r.NextInPiece(); ok || !r.NextPiece() {
			return record, ok
		}
	}
}

// NextPiece leaves the current piece and opens the next, if there is one.
func (r *Reader) NextPiece() bool {
	if r.closePiece(); r.err != nil || r.opened == len(r.pieces) {
		return false
	}
	r.opened++
	if r.fail(r.openPiece()); r.err != nil {
		r.closePiece()
	}
	return r.err == nil
}

// NextInPiece is Next that stops at the end of the current piece.
func (r *Reader) NextInPiece() ([]byte, bool) {
	for r.file != nil {
		if r.offset = r.nextOffset(); r.offset > r.last {
			break
		}
		record, ok := r.scanner.Next()
		if ok && r.scanner.Offset()-r.offset < r.format.dropFrom {
			r.records++
			return record, true
		}
		if !ok && !r.dropOversized() {
			r.fail(r.scanner.Err())
			break
		}
	}
	r.closePiece()
	return nil, false
}

func (r *Reader) nextOffset() int64 {
	if offset := r.scanner.Offset(); offset != r.textStart {
		return offset
	}
	return 0
}

// dropOversized passes over a record that is too long to hold, if the job would drop it anyway.
func (r *Reader) dropOversized() bool {
	return errors.Is(r.scanner.Err(), lines.ErrTooLong) && r.format.dropFrom <= int64(r.format.limit) && r.scanner.Skip()
}

// Block returns many records of the current piece at once, each followed by LF, where the file has them
// in that form. When it returns nothing, call NextInPiece.
func (r *Reader) Block() []byte {
	if r.file == nil || r.nextOffset() > r.last || r.format.dropFrom != math.MaxInt64 {
		return nil
	}
	block := r.scanner.Block(r.last)
	r.records += int64(bytes.Count(block, []byte{'\n'}))
	return block
}

// KeyValue returns the key and value that the job's format makes of the record last read: its offset and
// its text, or for KeyValueTextInputFormat the text before and after the separator. Neither is nil.
func (r *Reader) KeyValue(record []byte) (key, value []byte) {
	if r.format.keySeparator == nil {
		r.digits = strconv.AppendInt(r.digits[:0], r.offset, 10)
		return r.digits, record
	}
	key, value, found := bytes.Cut(record, r.format.keySeparator)
	if !found {
		value = record[len(record):]
	}
	return key, value
}

// Offset returns where the record last read starts in its file, after decompression.
func (r *Reader) Offset() int64 { return r.offset }

// Piece returns the piece that was opened last.
func (r *Reader) Piece() job.Piece { return r.pieces[r.opened-1] }

// Records returns the number of records read.
func (r *Reader) Records() int64 { return r.records }

// BytesRead returns the stored bytes of the split that have been read.
func (r *Reader) BytesRead() int64 { return r.done + r.got }

// Err returns the error that ended the reading, if any.
func (r *Reader) Err() error { return r.err }

// Close releases the file and the buffer.
func (r *Reader) Close() {
	r.closePiece()
	r.discardAhead()
	r.scanner.Release()
}

func (r *Reader) closePiece() {
	if r.file != nil {
		r.fail(r.file.close())
		r.file, r.done, r.got = nil, r.done+r.got, 0
	}
}

// advance notes that the open piece's file has been read up to offset.
func (r *Reader) advance(offset int64) {
	piece := &r.pieces[r.opened-1]
	r.got = min(max(offset-piece.Start, 0), piece.Length)
	if r.Moved != nil {
		r.Moved(float64(r.done+r.got) / float64(max(r.total, 1)))
	}
}

func (r *Reader) fail(err error) {
	if r.err == nil && err != nil {
		r.err = r.explain(err)
	}
}
