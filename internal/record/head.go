package record

import (
	"encoding/binary"
	"unsafe"
)

const (
	headBytes = 16
	// pageBytes divides the page size of every platform.
	pageBytes = 4096
)

// keep, read from offset headBytes-n, masks all but n bytes.
var keep = [2 * headBytes]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}

// Head returns the first 16 bytes of data, padded with zeros, as two little-endian words.
//
// A loop or a copy would branch on the length, and mispredict for most keys. So, as the runtime's own
// hashes do, it loads 16 bytes wherever they lie in the page of the first, and masks off the excess.
//
//go:nocheckptr
//go:norace
func Head(data []byte) (low, high uint64) {
	start := unsafe.Pointer(unsafe.SliceData(data))
	if len(data) == 0 || uintptr(start)%pageBytes > pageBytes-headBytes {
		var padded [headBytes]byte
		copy(padded[:], data)
		return binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])
	}
	loaded := *(*[headBytes]byte)(start)
	mask := (*[headBytes]byte)(keep[headBytes-min(len(data), headBytes):])
	return binary.LittleEndian.Uint64(loaded[:]) & binary.LittleEndian.Uint64(mask[:]),
		binary.LittleEndian.Uint64(loaded[8:]) & binary.LittleEndian.Uint64(mask[8:])
}
