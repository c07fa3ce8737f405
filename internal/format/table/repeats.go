package table

import (
	"errors"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

const byteOrderMark = "\xef\xbb\xbf"

// endOfFile is the Ctrl-Z with which the copy command of Windows ends the files that it joins.
const endOfFile = "\x1a"

var errReordered = errors.New("a second header has the columns in another order: give the job the files that were joined, each on its own")

// totals are the words that spreadsheets put before their sums.
var totals = []string{
	"Total", "TOTAL", "Totals", "TOTALS", "Grand Total", "Grand total", "GRAND TOTAL", "Sum", "SUM",
	"Summe", "Gesamt", "Gesamtergebnis", "Total général", "Total general",
}

// repeats recognises the header where it comes again, as in files that cat has joined.
type repeats struct {
	names []string
	known map[string]bool
	// lengths has, for the first byte of a row, a bit for each length that its first field may have if the row is blank,
	// a header or a total. That rules out nearly every row at once.
	lengths [256]uint64
}

func (p *repeats) learn(names []string) {
	p.known = map[string]bool{}
	for _, b := range []byte(" \t\r" + byteOrderMark[:1]) {
		p.lengths[b] = ^uint64(0)
	}
	for _, word := range totals {
		p.lengths[word[0]] |= 0b11 << len(word) // It may have a colon after it.
	}
	for _, name := range names {
		folded := fold([]byte(name))
		p.names, p.known[folded] = append(p.names, folded), true
		first, _ := utf8.DecodeRuneInString(name)
		// The name may have a space after it.
		lengths := bits.RotateLeft64(0b11, len(name)) | bits.RotateLeft64(0b11, utf8.RuneCountInString(name))
		p.lengths[string(unicode.ToLower(first))[0]] |= lengths
		p.lengths[string(unicode.ToUpper(first))[0]] |= lengths
		for b := utf8.RuneSelf; first >= utf8.RuneSelf && b < len(p.lengths); b++ {
			p.lengths[b] |= lengths // In another encoding the name has other bytes.
		}
	}
}

// mayBeFiller reports whether a row with this first field may be blank, a header or a total.
func (p *repeats) mayBeFiller(first []byte) bool {
	if len(first) > 1 && first[0] == '"' {
		first = first[1 : len(first)-1]
	}
	return len(first) == 0 || p.lengths[first[0]]>>(len(first)&63)&1 != 0
}

// isHeader reports whether a row's cells are the names. With one column, the name may well be a value too.
func (p *repeats) isHeader(cell func(i int) []byte) (bool, error) {
	isInOrder := true
	var seen map[string]bool
	for i, name := range p.names {
		folded := fold(cell(i))
		if !p.known[folded] || len(p.names) == 1 {
			return false, nil
		}
		if seen == nil {
			seen = map[string]bool{}
		}
		isInOrder, seen[folded] = isInOrder && folded == name, true
	}
	if !isInOrder && len(seen) == len(p.known) {
		return false, errReordered
	}
	return isInOrder, nil
}
