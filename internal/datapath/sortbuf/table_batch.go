package sortbuf

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-mr/muster/internal/datapath/record"
)

const (
	batchSize = 128
	// A record over longestBatched bytes is merged at once, because copying it would cost more than a cache miss.
	longestBatched = 256
	pendingBytes   = batchSize * longestBatched
	// What a record needs of the heap is asked for heapLead records before it is merged.
	heapLead = 12
)

// Put merges a record into the table.
func (t *FoldTable) Put(key, value []byte) error {
	if len(key)+len(value) > longestBatched || t.bypassLeft > 0 {
		return t.putUnbatched(key, value)
	}
	at := uint(t.batched) % batchSize
	b := &t.batch[at]
	var low, high uint64
	if len(key) <= inlineKey {
		low, high = record.Head(key)
		high |= uint64(len(key)+1) << keyTagShift
		t.hashes[at] = hashWords(low, high)
	} else {
		t.hashes[at] = hashLong(key)
		low, high = t.addPending(key, t.hashes[at])
	}
	slots, first := t.slots, int(t.hashes[at])
	prefetch(unsafe.Pointer(&slots[first&(len(slots)-1)]), unsafe.Pointer(&slots[(first+2)&(len(slots)-1)]))
	tag := uint64(len(value) + 1)
	switch {
	case len(value) == 8: // Most values to fold are eight-byte numbers.
		b.total.setWords(binary.LittleEndian.Uint64(value), 0)
	case len(value) <= InlineTotal:
		b.total.setWords(record.Head(value))
	default:
		b.total.setWords(t.addPending(value, 0))
		tag = tagHeap
	}
	b.key.setWords(low, high|tag<<totalTagShift)
	t.batched++
	if t.batched < batchSize {
		return nil
	}
	return t.mergeBatch()
}

// addPending keeps a long key or value for the batch, and returns the words of its cell.
func (t *FoldTable) addPending(data []byte, hash uint32) (low, high uint64) {
	t.pending = append(t.pending, data...)
	return heapWords(len(t.pending)-len(data), len(data), hash)
}

func hashWords(low, high uint64) uint32 {
	hi, lo := bits.Mul64(low^0xbf58476d1ce4e5b9, high^0x94d049bb133111eb)
	return uint32((hi ^ lo) * 0x9e3779b97f4a7c15 >> 32)
}

func hashLong(key []byte) uint32 { return uint32(xxhash.Sum64(key)) }

func (t *FoldTable) mergeBatch() error {
	batch, pending, slots, mask := t.batch[:t.batched], t.pending, t.slots, uint32(len(t.slots)-1)
	t.batched, t.pending = 0, pending[:0]
	usesHeap := len(pending) > 4*len(batch) // A few long records are not worth the work.
	for i := 0; usesHeap && i < min(heapLead, len(batch)); i++ {
		t.prefetchItems(i)
	}
	for i := range batch {
		if usesHeap && i+heapLead < len(batch) {
			t.prefetchItems(i + heapLead)
		}
		b, hash := &batch[i], t.hashes[i%batchSize]
		s, key := &slots[hash&mask], b.keyBytes(pending)
		low, high := b.keyWords()
		switch {
		case len(key) > inlineKey:
			s = t.findLong(key, hash)
		case !s.hasKey(low, high):
			s = t.findInline(low, high, hash)
		}
		if err := t.merge(s, key, b.totalBytes(pending)); err != nil {
			return err
		}
	}
	t.records += len(batch)
	return t.growOrDrain()
}

// prefetchItems asks for the long key and total that a record of the batch is likely to need. So as not to branch on
// what a slot holds, it looks only at the key's first two slots.
func (t *FoldTable) prefetchItems(i int) {
	at, mask := t.hashes[i%batchSize], uint32(len(t.slots)-1)
	if t.slots[at&mask].mark() != t.batch[i%batchSize].mark() {
		at++
	}
	t.prefetchHeap(&t.slots[at&mask])
}

// prefetchHeap asks for the first and the last byte of what a slot has in the heap. Mostly that is one stretch.
func (t *FoldTable) prefetchHeap(s *slot) {
	keyFirst, keyLast := s.key.span(s.key[keyTagAt])
	first, last := s.total.span(s.key[totalTagAt])
	if s.key[keyTagAt] == tagHeap {
		first, last = keyFirst, max(keyLast, last)
	}
	heap := unsafe.Pointer(unsafe.SliceData(t.heap))
	prefetch(unsafe.Add(heap, first), unsafe.Add(heap, last))
}

func (t *FoldTable) putUnbatched(key, value []byte) error {
	if t.batched > 0 { // The batch may hold earlier values of this key.
		if err := t.mergeBatch(); err != nil {
			return err
		}
	}
	if t.bypassLeft > 0 {
		if err := t.drain(); err != nil {
			return err
		}
		t.bypassLeft--
		return t.out.Put(key, value)
	}
	var s *slot
	if len(key) <= inlineKey {
		low, high := record.Head(key)
		high |= uint64(len(key)+1) << keyTagShift
		s = t.findInline(low, high, hashWords(low, high))
	} else {
		s = t.findLong(key, hashLong(key))
	}
	if err := t.merge(s, key, value); err != nil {
		return err
	}
	t.records++
	return t.growOrDrain()
}
