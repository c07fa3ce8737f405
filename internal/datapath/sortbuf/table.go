package sortbuf

import (
	"bytes"

	"github.com/muster-mr/muster/internal/datapath/record"
)

const (
	firstSlots = 1 << 9
	growth     = 4
	// If a table fills up having merged under a quarter of its records, bypassFactor times as many then bypass it.
	bypassFactor = 8
)

// FoldTable is a [record.Sink] that merges the values of equal keys in a hash table of fixed memory. It passes the
// totals on to another sink when it is full or flushed. So one key may be passed on several times, in the order of
// its values.
//
// The table uses open addressing with linear probing. Two thirds of the memory hold the slots, and short keys and
// totals lie inside their slot. Longer ones go to the last third, the heap, which is freed only as a whole.
//
// Lookups in a large table miss the cache, so records are gathered into a batch. A record's slot is asked for when
// it joins the batch, and what the slot points to in the heap shortly before the merge. The misses thus pass unnoticed.
//
// The hashes have no random seed, so that a map that runs again writes the same output.
type FoldTable struct {
	fold record.Fold
	out  record.Sink

	// slots lies at one end of slotMemory. To grow, it moves to the other end.
	slots, slotMemory []slot
	keys              int
	heap              []byte // long keys and totals
	heapFull          bool

	batch   [batchSize]slot
	hashes  [batchSize]uint32
	batched int
	pending []byte // the batch's long keys and values

	records    int // records since the table was last empty
	bypassLeft int // records that are still to bypass the table
}

// NewFoldTable returns an empty table in memory, which must be from 25 KiB to 4 GiB.
func NewFoldTable(memory []byte, fold record.Fold, out record.Sink) *FoldTable {
	border := len(memory) / 3 * 2
	t := &FoldTable{fold: fold, out: out, slotMemory: memoryAs[slot](memory[:border]), heap: memory[border:border]}
	t.slots, t.pending = t.slotMemory[:firstSlots], make([]byte, 0, pendingBytes)
	clear(t.slots)
	return t
}

// Keys returns about how many keys the table holds.
func (t *FoldTable) Keys() int { return t.keys }

// Flush passes every total on and leaves the table empty.
func (t *FoldTable) Flush() error {
	if err := t.mergeBatch(); err != nil {
		return err
	}
	return t.drain()
}

// findInline returns the slot of a short key, adding the key if it is new.
func (t *FoldTable) findInline(low, high uint64, hash uint32) *slot {
	for ; ; hash++ {
		s := &t.slots[int(hash)&(len(t.slots)-1)]
		if s.hasKey(low, high) {
			return s
		}
		if s.key[keyTagAt] == tagEmpty {
			s.key.setWords(low, high)
			t.keys++
			return s
		}
	}
}

// findLong is findInline for a longer key. It returns nil for a new key that the heap has no room for.
func (t *FoldTable) findLong(key []byte, hash uint32) *slot {
	for at := hash; ; at++ {
		s := &t.slots[int(at)&(len(t.slots)-1)]
		if s.key[keyTagAt] == tagEmpty {
			offset, ok := t.allocate(len(key))
			if !ok {
				return nil
			}
			copy(t.heap[offset:], key)
			s.key.setWords(heapWords(offset, len(key), hash))
			t.keys++
			return s
		}
		_, _, h := s.key.heap()
		if s.key[keyTagAt] == tagHeap && h == hash && bytes.Equal(s.keyBytes(t.heap), key) {
			return s
		}
	}
}

// merge folds value into a slot's total. A key that has found no slot is passed on.
func (t *FoldTable) merge(s *slot, key, value []byte) error {
	if s == nil {
		return t.out.Put(key, value)
	}
	switch s.key[totalTagAt] {
	case tagEmpty:
		return t.store(s, key, value)
	case tagHeap:
		offset, length, capacity := s.total.heap()
		total, err := t.fold(key, t.heap[offset:offset+length:offset+int(capacity)], value)
		if err != nil {
			return err
		}
		if len(total) == length && length > 0 && &total[0] == &t.heap[offset] { // The fold has worked in place.
			return nil
		}
		return t.store(s, key, total)
	}
	total, err := t.fold(key, s.total[:s.key[totalTagAt]-1], value)
	if err != nil {
		return err
	}
	if len(total) > 0 && &total[0] == &s.total[0] { // The fold has worked in place.
		if tag := byte(len(total) + 1); tag != s.key[totalTagAt] {
			s.key[totalTagAt] = tag
		}
		return nil
	}
	return t.store(s, key, total)
}

// store makes total the slot's total, or passes it on if there is no room for it.
func (t *FoldTable) store(s *slot, key, total []byte) error {
	offset, _, capacity := s.total.heap()
	if s.key[totalTagAt] != tagHeap && len(total) <= InlineTotal {
		s.total.setWords(record.Head(total))
		s.key[totalTagAt] = byte(len(total) + 1)
		return nil
	}
	if s.key[totalTagAt] != tagHeap || len(total) > int(capacity) {
		size, ok := len(total), false
		if s.key[totalTagAt] != tagEmpty { // A total that has grown is likely to grow again.
			size *= 2
		}
		offset, ok = t.allocate(size)
		if !ok {
			err := t.out.Put(key, total)
			s.key[totalTagAt] = tagEmpty
			return err
		}
		capacity = uint32(size)
	}
	if len(total) > 0 && &total[0] != &t.heap[offset] {
		copy(t.heap[offset:], total)
	}
	s.total.setWords(heapWords(offset, len(total), capacity))
	s.key[totalTagAt] = tagHeap
	return nil
}

func (t *FoldTable) allocate(size int) (offset int, ok bool) {
	offset = len(t.heap)
	if size > cap(t.heap)-offset {
		t.heapFull = true
		return 0, false
	}
	t.heap = t.heap[:offset+size]
	return offset, true
}
