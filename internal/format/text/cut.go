package text

import (
	"bytes"
	"cmp"

	"github.com/muster-mr/muster/internal/format/lines"
)

// quoteSearch is how far past a border a map looks for quotes, which can prove where a row starts.
const quoteSearch = 4 << 20

// findCut returns the cut for a border, or the file's size. It may give up, and return any offset past limit,
// once it knows that the cut lies there.
func (d *Decoder) findCut(border, limit int64) (int64, error) {
	f, err := d.file.Peek(border, quoteSearch)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	s := lines.NewScanner("", d.settings.limit)
	defer s.Release()
	s.Reset(f, border)
	s.Skip()
	var cut int64
	switch d.layout.shape {
	case fasta:
		cut = fastaCut(s, limit)
	case fastq:
		cut = fastqCut(s, limit)
	default:
		cut = d.tableCut(s)
	}
	return cut, s.Err()
}

func fastaCut(s *lines.Scanner, limit int64) int64 {
	for {
		start := s.Offset()
		line, ok := s.Next()
		if !ok || start > limit || bytes.HasPrefix(line, []byte(">")) {
			return start
		}
	}
}

// fastqCut looks for a title, a sequence and a plus line in a row, since a line of qualities may start with @ too.
// In a file with wrapped sequences it finds only the reads that fit on one line.
func fastqCut(s *lines.Scanner, limit int64) int64 {
	var title []byte
	var titleStart int64
	for matched := 0; ; {
		start := s.Offset()
		line, ok := s.Next()
		switch {
		case !ok || matched == 0 && start > limit:
			return start
		case matched == 2 && len(line) > 0 && line[0] == '+' && (len(line) == 1 || bytes.Equal(line[1:], title)):
			return titleStart
		case len(line) > 0 && line[0] == '@':
			matched, title, titleStart = 1, append(title[:0], line[1:]...), start
		case matched == 1 && isSequence(line):
			matched = 2
		default:
			matched = 0
		}
	}
}

// hypothesis is one of the two ways to read a table from an arbitrary line: as outside quotes, or as inside.
type hypothesis struct {
	rowReader
	// cut is its first start of a row, or 0. score counts its rows that fit the table, less those that do not.
	cut   int64
	score int
}

func (h *hypothesis) follow(line []byte, next int64, columns int) {
	switch width := h.add(line); {
	case width == noRow:
	case h.cut == 0:
		h.cut = next
	case width == columns || columns == 0 && width != flawed:
		h.score++
	default:
		h.score--
	}
}

// tableCut follows both hypotheses. Where both end a row at the same line, that is a cut whichever is right.
// If they never meet, as in a table without quotes, the one whose rows fit the table better is taken.
func (d *Decoder) tableCut(s *lines.Scanner) int64 {
	first := s.Offset()
	outside := hypothesis{rowReader: rowReader{quoting: d.layout.quoting}, cut: first}
	inside := hypothesis{rowReader: rowReader{quoting: d.layout.quoting, open: true}}
	for {
		line, ok := s.Next()
		if !ok && outside.open && !inside.open {
			return inside.cut // A file ends outside quotes.
		} else if !ok {
			return outside.cut
		}
		outside.follow(line, s.Offset(), d.layout.columns)
		inside.follow(line, s.Offset(), d.layout.columns)
		if !outside.open && !inside.open {
			return s.Offset()
		}
		searched := s.Offset() - first
		someRowsFit := max(outside.score, inside.score) > 0
		if searched > int64(d.settings.limit) || searched > cmp.Or(d.file.SampleBytes, quoteSearch) && (someRowsFit || d.file.SampleBytes > 0) {
			break
		}
	}
	if inside.cut > 0 && inside.score > outside.score {
		return inside.cut
	}
	return outside.cut
}
