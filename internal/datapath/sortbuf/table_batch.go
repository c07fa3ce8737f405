package sortbuf

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-mr/muster/internal/datapath/record"
)

const (
	// batchSize records have their slots pulled into the cache together, so that the misses overlap.
	batchSize = 128
	// A record over longestBatched bytes is merged at once, because copying it would cost more than a cache miss.
	longestBatched = 256
	pendingBytes   = batchSize * longestBatched
	// cachedHeap is the size up to which the heap is taken to be in the cache.
	cachedHeap = 256 << 10
)

// Put merges a record into the table.
func (t *FoldTable) Put(key, value []byte) error {
	if len(key)+len(value) > longestBatched || t.bypassLeft > 0 {
		return t.putUnbatched(key, value)
	}
	at := uint(t.batched) % batchSize
	b := &t.batch[at]
	if len(key) <= InlineBytes {
		low, high := record.Head(key)
		high |= uint64(len(key)+1) << 56
		b.key.setWords(low, high)
		t.hashes[at] = hashWords(low, high)
	} else {
		t.hashes[at] = hashLong(key)
		t.setPending(&b.key, key, t.hashes[at])
	}
	switch {
	case len(value) == 8: // Most values to fold are eight-byte numbers.
		b.total.setWords(binary.LittleEndian.Uint64(value), (8+1)<<56)
	case len(value) <= InlineBytes:
		b.total.setInline(value)
	default:
		t.setPending(&b.total, value, 0)
	}
	t.batched++
	if t.batched < batchSize {
		return nil
	}
	return t.mergeBatch()
}

func (t *FoldTable) setPending(c *cell, data []byte, hash uint32) {
	c.setHeap(len(t.pending), len(data), hash)
	t.pending = append(t.pending, data...)
}

func hashWords(low, high uint64) uint32 {
	hi, lo := bits.Mul64(low^0xbf58476d1ce4e5b9, high^0x94d049bb133111eb)
	return uint32((hi ^ lo) * 0x9e3779b97f4a7c15 >> 32)
}

func hashLong(key []byte) uint32 { return uint32(xxhash.Sum64(key)) }

func (t *FoldTable) mergeBatch() error {
	batch, pending, slots, mask := t.batch[:t.batched], t.pending, t.slots, uint32(len(t.slots)-1)
	touched := byte(0)
	for _, hash := range t.hashes[:len(batch)] {
		touched += slots[hash&mask].key[0]
	}
	if len(t.heap) > cachedHeap && len(pending) > len(batch) { // A few long records are not worth a pass.
		touched += t.touchHeap()
	}
	t.batched, t.pending, t.prefetched = 0, pending[:0], touched
	for i := range batch {
		b, hash := &batch[i], t.hashes[i%batchSize]
		s, key := &slots[hash&mask], b.key.inline()
		switch {
		case b.key[tagAt] == tagHeap:
			key = b.key.bytes(pending)
			s = t.findLong(key, hash)
		case !s.key.equals(&b.key):
			s = t.findInline(&b.key, hash)
		}
		if err := t.merge(s, key, b.total.bytes(pending)); err != nil {
			return err
		}
	}
	t.records += len(batch)
	return t.growOrDrain()
}

// touchHeap loads the long keys and totals that the batch is likely to need. It takes no branch that depends on a
// slot, because each wrong guess would hold up the loads behind it. So it looks only at a key's first two slots.
func (t *FoldTable) touchHeap() (touched byte) {
	heap, slots, mask := t.heap, t.slots, uint32(len(t.slots)-1)
	for i, hash := range t.hashes[:t.batched] {
		at := hash
		if slots[at&mask].key.mark() != t.batch[i].key.mark() {
			at++
		}
		s := &slots[at&mask]
		keyStart, keyEnd := s.key.span()
		totalStart, totalEnd := s.total.span()
		touched += heap[keyStart] + heap[keyEnd] + heap[totalStart] + heap[totalEnd]
	}
	return touched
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
	if len(key) <= InlineBytes {
		var short cell
		short.setInline(key)
		s = t.findInline(&short, hashWords(short.words()))
	} else {
		s = t.findLong(key, hashLong(key))
	}
	if err := t.merge(s, key, value); err != nil {
		return err
	}
	t.records++
	return t.growOrDrain()
}
