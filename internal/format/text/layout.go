package text

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/table"
)

// shape is how the lines of a text belong together, which decides where it may be cut.
type shape int

const (
	// plainLines may be cut after any line.
	plainLines shape = iota
	// tableRows is CSV or its kin, whose rows may have line breaks in quotes.
	tableRows
	fasta
	fastq
	// document is XML or JSON that spans lines. It is never cut, and its line ends stay as they are.
	document
)

// layout is what the first bytes of a text say about its records. Every map of a file finds the same.
type layout struct {
	shape shape
	// quoting and columns describe a table. columns is 0 if its rows differ in width.
	quoting lines.Quoting
	columns int
}

// layoutOf looks at a text's name and at its first [content.HeadSize] bytes.
func layoutOf(name string, head []byte) layout {
	isAll := len(head) < content.HeadSize
	head = bytes.TrimPrefix(head, []byte(byteOrderMark))
	suffix := strings.ToLower(path.Ext(name))
	separator := separatorByName(name)
	start := bytes.TrimLeft(head, " \t\r\n")
	switch {
	case len(start) == 0:
		return layout{}
	case separator != 0:
	case start[0] == '>' || start[0] == ';' && bytes.Contains(start, []byte("\n>")):
		return layout{shape: fasta}
	case start[0] == '@' && isFASTQ(start):
		return layout{shape: fastq}
	case start[0] == '<' && isXMLDocument(start, suffix == ".xml"):
		return layout{shape: document}
	case (start[0] == '{' || start[0] == '[') && isJSONDocument(start, suffix == ".json"):
		return layout{shape: document}
	}
	spans, isFlawless := surveyQuotes(head, isAll)
	if isAll && !spans && !bytes.Contains(head, []byte(`\"`)) {
		return layout{} // Whether or not it is a table, each line is a record.
	}
	isPart := content.IsPart(name)
	fallback := layout{}
	if separator != 0 || spans && isFlawless && !isPart {
		fallback = layout{shape: tableRows, quoting: lines.Quoting{Separator: cmp.Or(separator, '\t'), IsGuess: true}}
	}
	return cmp.Or(tableLayout(head, separator != 0, isPart), fallback)
}

// separatorByName returns the separator that a name such as a.csv or a.tsv.1 suggests, or 0.
func separatorByName(name string) byte {
	switch strings.ToLower(path.Ext(strings.TrimRight(name, "0123456789.-_"))) {
	case ".csv":
		return ','
	case ".tsv":
		return '\t'
	}
	return 0
}

// isFASTQ reports whether a sequence or a plus line follows the title.
func isFASTQ(head []byte) bool {
	first := bytes.SplitN(head, []byte("\n"), 3)
	return len(first) > 1 && isSequence(bytes.TrimRight(first[1], "\r")) || len(first) > 2 && bytes.HasPrefix(first[2], []byte("+"))
}

// isSequence reports whether a line could be bases, colours or amino acids. That of a read trimmed to nothing is empty.
func isSequence(line []byte) bool {
	return len(bytes.TrimLeft(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.*-")) == 0
}

// isXMLDocument reports whether an element spans lines, or none ends within the head. XML with one element
// on each line is just lines, and so is a chat log that starts with <name>.
func isXMLDocument(head []byte, isNamed bool) bool {
	isDeclared := bytes.HasPrefix(head, []byte("<?"))
	if !isNamed && !isDeclared && !bytes.Contains(head, []byte("</")) && !bytes.Contains(head, []byte("/>")) {
		return false
	}
	decoder := xml.NewDecoder(bytes.NewReader(head))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var depth, start int64
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return depth > 0 || isDeclared || decoder.InputOffset() == int64(len(head))
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
			if depth == 0 {
				return bytes.ContainsAny(head[start:decoder.InputOffset()], "\r\n")
			}
		}
		if depth == 0 {
			start = decoder.InputOffset()
		}
	}
}

// isJSONDocument reports whether the first line begins a value and does not end it. If that line is longer
// than the head, it is taken for the first of JSON lines, unless it begins an array or the name says otherwise.
func isJSONDocument(head []byte, isNamed bool) bool {
	line, rest, isWhole := bytes.Cut(head, []byte("\n"))
	if empty := string(bytes.TrimSpace(line)); (empty == "{}" || empty == "[]") && len(rest) > 0 {
		return isJSONDocument(rest, isNamed) // Even a printer that indents puts these on one line.
	}
	if !isWhole && !isNamed && head[0] == '{' {
		return false
	}
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF)
}

