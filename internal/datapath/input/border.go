package input

import (
	"bytes"
	"io"
	"math"

	"github.com/muster-mr/muster/internal/datapath/codec"
)

const byteOrderMark = "\xef\xbb\xbf"

// openPiece puts the scanner on the first record of the piece. A record belongs to the piece that holds the
// byte before it, so each piece but a file's first drops its first record and each reads on past its end.
func (r *Reader) openPiece() error {
	if err := r.measure(); err != nil {
		return err
	}
	piece := r.Piece()
	r.textStart = 0
	switch r.last = piece.Start + piece.Length; {
	case codec.ForFile(piece.URL) != nil:
		r.last = math.MaxInt64
		return r.seek(0)
	case r.format.exact:
		r.last--
		return r.seek(piece.Start)
	case piece.Start == 0:
		return r.seek(0)
	}
	if r.format.headerLines > 0 {
		if err := r.seek(0); err != nil || r.scanner.Offset() > piece.Start {
			return err
		}
	}
	from, err := r.searchStart(piece.Start)
	if err == nil {
		err = r.open(from)
	}
	if err == nil {
		r.scanner.Skip()
		err = r.scanner.Err()
	}
	return err
}

// seek opens the file at the start of a record, and passes over what a file may begin with.
func (r *Reader) seek(offset int64) error {
	if err := r.open(offset); err != nil || offset > 0 {
		return err
	}
	if r.format.headerLines == 0 {
		r.scanner.TrimPrefix(byteOrderMark)
		r.textStart = r.scanner.Offset()
	}
	for range r.format.headerLines {
		if !r.scanner.Skip() {
			break
		}
	}
	return r.scanner.Err()
}

// searchStart returns an offset from which the first delimiter found is the first that ends after border,
// as a reader coming from the start of the file would cut them. A delimiter such as two line feeds can
// overlap itself, so that may depend on where a run of them began.
func (r *Reader) searchStart(border int64) (int64, error) {
	delimiter := []byte(r.format.delimiter)
	if len(delimiter) < 2 {
		return border, nil
	}
	for back := int64(4096); ; back *= 4 {
		base := max(border-back, 0)
		if err := r.open(base); err != nil {
			return 0, err
		}
		window, err := io.ReadAll(io.LimitReader(r.file, border-base+int64(len(delimiter))))
		if err != nil {
			return 0, err
		}
		if at := clearOf(window, delimiter, int(border-base)); base == 0 || at >= len(delimiter) {
			return base + int64(lastEnd(window[:border-base], delimiter, at)), nil
		}
	}
}

// clearOf moves at back until no occurrence of delimiter lies across it.
func clearOf(text, delimiter []byte, at int) int {
	for {
		from := max(at-len(delimiter)+1, 0)
		i := bytes.Index(text[from:min(at+len(delimiter)-1, len(text))], delimiter)
		if i < 0 {
			return at
		}
		at = from + i
	}
}

// lastEnd returns the end of the last delimiter that a reader starting at at finds in text, or at.
func lastEnd(text, delimiter []byte, at int) int {
	for {
		i := bytes.Index(text[at:], delimiter)
		if i < 0 {
			return at
		}
		at += i + len(delimiter)
	}
}
