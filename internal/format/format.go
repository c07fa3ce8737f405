// Package format is the seam between the engine and the formats of users' files. An [Input] plans a job's
// splits and reads their records. A job's properties choose it. The package output is the side that writes.
// Nothing above this package names a format, so a new one is written once, for every kind of job.
package format

import (
	"context"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/text"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// Input is a way to read files.
type Input interface {
	// Plan cuts files into splits for a cluster with that many map slots, and orders them by their maps' numbers.
	// Its notes tell the user what they may not expect, such as the number of maps.
	Plan(ctx context.Context, store storage.FileSystem, files []storage.Info, slots int) (splits []job.Split, notes []string, err error)
	// Open returns a Reader of a split. It opens each file only when it reaches it.
	Open(ctx context.Context, store storage.FileSystem, split job.Split, options ReadOptions) Reader
}

// ReadOptions adjust a [Reader].
type ReadOptions struct {
	// Progress, if set, is called now and then with the share of the split that has been read.
	Progress func(fraction float64)
	// SampleBytes, if set, is about how much of each piece the caller will read. Pieces then need not meet exactly.
	SampleBytes int64
}

// Reader yields the records of a split, piece after piece. Each member of an archive counts as a piece.
// What it returns is valid until the next call.
type Reader interface {
	// Next returns the next record of the split.
	Next() (record []byte, ok bool)
	// NextPiece leaves the current piece and opens the next, if there is one.
	NextPiece() bool
	// NextInPiece is Next that stops at the end of the current piece.
	NextInPiece() (record []byte, ok bool)
	// Block returns many records of the current piece at once, each followed by LF, if that costs no copy.
	// When it returns nothing, call NextInPiece.
	Block() []byte
	// KeyValue returns the key and the value that Hadoop's format makes of the record last read. Neither is nil.
	KeyValue(record []byte) (key, value []byte)
	// HasUnread reports whether any record is left. The caller must have finished reading.
	HasUnread() bool

	// Piece returns the current piece. A member of an archive is named as if the archive were a folder.
	Piece() job.Piece
	// Name returns the path or URL of the current piece, as users write it.
	Name() string
	// Position returns the index of the current piece in the split, and of the member within its archive.
	Position() (piece, member int)
	// Offset returns where the record last read starts in its file, after decompression.
	Offset() int64
	// Records returns the number of records read.
	Records() int64
	// BytesRead returns how many of the split's stored bytes have been read.
	BytesRead() int64

	// Close releases the files. It may find an error, so call Err after it.
	Close()
	// Err returns what ended the reading early: an [*mr.Failure], or the context's cause.
	Err() error
}

// InputOf returns the input format of a job.
func InputOf(p conf.Properties) Input { return textFormat{p} }

// textFormat is lines of text, in any of the ways that Hadoop's text formats cut them.
type textFormat struct{ properties conf.Properties }

func (f textFormat) Plan(ctx context.Context, store storage.FileSystem, files []storage.Info, slots int) ([]job.Split, []string, error) {
	return text.Plan(ctx, store, files, f.properties, slots)
}

func (f textFormat) Open(ctx context.Context, store storage.FileSystem, split job.Split, options ReadOptions) Reader {
	r := text.Open(ctx, store, split, f.properties)
	r.Progress, r.SampleBytes = options.Progress, options.SampleBytes
	return r
}
