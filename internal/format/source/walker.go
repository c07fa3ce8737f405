// Package source opens the files of a split, one after the other, for the decoders of formats. It undoes compression,
// treats each member of an archive as a file, reports progress, and fails if a file is not what the job recorded.
package source

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// Options adjust a [Walker].
type Options struct {
	// Progress, if set, is called after each read from a file with the share of the split that is behind it.
	Progress func(fraction float64)
	// SampleBytes, if set, is about how many bytes of each piece the caller will read.
	SampleBytes int64
	// AnyBytes means that binary data in no known format counts as text.
	AnyBytes bool
	// AsStored reports whether a piece's bytes are wanted as they are, without being identified or unpacked. It may be nil.
	AsStored func(job.Piece) bool
}

// Walker yields the files of a split. Its errors are [*mr.Failure]s, apart from the context's.
type Walker struct {
	Options
	ctx    context.Context
	store  storage.FileSystem
	pieces []job.Piece

	// opened counts the pieces begun, and piece and url are those of the latest. stored is nil between them.
	opened int
	piece  *job.Piece
	url    storage.URL
	stored *stream
	// nextText and stopTexts walk the texts of the open piece: its own, or its members' if it is an archive.
	// members counts those that have been opened, and member is the path of the latest within its archive.
	nextText  func() (content.Text, error, bool)
	stopTexts func()
	members   int
	member    string
	// exists remembers which marks of a job's output have been looked for.
	exists map[storage.URL]bool
	// prefetched holds the requests for later pieces by their index, and requested counts the pieces considered for one.
	prefetched map[int]chan opening
	requested  int

	// Of the split's totalBytes, closedBytes were read from earlier pieces and openBytes from the open one.
	totalBytes, closedBytes, openBytes int64
	// err is the first failure. storeErr is set if the store caused it, and not the file's content.
	err, storeErr error
}

var errStopped = errors.New("the reader has left the file")

// Walk returns a Walker of split. Files are opened as they are reached.
func Walk(ctx context.Context, store storage.FileSystem, split job.Split, options Options) *Walker {
	return &Walker{
		Options: options, ctx: ctx, store: store, pieces: slices.Clone(split.Pieces),
		prefetched: map[int]chan opening{}, totalBytes: split.Size(),
	}
}

// Next leaves the current file and opens the next. It returns nil at the end, and after an error.
func (w *Walker) Next() *File {
	for w.err == nil {
		if w.stored == nil && w.opened == len(w.pieces) {
			return nil
		}
		if w.stored == nil {
			w.Fail(w.openPiece())
			continue
		}
		if file := w.nextFile(); file != nil {
			return file
		}
		w.closePiece()
	}
	w.closePiece()
	return nil
}

// openPiece opens the next piece's file at its start, even if the piece lies further on, because only the start
// says what the file is.
func (w *Walker) openPiece() (err error) {
	w.opened++
	w.piece, w.member, w.members = &w.pieces[w.opened-1], "", 0
	w.url, err = storage.Parse(string(w.piece.URL))
	if err != nil {
		return err
	}
	if err := w.measure(); err != nil {
		return err
	}
	length := int64(content.HeadSize)
	if w.piece.Start == 0 {
		length = w.expected(*w.piece, 0)
	}
	w.stored, err = w.openStream(0, length)
	if err != nil {
		return err
	}
	w.stored.isPiece = w.piece.Start == 0
	w.nextText, w.stopTexts = iter.Pull2(w.texts)
	return nil
}

func (w *Walker) texts(yield func(content.Text, error) bool) {
	if w.AsStored != nil && w.AsStored(*w.piece) {
		yield(content.Text{Reader: w.stored, Name: w.url.Path, Stored: true}, nil)
		return
	}
	ranges := w.openRanges()
	defer ranges.Close()
	err := content.Texts(w.url.Path, content.Seekable{Reader: w.stored, Ranges: ranges}, w.AnyBytes, func(text content.Text) error {
		if !yield(text, nil) {
			return errStopped
		}
		return nil
	})
	if err != nil && !errors.Is(err, errStopped) {
		yield(content.Text{}, err)
	}
}

// nextFile returns the open piece's next text, or nil.
func (w *Walker) nextFile() *File {
	if w.members > 0 && (w.SampleBytes > 0 || w.piece.Start > 0) {
		return nil // A sample makes do with one member, and an archive belongs to its first piece.
	}
	w.member = ""
	text, err, ok := w.nextText()
	if !ok || err != nil {
		w.Fail(err)
		return nil
	}
	w.members++
	w.member = text.Member
	return &File{Text: text, Piece: *w.piece, URL: w.url.Join(text.Member), SampleBytes: w.SampleBytes, walker: w}
}

func (w *Walker) closePiece() {
	if w.stored == nil {
		return
	}
	w.stopTexts()
	w.Fail(w.stored.closeAndCheck())
	w.discardPrefetched(w.opened - 1)
	w.stored, w.closedBytes, w.openBytes = nil, w.closedBytes+w.openBytes, 0
}

// Piece returns the piece that was opened last. A member of an archive is named as if that were a folder.
func (w *Walker) Piece() job.Piece {
	piece := *w.piece
	if w.member != "" {
		piece.URL += job.Path("/" + w.member)
	}
	return piece
}

// Position returns the index of that piece in the split, and of the member within its archive.
func (w *Walker) Position() (piece, member int) { return w.opened - 1, w.members - 1 }

// BytesRead returns how many of the split's stored bytes have been read.
func (w *Walker) BytesRead() int64 { return w.closedBytes + w.openBytes }

// Fraction returns their share of the split.
func (w *Walker) Fraction() float64 { return float64(w.BytesRead()) / float64(max(w.totalBytes, 1)) }

// Err returns the error that ended the walk, if any.
func (w *Walker) Err() error { return w.err }

// Fail ends the walk with an error of the current file, unless err is nil or the walk has failed already.
func (w *Walker) Fail(err error) {
	if w.err == nil && err != nil {
		w.err = w.explain(err)
	}
}

// Close releases the files. It may find an error, so call Err after it.
func (w *Walker) Close() {
	w.closePiece()
	for piece := range w.prefetched {
		w.discardPrefetched(piece)
	}
}

// advance notes that the open piece's file has been read up to offset.
func (w *Walker) advance(offset int64) {
	w.openBytes = min(max(offset-w.piece.Start, 0), w.piece.Length)
	if w.Progress != nil {
		w.Progress(w.Fraction())
	}
}
