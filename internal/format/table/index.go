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
	// Both arrays have room for the entries that are written without a test of whether they are needed.
	ends [1 + indexSize + 8]int32
	// rows holds, for each row, where in ends its LF is.
	rows    [indexSize + 1]uint16
	isASCII bool
}

// build indexes the start of text, which is the start of a row, and returns the number of rows.
func (x *index) build(text []byte, q lines.Quoting) (rows int) {
	text = text[:min(len(text), indexSize)]
	if q.Backslash {
		text, _, _ = bytes.Cut(text, []byte{'\\'})
	}
	s := indexState{mayOpen: 1, quotes: ^uint64(0)}
	if q.IsOff {
		s.quotes = 0
	}
	if q.MayBeOff() {
		s.doubtfulFeeds = ^uint64(0)
	}
	x.ends[0], x.isASCII = -1, true
	var batch [batchSize]masks
	for at := 0; len(text)-at >= blockSize; at += batchSize * blockSize {
		found := batch[:min((len(text)-at)/blockSize, batchSize)]
		x.isASCII = findMasks(found, text[at:], q.Separator) && x.isASCII
		if !x.add(&s, found, int32(at)) {
			break
		}
	}
	return s.rows
}

// indexState is what one block hands to the next.
type indexState struct {
	// quotes selects the quotes that count, and doubtfulFeeds the LFs that may end a row even inside quotes.
	quotes, doubtfulFeeds uint64
	// inside is all ones within quotes. The others have their lowest bit set if the next byte may be an opening quote,
	// follows a closing quote, or follows a CR.
	inside, mayOpen, afterClose, afterReturn uint64
	ends, rows                               int
}

// add indexes some blocks, and reports whether they all keep strictly to the grammar.
func (x *index) add(s *indexState, found []masks, at int32) bool {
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
			(m.feeds|m.returns)&inside&s.doubtfulFeeds
		s.inside, s.mayOpen, s.afterClose, s.afterReturn = uint64(int64(inside)>>63), (ends|closes)>>63, closes>>63, returns>>63
		ends &= (flaws - 1) &^ flaws

		for feeds := m.feeds & ends; ; {
			x.rows[s.rows] = uint16(s.ends + bits.OnesCount64(ends&(feeds^(feeds-1))))
			s.rows += int((feeds | -feeds) >> 63)
			feeds &= feeds - 1
			if feeds == 0 {
				break
			}
		}
		next := s.ends + 1
		s.ends += bits.OnesCount64(ends)
		for ; ; next += 8 {
			to := (*[8]int32)(x.ends[next:])
			to[0], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			to[1], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			to[2], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			to[3], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			to[4], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			to[5], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			to[6], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			to[7], ends = at+int32(bits.TrailingZeros64(ends)), ends&(ends-1)
			if ends == 0 {
				break
			}
		}
		if flaws != 0 {
			return false
		}
		at += blockSize
	}
	return true
}
