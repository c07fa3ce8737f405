package format

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/format/text"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// ReadOptions adjust a [Reader].
type ReadOptions struct {
	// Progress, if set, is called now and then with the share of the split that has been read.
	Progress func(fraction float64)
	// SampleBytes, if set, is about how much of each piece the caller will read. Pieces then need not meet exactly.
	SampleBytes int64
	// Limit, if set, says after how many records, or bytes of them, the piece with that index ends. It replaces Screen.
	Limit func(piece int) (records, bytes int)
	// ScratchDir is where [conf.PathInput] keeps its copy of a remote file. By default that is the system's temporary folder.
	ScratchDir string
	// SetAside, if set, takes each bad record, and reading goes on unless it returns an error. Otherwise a bad record
	// ends the reading.
	SetAside func(BadRecord) error
	// IgnoreBad means that bad records are passed over without a word, as they are in a sample.
	IgnoreBad bool
	// Screen, if set, is asked about each record by its [Reader.Number]. It returns nil to let the record through,
	// [ErrPass] to pass over it, [io.EOF] to end the reading, or else the cause for which the record is bad.
	Screen func(number int64) error
	// KeepEmpty means that [Reader.NextPiece] also stops at a piece that has lost all of its records.
	KeepEmpty bool
}

// Reader yields the records of a split, piece after piece. Each member of an archive counts as a piece.
// What it returns is valid until the next call.
type Reader struct {
	ReadOptions
	ctx   context.Context
	store storage.FileSystem
	props conf.Properties
	files *source.Walker
	lines *text.Decoder
	// jobFormat is the job's input format, and wanted holds the columns that it has selected, if any.
	jobFormat string
	wanted    []Wanted
	// asRows means that the caller takes values, so that every file must be a table.
	asRows bool

	// file is the open piece, and name is its path.
	file *source.File
	name string
	// decoder reads the open piece, and is nil between pieces. rows is the same decoder if the piece is a table.
	decoder decoder
	rows    *rowDecoder
	// keySeparator is set for KeyValueTextInputFormat.
	keySeparator []byte
	// reading means that the open piece may have more records, and ended that the Screen wants no more of any piece.
	reading, ended bool

	// record is the record last read. isAhead means that the caller has yet to be given it.
	record  []byte
	isAhead bool
	digits  []byte
	// records counts those that the caller was given, and unseen those that were bad or passed over.
	records, unseen int64
	counter         lineCounter
}

// Open returns a Reader of a split. It opens each file only when it reaches it.
func Open(ctx context.Context, store storage.FileSystem, split job.Split, p conf.Properties, options ReadOptions) *Reader {
	r := &Reader{ReadOptions: options, ctx: ctx, store: store, props: p, jobFormat: conf.InputFormat.Get(p), lines: text.NewDecoder(p)}
	r.wanted = wantedBy(p)
	if r.Limit != nil {
		r.Screen = r.limitScreen()
	}
	r.files = source.Walk(ctx, store, split, source.Options{
		Progress: options.Progress, SampleBytes: options.SampleBytes, AnyBytes: conf.RecordDelimiter.Get(p) != "",
		AsStored: func(piece job.Piece) bool { return isWholeFile(r.formatOf(piece)) },
	})
	return r
}

// limitScreen returns the Screen that applies the Limit.
func (r *Reader) limitScreen() func(int64) error {
	var file *source.File
	var records, size int
	return func(int64) error {
		if file != r.file {
			piece, _ := r.Position()
			file = r.file
			records, size = r.Limit(piece)
		}
		if records <= 0 || size <= 0 {
			return errLimit
		}
		records, size = records-1, size-len(r.record)
		return nil
	}
}

// Next returns the next record of the split. A row of a table is one JSON object.
func (r *Reader) Next() ([]byte, bool) {
	for {
		if record, ok := r.NextInPiece(); ok || !r.NextPiece() {
			return record, ok
		}
	}
}

// NextPiece leaves the current piece and opens the next, if there is one. If records can be left out, it passes over
// a piece that has lost all of its own, so that no mapper is started for it.
func (r *Reader) NextPiece() bool {
	for r.openNext() {
		if r.Screen == nil && r.SetAside == nil || r.KeepEmpty {
			return true
		}
		unseen := r.unseen
		if r.isAhead = r.advance(); r.isAhead || r.unseen == unseen && !r.ended && r.Err() == nil {
			return true
		}
	}
	return false
}

