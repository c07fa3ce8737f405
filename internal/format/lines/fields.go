package lines

import (
	"bytes"
	"errors"
)

// These say why a field that starts with a quote is not a quoted field.
var (
	ErrUnclosed   = errors.New("opens a quote that never closes")
	ErrAfterQuote = errors.New("goes on after its closing quote (a quote inside quotes must be doubled)")
)

// Split appends where each field of a row ends, and stops after most of them. The separator must be no guess.
// A field whose quotes are broken is taken as it stands, and the first of them is reported with its number.
func (q Quoting) Split(ends []int32, row []byte, most int) (_ []int32, broken int, err error) {
	for at, field := 0, 1; at <= len(row) && field <= most; at, field = at+1, field+1 {
		end, flaw := q.quotedEnd(row, at)
		if flaw != nil && err == nil {
			broken, err = field, flaw
		}
		if end < 0 {
			text, _, _ := bytes.Cut(row[at:], []byte{q.Separator})
			end = at + len(text)
		}
		ends, at = append(ends, int32(end)), end
	}
	return ends, broken, err
}

// quotedEnd returns the end of the field that starts at at, or -1 if it is not a quoted field.
func (q Quoting) quotedEnd(row []byte, at int) (int, error) {
	at = skipSpaces(row, at)
	if q.IsOff || at == len(row) || row[at] != '"' {
		return -1, nil
	}
	at = q.closingQuote(row, at+1)
	if at < 0 {
		return -1, ErrUnclosed
	}
	at = skipSpaces(row, at)
	if at < len(row) && row[at] != q.Separator {
		return -1, ErrAfterQuote
	}
	return at, nil
}

func skipSpaces(row []byte, at int) int {
	for at < len(row) && row[at] == ' ' {
		at++
	}
	return at
}

// Unquote returns the text of a quoted field, or false for any other. If the text has escapes, it is appended to spare.
func (q Quoting) Unquote(field []byte, spare *[]byte) ([]byte, bool) {
	if end, _ := q.quotedEnd(field, 0); end != len(field) {
		return field, false
	}
	start := skipSpaces(field, 0) + 1
	for field[len(field)-1] == ' ' {
		field = field[:len(field)-1]
	}
	text := field[start : len(field)-1]
	if bytes.IndexByte(text, '"') < 0 && (!q.Backslash || bytes.IndexByte(text, '\\') < 0) {
		return text, true
	}
	plain := *spare
	for i := 0; i < len(text); i++ {
		if i+1 < len(text) && (text[i] == '"' || q.Backslash && text[i] == '\\' && (text[i+1] == '"' || text[i+1] == '\\')) {
			i++
		}
		plain = append(plain, text[i])
	}
	text, *spare = plain[len(*spare):], plain
	return text, true
}
