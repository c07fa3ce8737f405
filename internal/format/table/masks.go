package table

import "encoding/binary"

// blockSize is how many bytes one [masks] describes.
const blockSize = 64

// masks has a bit for each byte of a block that is one of these. The assembly knows the order of the fields.
type masks struct{ separators, quotes, feeds, returns uint64 }

// findMasksPortably fills in the masks of the first blocks of text, and reports whether those are ASCII.
func findMasksPortably(found []masks, text []byte, separator byte) (isASCII bool) {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	// The product gathers the highest bit of each byte that is zero.
	zeros := func(w uint64) uint64 { return ^((w&lows + lows) | w | lows) * 0x0002040810204081 >> 56 }
	var all uint64
	for i := range found {
		var m masks
		block := text[i*blockSize:][:blockSize]
		for at := 0; at < blockSize; at += 8 {
			w := binary.LittleEndian.Uint64(block[at:])
			all |= w
			m.separators |= zeros(w^(ones*uint64(separator))) << at
			m.quotes |= zeros(w^(ones*'"')) << at
			m.feeds |= zeros(w^(ones*'\n')) << at
			m.returns |= zeros(w^(ones*'\r')) << at
		}
		found[i] = m
	}
	return all&^lows == 0
}
