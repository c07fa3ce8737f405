package sortbuf

import "encoding/binary"

// cell holds a few bytes, or says where in the heap they are.
type cell [16]byte

// slot is a key and its total, in half a cache line. The key's cell ends with a tag for each, which leaves the total
// room for two numbers. A total that finds no space in the heap is passed on, and leaves its tag empty.
type slot struct{ key, total cell }

const (
	// InlineTotal is the length up to which a total needs no memory beyond its slot, and inlineKey that for a key.
	InlineTotal = 16
	inlineKey   = 14

	totalTagAt, keyTagAt       = 14, 15
	totalTagShift, keyTagShift = 48, 56
	// Any tag other than these two is the length of the inline bytes plus one.
	tagEmpty = 0
	tagHeap  = 0xff
)

func (c *cell) words() (low, high uint64) {
	return binary.LittleEndian.Uint64(c[:8]), binary.LittleEndian.Uint64(c[8:])
}

func (c *cell) setWords(low, high uint64) {
	binary.LittleEndian.PutUint64(c[:8], low)
	binary.LittleEndian.PutUint64(c[8:], high)
}

// heapWords returns the words of a cell that points at length bytes of the heap. extra is a key's hash or a total's
// capacity.
func heapWords(offset, length int, extra uint32) (low, high uint64) {
	return uint64(offset) | uint64(length)<<32, uint64(extra) | tagHeap<<keyTagShift
}

func (c *cell) heap() (offset, length int, extra uint32) {
	low, high := c.words()
	return int(uint32(low)), int(low >> 32), uint32(high)
}

// bytes returns what a cell with that tag holds, or what it points to in heap.
func (c *cell) bytes(tag byte, heap []byte) []byte {
	if tag != tagHeap {
		return c[:tag-1]
	}
	offset, length, _ := c.heap()
	return heap[offset : offset+length]
}

// span returns the heap's offsets of the first and the last byte of a cell with that tag, or zeros if it has none there.
func (c *cell) span(tag byte) (first, last uint32) {
	low, _ := c.words()
	if tag != tagHeap {
		low = 0
	}
	return uint32(low), uint32(low) + max(uint32(low>>32), 1) - 1
}

// keyWords returns the words of the key's cell without the total's tag.
func (s *slot) keyWords() (low, high uint64) {
	low, high = s.key.words()
	return low, high &^ (0xff << totalTagShift)
}

func (s *slot) hasKey(low, high uint64) bool {
	ownLow, ownHigh := s.keyWords()
	return (low^ownLow)|(high^ownHigh) == 0
}

// mark is equal for equal keys, and seldom for others. Unlike the cell, it does not depend on where a long key lies.
func (s *slot) mark() uint64 {
	low, high := s.keyWords()
	if high>>keyTagShift == tagHeap {
		low = 0
	}
	return low ^ high
}

func (s *slot) keyBytes(heap []byte) []byte   { return s.key.bytes(s.key[keyTagAt], heap) }
func (s *slot) totalBytes(heap []byte) []byte { return s.total.bytes(s.key[totalTagAt], heap) }
