package sortbuf

import (
	"encoding/binary"

	"github.com/muster-mr/muster/internal/datapath/record"
)

// cell holds up to InlineBytes bytes, or says where in the heap they are. Its last byte is a tag.
type cell [16]byte

const (
	// InlineBytes is the length up to which keys and totals need no memory beyond their slot.
	InlineBytes = 15
	tagAt       = 15
	// Any tag other than these two is the length of the inline bytes plus one.
	tagEmpty = 0
	tagHeap  = 0xff
)

// slot is a key and its total, in half a cache line. A total that finds no space in the heap is passed on, and leaves
// its cell empty.
type slot struct{ key, total cell }

func (c *cell) words() (low, high uint64) {
	return binary.LittleEndian.Uint64(c[:8]), binary.LittleEndian.Uint64(c[8:])
}

func (c *cell) equals(other *cell) bool {
	low, high := c.words()
	otherLow, otherHigh := other.words()
	return (low^otherLow)|(high^otherHigh) == 0
}

func (c *cell) setWords(low, high uint64) {
	binary.LittleEndian.PutUint64(c[:8], low)
	binary.LittleEndian.PutUint64(c[8:], high)
}

// setInline stores data, which is at most InlineBytes long, padded with zeros.
func (c *cell) setInline(data []byte) {
	low, high := record.Head(data)
	c.setWords(low, high|uint64(len(data)+1)<<56)
}

func (c *cell) inline() []byte { return c[: (c[tagAt]-1)&InlineBytes : InlineBytes] }

// setHeap points the cell at length bytes of the heap. extra is a key's hash or a total's capacity.
func (c *cell) setHeap(offset, length int, extra uint32) {
	c.setWords(uint64(offset)|uint64(length)<<32, uint64(extra)|tagHeap<<56)
}

func (c *cell) heap() (offset, length int, extra uint32) {
	low, high := c.words()
	return int(uint32(low)), int(low >> 32), uint32(high)
}

// bytes returns what the cell holds, or what it points to in heap.
func (c *cell) bytes(heap []byte) []byte {
	if c[tagAt] != tagHeap {
		return c.inline()
	}
	offset, length, _ := c.heap()
	return heap[offset : offset+length]
}

// mark is equal for equal keys, and seldom for others. Unlike the cell, it does not depend on where a long key lies.
func (c *cell) mark() uint64 {
	low, high := c.words()
	if high>>56 == tagHeap {
		low = 0
	}
	return low ^ high
}

// span returns the heap's offsets of the cell's first and last byte, or zeros if it has none there.
func (c *cell) span() (first, last uint32) {
	low, high := c.words()
	if high>>56 != tagHeap {
		low = 0
	}
	return uint32(low), uint32(low) + max(uint32(low>>32), 1) - 1
}
