package output

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/muster-mr/muster/internal/format/row"
)

// csvPart writes RFC 4180 with LF as the line end. Null is an empty field, and empty text is "".
type csvPart struct {
	out *stream
	// A formula gets an apostrophe if defuse is set, and is otherwise counted.
	defuse   bool
	formulas *int64
	line     []byte
}

func newCSVPart(out *stream, columns []column, defuse bool, formulas *int64) *csvPart {
	p, header := &csvPart{out: out, defuse: defuse, formulas: formulas}, make([]row.Value, len(columns))
	for i, c := range columns {
		header[i] = row.Value{Kind: row.String, Text: []byte(c.Name)}
	}
	_ = p.write(header) // The stream keeps the error.
	return p
}

func (p *csvPart) write(values []row.Value) error {
	line := p.line[:0]
	for i := range values {
		if i > 0 {
			line = append(line, ',')
		}
		switch v := &values[i]; v.Kind {
		case row.Null, row.Bool, row.Int, row.Float, row.Number:
			line = v.AppendText(line)
		default:
			line = p.appendText(line, v.Text)
		}
	}
	// Readers skip a row that has nothing but commas.
	if len(line) < len(values) {
		line = slices.Insert(line, 0, '"', '"')
	}
	p.line = line
	return p.out.Put(line, nil)
}

// needsQuotes has the bytes that CSV gives a meaning, and the delimiters that a reader might guess instead of the comma.
var needsQuotes = [256]bool{'"': true, ',': true, '\n': true, '\r': true, ';': true, '\t': true, '|': true}

func (p *csvPart) appendText(line, text []byte) []byte {
	const byteOrderMark = 0xef
	isFormula := isFormula(text)
	isBare := !isFormula && len(text) > 0 && text[0] != ' ' && text[0] != '#' && text[0] != byteOrderMark && text[len(text)-1] != ' '
	if isBare && !looksNull(text) && !slices.ContainsFunc(text, func(b byte) bool { return needsQuotes[b] }) {
		return append(line, text...)
	}
	line = append(line, '"')
	if isFormula && p.defuse {
		line = append(line, '\'')
	} else if isFormula {
		*p.formulas++
	}
	for _, b := range text {
		if b == '"' {
			line = append(line, '"')
		}
		line = append(line, b)
	}
	return append(line, '"')
}

// looksNull reports whether some readers would take a text for a missing value, unless it is in quotes.
func looksNull(text []byte) bool {
	return len(text) <= len("null") && (text[0]|0x20 == 'n' || text[0] == '\\') &&
		slices.ContainsFunc([]string{"na", "n/a", "nan", "null", "none", `\n`}, func(mark string) bool { return bytes.EqualFold(text, []byte(mark)) })
}

func isFormula(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	switch text[0] {
	case '=', '@', '\t', '\r':
		return true
	case '+', '-':
		return len(bytes.TrimLeft(text[1:], "0123456789.,eE")) > 0
	}
	return false
}

func (p *csvPart) close() error { return p.out.close(true) }

// copyCSVRows copies rows without unquoting them. from has, for each field to write, its position in those read or -1.
func copyCSVRows(out *stream, in *bufio.Reader, from []int) (err error) {
	var line, arranged []byte
	var fields [][]byte
	for err == nil {
		line, err = readCSVRow(in, line[:0])
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		fields, arranged = splitCSVRow(fields[:0], line), arranged[:0]
		for _, position := range from {
			if uint(position) < uint(len(fields)) {
				arranged = append(arranged, fields[position]...)
			}
			arranged = append(arranged, ',')
		}
		err = cmp.Or(err, out.Put(arranged[:len(arranged)-1], nil))
	}
	return err
}

// csvNames returns the fields of a header as they are spelt.
func csvNames(header []byte) (names []string) {
	for _, field := range splitCSVRow(nil, header) {
		names = append(names, string(field))
	}
	return names
}

// readCSVRow appends the next row, without its line end. A row ends at the first LF after an even number of quotes.
func readCSVRow(in *bufio.Reader, line []byte) ([]byte, error) {
	for quotes := 0; ; {
		piece, err := in.ReadSlice('\n')
		line, quotes = append(line, piece...), quotes+bytes.Count(piece, []byte{'"'})
		if err == nil && quotes%2 == 0 {
			return line[:len(line)-1], nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func splitCSVRow(fields [][]byte, line []byte) [][]byte {
	start, isQuoted := 0, false
	for i, b := range line {
		isQuoted = isQuoted != (b == '"')
		if b == ',' && !isQuoted {
			fields, start = append(fields, line[start:i]), i+1
		}
	}
	return append(fields, line[start:])
}
