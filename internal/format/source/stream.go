package source

import (
	"errors"
	"io"

	"github.com/muster-mr/muster/internal/storage"
)

// tailRead bounds a read past the end of a piece, where only the rest of one record is wanted.
const tailRead = 16 << 10

// stream is the stored bytes of the open piece's file, from some offset to the size that the job recorded.
// What has been appended since is never read.
type stream struct {
	walker *Walker
	body   io.ReadCloser
	// offset is that of the next byte, and end is about where reading will stop.
	offset, end int64
	// isPiece means that these are the piece's records, so that reading them is progress.
	isPiece bool
}

// openStream opens the current piece's file at an offset, for about length bytes.
func (w *Walker) openStream(offset, length int64) (*stream, error) {
	o := w.request(offset, length)
	if o.err != nil {
		return nil, w.noteStoreError(o.err)
	}
	if err := w.checkUnchanged(o.info); err != nil {
		o.discard()
		return nil, err
	}
	return &stream{walker: w, body: o.stream, offset: offset, end: offset + length}, nil
}

// noteStoreError records trouble in reaching a file's bytes. That may pass, while a fault in the bytes does not.
func (w *Walker) noteStoreError(err error) error {
	if err != nil && !errors.Is(err, io.EOF) {
		w.storeErr = err
	}
	return err
}

// measure fills in the current piece if it only names its file.
func (w *Walker) measure() error {
	if !w.piece.Whole {
		return nil
	}
	found, err := ProbeFile(w.ctx, w.store, w.url)
	if err != nil {
		return w.noteStoreError(err)
	}
	size := found.Info.Size
	w.piece.Length, w.piece.Size, w.piece.Modified, w.piece.Fingerprint = size, size, found.Info.Modified.UnixNano(), found.Fingerprint
	w.totalBytes += size
	return nil
}

// checkUnchanged accepts the file that the job recorded, and one that has only grown since.
func (w *Walker) checkUnchanged(info storage.Info) error {
	piece := w.piece
	if info.Size == piece.Size && info.Modified.UnixNano() == piece.Modified {
		return nil
	}
	if info.Size <= piece.Size || piece.Fingerprint == 0 {
		return storage.ErrChanged
	}
	found, err := probePrefix(w.ctx, w.store, w.url, piece.Size)
	if err == nil && found.Fingerprint != piece.Fingerprint {
		return storage.ErrChanged
	}
	return w.noteStoreError(err)
}

func (s *stream) Read(p []byte) (n int, err error) {
	size := s.walker.piece.Size
	if s.offset >= size {
		return 0, io.EOF
	}
	if err := s.walker.ctx.Err(); err != nil {
		return 0, err
	}
	n, err = s.body.Read(p[:min(int64(len(p)), size-s.offset, max(s.end-s.offset, 0)+tailRead)])
	s.offset += int64(n)
	if s.isPiece {
		s.walker.advance(s.offset)
	}
	if err == io.EOF && s.offset < size {
		err = storage.ErrChanged
	}
	return n, s.walker.noteStoreError(err)
}

// Close implements [io.Closer].
func (s *stream) Close() error { return s.body.Close() }

// openRanges reads the current piece's file anywhere, as a zip needs.
func (w *Walker) openRanges() *storage.RangeReader {
	return storage.NewRangeReader(w.piece.Size, func(offset, length int64) (io.ReadCloser, error) {
		s, err := w.openStream(offset, length)
		if err != nil {
			return nil, err
		}
		s.isPiece = true
		return s, nil
	})
}

// closeAndCheck checks a local file once more, because only there can one be rewritten under its reader.
func (s *stream) closeAndCheck() error {
	s.body.Close()
	w := s.walker
	if !w.url.IsLocal() {
		return nil
	}
	info, err := w.store.Stat(w.ctx, w.url)
	if err != nil {
		return w.noteStoreError(err)
	}
	return w.checkUnchanged(info)
}
