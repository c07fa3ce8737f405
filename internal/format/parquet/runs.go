package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// runs decodes the mix of repeated and bit-packed numbers in which levels, booleans and a dictionary's indexes are
// stored. A few bytes may stand for billions of numbers, so it decodes only as many as are asked for.
type runs struct {
	// data has the room after it that unpacking may read.
	data  []byte
	width uint
	// The current run has either repeats of a value left, or packed numbers.
	repeats, packed uint64
	value           int32
	// Numbers are unpacked in eights. The last spare of these are not yet taken.
	eight [8]int32
	spare int
}

// packedRun returns the numbers of data that is only bit-packed.
func packedRun(data []byte, width uint) runs {
	return runs{data: data, width: width, packed: uint64(len(data)) * 8 / uint64(width)}
}

// read fills dst.
func (r *runs) read(dst []int32) error {
	for len(dst) > 0 {
		var n int
		switch {
		case r.spare > 0:
			n = copy(dst, r.eight[8-r.spare:])
			r.spare -= n
		case r.repeats > 0:
			n = int(min(r.repeats, uint64(len(dst))))
			for i := range dst[:n] {
				dst[i] = r.value
			}
			r.repeats -= uint64(n)
		case r.packed >= 8 && len(dst) >= 8:
			n = int(min(r.packed, uint64(len(dst)))) &^ 7
			r.unpack(dst[:n])
		case r.packed > 0:
			r.spare = int(min(r.packed, 8))
			r.unpack(r.eight[8-r.spare:])
		case !r.nextRun():
			return errShortPage
		}
		dst = dst[n:]
	}
	return nil
}

// skipRepeats passes over the next n numbers if they are repeats of value.
func (r *runs) skipRepeats(value int32, n int) bool {
	if r.spare > 0 || r.value != value || r.repeats < uint64(n) {
		return false
	}
	r.repeats -= uint64(n)
	return true
}

func (r *runs) unpack(dst []int32) {
	bitpack.Unpack(dst, r.data, r.width)
	r.data = r.data[bitpack.ByteCount(uint(len(dst))*r.width):]
	r.packed -= uint64(len(dst))
}

func (r *runs) nextRun() bool {
	header, n := binary.Uvarint(r.data)
	if n <= 0 || header>>32 != 0 || r.width > 32 {
		return false
	}
	r.data = r.data[n:]
	count, isPacked := header>>1, header&1 == 1
	switch size := bitpack.ByteCount(r.width); {
	case isPacked && r.width == 0:
		r.value, r.repeats = 0, 8*count
	case isPacked: // Some writers do not fill the last eight.
		r.packed = min(8*count, uint64(len(r.data))*8/uint64(r.width))
	case size > len(r.data):
		return false
	default:
		var value [4]byte
		copy(value[:], r.data[:size])
		r.value, r.repeats, r.data = int32(binary.LittleEndian.Uint32(value[:])), count, r.data[size:]
	}
	return true
}
