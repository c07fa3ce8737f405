package merge

import (
	"encoding/binary"
	"math"

	"github.com/muster-mr/muster/internal/datapath/record"
)

// code places a key relative to a base that is not above it: an offset-value code. Keys are cut into columns, and
// the code holds the first column in which the two differ, and how early that is. Codes with one base order as
// their keys do, however long a start those share. Of two different codes, the larger also holds with the other's
// key as its base, so a match that codes decide changes neither.
//
// From the top, it has the columns left before lastColumn, the column's bytes, and how many of them the key has.
type code uint64

const (
	columnBytes = 6
	lengthBits  = 3
	valueBits   = 8*columnBytes + lengthBits
	lastColumn  = 1<<(64-valueBits) - 1

	// same is the code of a key that equals its base.
	same code = 0
	// distant is the code of all keys that first differ in lastColumn or later.
	distant code = 1
	// exhausted sorts after the code of every key.
	exhausted code = math.MaxUint64
)

// codeAt returns the code of a key that differs from its base after that many shared bytes.
func codeAt(key []byte, shared int) code {
	column := uint(shared) / columnBytes
	if column >= lastColumn {
		return distant
	}
	rest := key[column*columnBytes:]
	var start uint64
	if len(rest) >= 8 { // saves the call
		start = binary.BigEndian.Uint64(rest)
	} else {
		start = record.Prefix(rest)
	}
	return code(uint64(lastColumn-column)<<valueBits | start>>(64-8*columnBytes)<<lengthBits | uint64(min(len(rest), columnBytes)))
}

// codeAfter returns the code of the key that follows base in a run.
func codeAfter(base, key []byte) code {
	shared := record.CommonLength(base, key)
	if shared == len(key) {
		return same
	}
	return codeAt(key, shared)
}

// offset returns a length that keys with this code, and one base, share.
func (c code) offset() int { return int(lastColumn-c>>valueBits) * columnBytes }
