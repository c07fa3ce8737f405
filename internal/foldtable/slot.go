package foldtable

import "encoding/binary"

// cell holds up to inlineBytes bytes, or says where in the heap they are. Its last byte is a tag.
type cell [16]byte

const (
	inlineBytes = 15
	tagAt       = 15
	// Tags between these two are an inline length plus one.
	tagEmpty = 0
	tagHeap  = 0xff
)

// slot is a key and its total, in half a cache line. A key's total is empty after it has outgrown the heap.
type slot struct{ key, total cell }

const slotSize = 32

func (c *cell) words() (low, high uint64) {
	return binary.LittleEndian.Uint64(c[:8]), binary.LittleEndian.Uint64(c[8:])
}

func (c *cell) setWords(low, high uint64) {
	binary.LittleEndian.PutUint64(c[:8], low)
	binary.LittleEndian.PutUint64(c[8:], high)
}

// inlineMasks[n] keeps the first n bytes of a cell's two words.
var inlineMasks = [inlineBytes + 1][2]uint64{
	{0, 0}, {1<<8 - 1, 0}, {1<<16 - 1, 0}, {1<<24 - 1, 0}, {1<<32 - 1, 0}, {1<<40 - 1, 0}, {1<<48 - 1, 0}, {1<<56 - 1, 0},
	{1<<64 - 1, 0}, {1<<64 - 1, 1<<8 - 1}, {1<<64 - 1, 1<<16 - 1}, {1<<64 - 1, 1<<24 - 1},
	{1<<64 - 1, 1<<32 - 1}, {1<<64 - 1, 1<<40 - 1}, {1<<64 - 1, 1<<48 - 1}, {1<<64 - 1, 1<<56 - 1},
}

// setInline stores data, which is at most inlineBytes long, padded with zeros.
func (c *cell) setInline(data []byte) {
	if cap(data) < len(c) {
		*c = cell{tagAt: byte(len(data) + 1)}
		copy(c[:], data)
		return
	}
	// Two loads and a mask, where a copy would branch on the length.
	low, high := (*cell)(data[:len(c)]).words()
	mask := &inlineMasks[len(data)&inlineBytes]
	c.setWords(low&mask[0], high&mask[1]|uint64(len(data)+1)<<56)
}

func (c *cell) inline() []byte { return c[: (c[tagAt]-1)&inlineBytes : inlineBytes] }

// setHeap points the cell at length bytes of the heap. extra is a key's hash or a total's capacity.
func (c *cell) setHeap(offset, length int, extra uint32) {
	c.setWords(uint64(offset)|uint64(length)<<32, uint64(extra)|tagHeap<<56)
}

func (c *cell) heap() (offset, length int, extra uint32) {
	low, high := c.words()
	return int(uint32(low)), int(low >> 32), uint32(high)
}
