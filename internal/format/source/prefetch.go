package source

import (
	"cmp"
	"io"

	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// Small pieces on S3 are requested this many ahead, since waiting for each in turn would take far longer than
// reading it. Other stores are left out, because a file there could change between its opening and its reading.
const (
	piecesAhead = 12
	smallPiece  = 1 << 20
)

// opening is the outcome of asking the store for a piece.
type opening struct {
	stream io.ReadCloser
	info   storage.Info
	err    error
}

func (o opening) discard() {
	if o.err == nil {
		o.stream.Close()
	}
}

// request opens the current piece's file at offset, for about length bytes.
func (w *Walker) request(offset, length int64) opening {
	w.prefetch()
	if early, ok := w.prefetched[w.opened-1]; ok && offset == w.piece.Start {
		delete(w.prefetched, w.opened-1)
		return <-early
	}
	return w.ask(w.url, offset, length)
}

func (w *Walker) ask(url storage.URL, offset, length int64) (o opening) {
	o.stream, o.info, o.err = w.store.Open(w.ctx, url, offset, length)
	return o
}

// expected returns how many bytes of a piece are likely to be read from offset on.
func (w *Walker) expected(piece job.Piece, offset int64) int64 {
	rest := max(piece.Start+piece.Length-offset, 0)
	return min(rest, cmp.Or(w.SampleBytes, rest))
}

func (w *Walker) prefetch() {
	for w.requested = max(w.requested, w.opened); w.requested < min(w.opened+piecesAhead, len(w.pieces)); w.requested++ {
		piece := w.pieces[w.requested]
		length := w.expected(piece, piece.Start)
		if url, err := storage.Parse(string(piece.URL)); err == nil && url.Scheme == storage.SchemeS3 && !piece.Whole && length <= smallPiece {
			early := make(chan opening, 1)
			w.prefetched[w.requested] = early
			go func() { early <- w.ask(url, piece.Start, length) }()
		}
	}
}

// discardPrefetched closes, once it arrives, a piece that was requested and is not needed.
func (w *Walker) discardPrefetched(piece int) {
	if early, ok := w.prefetched[piece]; ok {
		delete(w.prefetched, piece)
		go func() { (<-early).discard() }()
	}
}