// sampleRows is how many rows decide whether a text is a table.
const sampleRows = 100

// tableLayout finds the separator and quoting under which most rows have the same width.
// It finds nothing unless two thirds of them do.
func tableLayout(head []byte, isNamed, isPart bool) (best layout) {
	bestShare := 0.0
	for _, separator := range []byte(lines.Separators) {
		for _, quoting := range table.Quotings(head, separator) {
			if bytes.IndexByte(head, separator) < 0 || quoting.IsOff {
				continue
			}
			quoting.IsGuess = true
			widths := rowWidths(head, quoting)
			// Tabs also part keys from values, where a quote means nothing. There, quoting must show itself and be flawless.
			if separator == '\t' && !isNamed && (isPart || slices.Contains(widths, flawed) || bytes.IndexByte(head, '"') < 0) {
				continue
			}
			columns, share := commonest(widths)
			if share >= 2.0/3 && (share > bestShare || share == bestShare && columns > best.columns) {
				best, bestShare = layout{tableRows, quoting, columns}, share
			}
		}
	}
	return best
}

// surveyQuotes reports whether a quoted field spans lines, and whether no quote stands where none belongs.
// A field that is still open where a head ends counts too, unless that is the end of the text.
func surveyQuotes(head []byte, isAll bool) (spans, isFlawless bool) {
	open, isFlawless := false, true
	for quote := bytes.IndexByte(head, '"'); quote >= 0; quote = bytes.IndexByte(head, '"') {
		var line []byte
		line, head, _ = bytes.Cut(head[bytes.LastIndexByte(head[:quote], '\n')+1:], []byte{'\n'})
		line = withoutEnding(line)
		scanned := lines.Quoting{IsGuess: true}.Scan(line, open)
		isFlawless = isFlawless && !scanned.Stray
		// A bare CR ends a line too.
		spans = spans || open && !scanned.Broken || bytes.IndexByte(line, '\r') >= 0
		if scanned.Broken {
			scanned = lines.Quoting{IsGuess: true}.Scan(line, false)
		}
		open = scanned.Open
	}
	return spans || open && !isAll, isFlawless
}

func withoutEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
}

// rowWidths returns the number of fields of each of the first rows that are not blank. It stops early once
// so many have no separator, or stray quotes, that the text cannot be a table.
func rowWidths(head []byte, quoting lines.Quoting) (widths []int) {
	rows, misfits := rowReader{quoting: quoting}, 0
	for line := range bytes.Lines(head) {
		if width := rows.add(withoutEnding(line)); width != noRow {
			widths = append(widths, width)
			if width <= 1 {
				misfits++
			}
		}
		if len(widths) == sampleRows || misfits > sampleRows/3 {
			break
		}
	}
	return widths
}

// commonest returns the width, above 1, that most rows have, and their share of all rows.
func commonest(widths []int) (columns int, share float64) {
	counts := map[int]int{}
	for _, width := range widths {
		if width > 1 {
			counts[width]++
		}
		if counts[width] > counts[columns] {
			columns = width
		}
	}
	return columns, float64(counts[columns]) / float64(max(len(widths), 1))
}

// rowReader puts lines together into rows as [lines.Scanner.NextRow] does, but keeps only their widths.
type rowReader struct {
	quoting    lines.Quoting
	open       bool
	stray      bool
	separators int
}

// These stand in for a width.
const (
	// noRow means that a line is blank, or that its row goes on.
	noRow = 0
	// flawed means that a row has a quote where none belongs.
	flawed = -1
)

// add takes the next line, and returns the number of fields of the row that it ends.
func (r *rowReader) add(line []byte) (width int) {
	if len(line) == 0 {
		return noRow
	}
	scanned := r.quoting.Scan(line, r.open)
	r.stray = r.stray || scanned.Stray
	if scanned.Broken {
		scanned = r.quoting.Scan(line, false)
	}
	r.open, r.separators = scanned.Open, r.separators+scanned.Separators
	if r.open {
		return noRow
	}
	width = r.separators + 1
	if r.stray {
		width = flawed
	}
	r.stray, r.separators = false, 0
	return width
}
