package text

import (
	"bytes"
	"io"
	"math"
)

// findRange narrows the reading of a file, which stands after its header, to the records of the piece.
// A record belongs to the piece that holds the byte before it, so each piece but a file's first drops its
// first record and each reads on past its end.
func (d *Decoder) findRange() error {
	start, end := d.file.Piece.Start, d.file.Piece.Start+d.file.Piece.Length
	switch {
	case d.settings.exact && !d.file.Piece.Whole:
		d.last = end - 1
		if d.file.Stored {
			return d.moveTo(start)
		}
		for d.scanner.Offset() < start && d.scanner.Skip() {
			continue
		}
		return d.scanner.Err()
	case !d.file.Stored || d.layout.shape == document:
		// This file cannot be cut, so all of it belongs to its first piece.
		if start > 0 && d.file.SampleBytes == 0 {
			d.last = -1
		}
		return nil
	case d.layout.shape != plainLines:
		return d.findCuts(start, end)
	}
	d.last = end
	if start == 0 || d.nextOffset() > start {
		return nil
	}
	from, err := d.searchStart(start)
	if err == nil {
		err = d.seek(from)
	}
	if err == nil {
		d.scanner.Skip()
		err = d.scanner.Err()
	}
	return err
}

// findCuts is findRange for records that may span lines.
func (d *Decoder) findCuts(start, end int64) (err error) {
	var first int64
	if start > 0 {
		first, err = d.findCut(start, end)
		if err != nil {
			return err
		}
	}
	if d.file.SampleBytes > 0 || first > end && d.layout.shape != tableRows {
		// Either this is a sample, which need not meet its neighbour, or no record starts in the piece.
		d.last = end
	} else if end < d.file.Piece.Size {
		next, err := d.findCut(end, math.MaxInt64)
		if err != nil {
			return err
		}
		d.last = next - 1
		// A header that reaches past the cut ends at a true start of a row, where the next map begins too.
		d.mustEndAtLast = d.layout.shape == tableRows && d.scanner.Offset() < next
	}
	return d.moveTo(first)
}

// moveTo goes to the start of a record, unless the header reaches past it.
func (d *Decoder) moveTo(offset int64) error {
	if offset <= d.scanner.Offset() {
		return nil
	}
	return d.seek(offset)
}

func (d *Decoder) seek(offset int64) error {
	rest, err := d.file.From(offset)
	if err == nil {
		d.scanner.Reset(rest, offset)
	}
	return err
}

// searchStart returns an offset from which the first delimiter found is the first that ends after border,
// as a reader coming from the start of the file would cut them. A delimiter such as two line feeds can
// overlap itself, so that may depend on where a run of them began.
func (d *Decoder) searchStart(border int64) (int64, error) {
	delimiter := []byte(d.settings.delimiter)
	if len(delimiter) < 2 {
		return border, nil
	}
	for back := int64(4096); ; back *= 4 {
		base := max(border-back, 0)
		length := border - base + int64(len(delimiter))
		stream, err := d.file.Peek(base, length)
		if err != nil {
			return 0, err
		}
		window, err := io.ReadAll(io.LimitReader(stream, length))
		stream.Close()
		if err != nil {
			return 0, err
		}
		if at := beforeOverlap(window, delimiter, int(border-base)); base == 0 || at >= len(delimiter) {
			return base + int64(lastEnd(window[:border-base], delimiter, at)), nil
		}
	}
}

// beforeOverlap moves at back until no occurrence of delimiter lies across it.
func beforeOverlap(text, delimiter []byte, at int) int {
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
