package table

import (
	"bytes"
	"errors"
	"slices"

	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
)

// sampleRows is how many rows decide on a table's dialect and header.
const sampleRows = 100

// sampleRow is a row that is not blank, at the start of a text, as one dialect reads it.
type sampleRow struct {
	text       []byte
	start, end int
	// cells holds the fields without their quotes and spaces.
	cells [][]byte
	// extent counts the cells up to the last that is filled, and data those that are numbers or dates.
	filled, extent, data int
	isBroken, afterBlank bool
}

// sample returns the first rows of a head. Unless that is all of the text, it leaves out the last, which may be a stump.
func sample(head []byte, isAll bool, q lines.Quoting) (rows []sampleRow) {
	var ends []int32
	var spare []byte
	s, afterBlank := lines.ScanBytes(head), false
	for len(rows) < sampleRows {
		start := int(s.Offset())
		text, ok := s.NextRow(q)
		if !ok || !isAll && int(s.Offset()) == len(head) {
			break
		}
		if isBlank(text, q.Separator) {
			afterBlank = true
			continue
		}
		var flaw error
		ends, _, flaw = q.Split(append(ends[:0], -1), text, row.MaxColumns+1)
		if flaw != nil && !isAll && q.Scan(text, false).Open && q.Scan(head[s.Offset():], true).Open {
			break
		}
		r := sampleRow{text: text, start: start, end: int(s.Offset()), cells: make([][]byte, len(ends)-1), isBroken: flaw != nil, afterBlank: afterBlank}
		for i := range r.cells {
			cell, _ := q.Unquote(text[ends[i]+1:ends[i+1]], &spare)
			r.cells[i] = bytes.TrimSpace(cell)
			if len(r.cells[i]) > 0 {
				r.filled, r.extent = r.filled+1, i+1
			}
			if isData(r.cells[i]) {
				r.data++
			}
		}
		rows, afterBlank = append(rows, r), false
	}
	return rows
}

// isBlank reports whether a row has nothing but separators and white space.
func isBlank(text []byte, separator byte) bool {
	for _, b := range text {
		if b != separator && b != ' ' && b != '\t' {
			return false
		}
	}
	return true
}

// isData reports whether a cell looks like a number or a date. A year does not, since it often names a column.
func isData(cell []byte) bool {
	digits := bytes.TrimLeft(cell, "+-.")
	if len(digits) == 0 || digits[0]-'0' > 9 {
		return false
	}
	isYear := len(cell) == 4 && (string(cell[:2]) == "19" || string(cell[:2]) == "20")
	return !isYear && len(bytes.TrimLeft(digits, "0123456789+-.,:/ %eETZ\u00a0")) == 0
}

// usualWidth returns the number of fields, above 1, that most rows have, or else 1. The earliest wins a tie.
func usualWidth(rows []sampleRow) int {
	width, count, counts := 1, 0, map[int]int{}
	for _, r := range rows {
		if len(r.cells) > 1 && r.text[0] != '#' {
			counts[len(r.cells)]++
		}
	}
	for _, r := range rows {
		if n := counts[len(r.cells)]; n > count || width == 1 && len(r.cells) > 1 {
			width, count = len(r.cells), n
		}
	}
	return width
}

// labelsData reports whether the first of some rows has a word above a column that holds at least so many numbers or
// dates, and no other words. That marks a header.
func labelsData(rows []sampleRow, least int) bool {
	for i, label := range rows[0].cells {
		if len(label) == 0 || isData(label) {
			continue
		}
		data := 0
		hasWords := slices.ContainsFunc(rows[1:], func(r sampleRow) bool {
			if i >= len(r.cells) || len(r.cells) < rows[0].extent || bytes.Equal(r.cells[i], label) {
				return false
			}
			if isData(r.cells[i]) {
				data++
				return false
			}
			return !isNumberOrMissing(r.cells[i])
		})
		if !hasWords && data >= least {
			return true
		}
	}
	return false
}

func isNumberOrMissing(cell []byte) bool {
	_, err := row.Value{Kind: row.Cell, Text: cell}.Float64()
	return err == nil || errors.Is(err, row.ErrNull)
}

// matches counts the wanted names that a row has.
func (r sampleRow) matches(wanted map[string]bool) int {
	if len(wanted) == 0 {
		return 0
	}
	found := map[string]bool{}
	for _, cell := range r.cells {
		if name := fold(cell); wanted[name] {
			found[name] = true
		}
	}
	return len(found)
}

// fold gives the spellings of one name one form.
func fold(name []byte) string { return string(bytes.ToLower(bytes.TrimSpace(name))) }