func (r *Reader) openNext() bool {
	r.closeDecoder()
	if r.ended {
		return false
	}
	file := r.files.Next()
	if file == nil {
		return false
	}
	r.file, r.name = file, file.URL.Display()
	r.files.Fail(r.openDecoder())
	r.reading = r.Err() == nil
	return r.reading
}

func (r *Reader) closeDecoder() {
	if closer, ok := r.decoder.(io.Closer); ok {
		r.files.Fail(closer.Close())
	}
	r.decoder, r.rows, r.record, r.reading, r.isAhead = nil, nil, nil, false, false
}

// NextInPiece is Next that stops at the end of the current piece.
func (r *Reader) NextInPiece() (record []byte, ok bool) {
	if !r.isAhead && !r.advance() {
		return nil, false
	}
	r.isAhead = false
	r.records++
	return r.record, true
}

// advance decodes the open piece's next record that is neither bad nor screened out.
func (r *Reader) advance() bool {
	for r.reading {
		var err error
		r.record, err = r.decoder.Next()
		if err == nil && r.Screen == nil || r.admit(err) {
			return true
		}
	}
	return false
}

// NextRow returns the values of the columns that [Reader.Select] has named, for the next row of the split.
func (r *Reader) NextRow() ([]row.Value, bool) {
	if _, ok := r.Next(); !ok {
		return nil, false
	}
	return r.rows.values, true
}

// Block returns many records of the current piece at once, each followed by LF, if that costs no copy.
// When it returns nothing, call NextInPiece.
func (r *Reader) Block() []byte {
	blocks, ok := r.decoder.(interface{ Block() []byte })
	if !ok || !r.reading || r.isAhead || r.Screen != nil {
		return nil
	}
	block := blocks.Block()
	r.records += int64(bytes.Count(block, []byte{'\n'}))
	return block
}

// KeyValue returns the key and the value that Hadoop's format makes of the record last read. For a line those are
// its offset and its text, or under KeyValueTextInputFormat the text before and after the separator. Neither is nil.
func (r *Reader) KeyValue(record []byte) (key, value []byte) {
	if keyed, ok := r.decoder.(keyedDecoder); ok {
		return keyed.KeyValue(record)
	}
	if r.keySeparator == nil {
		r.digits = strconv.AppendInt(r.digits[:0], r.Offset(), 10)
		return r.digits, record
	}
	key, value, found := bytes.Cut(record, r.keySeparator)
	if !found {
		value = record[len(record):]
	}
	return key, value
}

// HasUnread reports whether any record is left. The caller must have finished reading.
func (r *Reader) HasUnread() bool {
	_, ok := r.Next()
	if ok {
		r.records--
	}
	return ok
}

// Piece returns the current piece. A member of an archive is named as if the archive were a folder.
func (r *Reader) Piece() job.Piece { return r.files.Piece() }

// Format returns the input format of the current piece.
func (r *Reader) Format() string { return r.formatOf(r.file.Piece) }

func (r *Reader) formatOf(piece job.Piece) string { return cmp.Or(piece.Format, r.jobFormat) }

// Name returns the path or URL of the current piece, as users write it.
func (r *Reader) Name() string { return r.name }

// Position returns the index of the current piece in the split, and of the member within its archive.
func (r *Reader) Position() (piece, member int) { return r.files.Position() }

// Offset returns where the record last read starts in its file, after decompression.
// For a row of a binary format it is the row's number, from 0.
func (r *Reader) Offset() int64 {
	if r.decoder == nil {
		return 0
	}
	return r.decoder.Offset()
}

// Records returns the number of records that the caller was given and has not rejected.
func (r *Reader) Records() int64 { return r.records }

// Number returns how many records have been met, bad ones included. It is thus the number of the next, from 0.
func (r *Reader) Number() int64 { return r.records + r.unseen }

// Dropped returns how many lines were dropped for their length, as the job has asked.
func (r *Reader) Dropped() int64 { return r.lines.Dropped() }

// BytesRead returns how many of the split's stored bytes have been read.
func (r *Reader) BytesRead() int64 { return r.files.BytesRead() }

// Close releases the files. It may find an error, so call Err after it.
func (r *Reader) Close() {
	r.closeDecoder()
	r.files.Close()
	r.counter.close()
	r.lines.Release()
}

// Err returns what ended the reading early: an [*mr.Failure], or the context's cause.
func (r *Reader) Err() error { return r.files.Err() }
