package table

import (
	"bytes"
	"math/bits"

	"github.com/muster-mr/muster/internal/format/lines"
)

const (
	// indexSize is how much text is indexed at once: little enough that text and index stay in the fastest cache.
	indexSize = 16 << 10
	// batchSize is how many blocks get their masks at once.
	batchSize = 16
)

// index locates the fields of many rows at once. It is a short cut for rows that keep strictly to the grammar, and
// finds in them what [lines.Scanner.NextRow] and [lines.Quoting.Split] would. It stops before any other row.
type index struct {
	// ends holds -1, and then the position of each separator and LF outside quotes.
	// Both arrays have room for the entries that the assembly writes without testing whether they are needed.
	ends [1 + indexSize + 8]int32
	// rows holds, for each row, where in ends its LF is.
	rows [indexSize + 2]uint16
	// lastEnd is the place of the last entry of ends, and rowCount the length of rows.
	lastEnd, rowCount int
	isASCII           bool
}

// build indexes the start of text, which is the start of a row, and returns the rows.
func (x *index) build(text []byte, q lines.Quoting) []uint16 {
	text = text[:min(len(text), indexSize)]
	if q.Backslash {
		text, _, _ = bytes.Cut(text, []byte{'\\'})
	}
	s := quoteState{mayOpen: 1, quotes: ^uint64(0)}
	if q.IsOff {
		s.quotes = 0
	}
	if q.MayBeOff() {
		s.doubtful = ^uint64(0)
	}
	x.ends[0], x.lastEnd, x.rowCount, x.isASCII = -1, 0, 0, true
	var batch [batchSize]masks
	for at, isStrict := 0, true; isStrict && len(text)-at >= blockSize; at += batchSize * blockSize {
		found := batch[:min((len(text)-at)/blockSize, batchSize)]
		x.isASCII = findMasks(found, text[at:], q.Separator) && x.isASCII
		found, isStrict = s.follow(found)
		x.locate(found, int32(at))
	}
	return x.rows[:x.rowCount]
}

// quoteState is what one block hands to the next.
type quoteState struct {
	// quotes selects the quotes that count, and doubtful the line ends that may end a row even inside quotes.
	quotes, doubtful uint64
	// inside is all ones within quotes. The others have their lowest bit set if the next byte may be an opening quote,
	// follows a closing quote, or follows a CR.
	inside, mayOpen, afterClose, afterReturn uint64
}

// follow leaves in the separators of some blocks the bytes that end a field, and in their feeds those that end a row.
// It cuts the blocks off where they first stray from the strict grammar, and reports whether they never do.
func (s *quoteState) follow(found []masks) (_ []masks, isStrict bool) {
	for i := range found {
		m := &found[i]
		quotes := m.quotes & s.quotes
		// Each quote flips all the bits from its own upwards.
		inside := quotes ^ quotes<<1
		inside ^= inside << 2
		inside ^= inside << 4
		inside ^= inside << 8
		inside ^= inside << 16
		inside ^= inside<<32 ^ s.inside
		ends, returns, closes := (m.separators|m.feeds)&^inside, m.returns&^inside, quotes&^inside
		flaws := quotes&inside&^((ends|closes)<<1|s.mayOpen) |
			(closes<<1|s.afterClose)&^(ends|returns|quotes) |
			(returns<<1|s.afterReturn)&^m.feeds |
			(m.feeds|m.returns)&inside&s.doubtful
		s.inside, s.mayOpen, s.afterClose, s.afterReturn = uint64(int64(inside)>>63), (ends|closes)>>63, closes>>63, returns>>63
		ends &= (flaws - 1) &^ flaws
		m.separators, m.feeds = ends, m.feeds&ends
		if flaws != 0 {
			return found[:i+1], false
		}
	}
	return found, true
}

// locatePortably adds the fields and rows of blocks that have been followed. The first block is at position at.
func (x *index) locatePortably(found []masks, at int32) {
	lastEnd, rowCount := x.lastEnd, x.rowCount
	for _, m := range found {
		for feeds := m.feeds; feeds != 0; feeds &= feeds - 1 {
			x.rows[rowCount] = uint16(lastEnd + bits.OnesCount64(m.separators&(feeds^(feeds-1))))
			rowCount++
		}
		for ends := m.separators; ends != 0; ends &= ends - 1 {
			lastEnd++
			x.ends[lastEnd] = at + int32(bits.TrailingZeros64(ends))
		}
		at += blockSize
	}
	x.lastEnd, x.rowCount = lastEnd, rowCount
}
