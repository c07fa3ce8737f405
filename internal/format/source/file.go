package source

import (
	"io"
	"math"

	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// File is a file, or a member of an archive, that stands at its first byte. It is valid until the walker's next.
type File struct {
	content.Text
	// Piece is the range of the stored file that this map was given.
	Piece job.Piece
	// URL names a member as if its archive were a folder.
	URL storage.URL
	// SampleBytes, if set, is about how much the caller will read. Pieces then need not meet exactly.
	SampleBytes int64

	walker *Walker
}

// Range returns the offsets between which this map's records lie. A file that is compressed or inside an archive
// cannot be cut, so its first piece has all of it and the others have an empty range.
func (f *File) Range() (start, end int64) {
	switch {
	case f.Stored:
		return f.Piece.Start, f.Piece.Start + f.Piece.Length
	case f.Piece.Start == 0 || f.SampleBytes > 0:
		return 0, math.MaxInt64
	}
	return 0, 0
}

// From returns the piece's records from an offset on, in place of what was being read. The file must be Stored.
func (f *File) From(offset int64) (io.Reader, error) {
	w := f.walker
	moved, err := w.openStream(offset, w.expected(f.Piece, offset))
	if err != nil {
		return nil, err
	}
	w.stored.Close()
	*w.stored = *moved
	w.stored.isPiece = true
	return w.stored, nil
}

// Peek opens the file once more at an offset, for about length bytes. What it reads is no progress. The file must be Stored.
func (f *File) Peek(offset, length int64) (io.ReadCloser, error) {
	return f.walker.openStream(offset, length)
}

// Reached reports as progress that the records up to an offset have been read.
func (f *File) Reached(offset int64) { f.walker.advance(offset) }

// IsJobOutput reports whether the file has a part's name, or is a side file beside the parts and _SUCCESS.
// Spark writes that marker too, but names its parts otherwise, and they may have headers.
func (f *File) IsJobOutput() (bool, error) {
	w := f.walker
	if content.IsPart(f.Member) || content.IsPart(w.url.Path) {
		return true, nil
	}
	if w.exists == nil {
		w.exists = map[storage.URL]bool{}
	}
	for _, name := range []string{"_SUCCESS", "part-00000"} {
		mark := w.url.Parent().Join(name)
		if _, known := w.exists[mark]; !known {
			found, err := storage.Exists(w.ctx, w.store, mark)
			if err != nil {
				return false, w.noteStoreError(err)
			}
			w.exists[mark] = found
		}
		if !w.exists[mark] {
			return false, nil
		}
	}
	return true, nil
}
