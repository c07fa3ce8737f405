package table

import (
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
)

// survey returns how the first rows of a table spell the numbers and dates of each column.
// A column that does not show it follows the others.
func survey(body []byte, q lines.Quoting, columns int) []row.Notation {
	notations := make([]row.Notation, columns)
	var all row.Notation
	var ends []int32
	var spare []byte
	s := lines.ScanBytes(body)
	for {
		text, ok := s.NextRow(q)
		if !ok || int(s.Offset()) == len(body) && len(body) >= leastHead/2 {
			break // The last row may be a stump.
		}
		ends, _, _ = q.Split(append(ends[:0], -1), text, columns)
		for i := range len(ends) - 1 {
			cell, _ := q.Unquote(text[ends[i]+1:ends[i+1]], &spare)
			notations[i] |= row.NotationOf(cell)
			all |= notations[i] &^ row.ReliesOnMark
		}
	}
	// Semicolons are a sign of decimal commas. Without them, "1,2" in another column may as well be a list.
	// Either sign alone only raises a doubt. Between semicolons, "1.5" in another column may be a version or a day.
	if (q.Separator == ';') != (all&row.DecimalComma != 0) {
		all |= row.DecimalMarks
	}
	for i := range notations {
		notations[i] = notations[i].Or(all)
	}
	return notations
}
