package sortbuf

// growOrDrain keeps the table at most half full, so that one more batch always fits. It grows the table if that is
// possible and useful, and otherwise empties it.
func (t *FoldTable) growOrDrain() error {
	switch {
	case t.keys <= len(t.slots)/2 && !t.heapFull:
		return nil
	case !t.heapFull && !t.rarelyRepeats() && t.grow():
		return nil
	}
	if t.keys > t.records-t.records/4 {
		t.bypassLeft = bypassFactor * t.records
	}
	return t.drain()
}

// rarelyRepeats reports whether under 1 in 128 of very many keys has repeated. There must then be millions of
// distinct keys, and a larger table would not help.
func (t *FoldTable) rarelyRepeats() bool { return t.keys >= 1<<16 && t.records-t.keys < t.keys/128 }

// grow moves the keys to a larger table at the other end of the memory, if one fits.
func (t *FoldTable) grow() bool {
	old, size := t.slots, growth*len(t.slots)
	for size > len(t.slotMemory)-len(old) {
		size /= 2
	}
	if size <= len(old) {
		return false
	}
	t.slots = t.slotMemory[:size]
	if &old[0] == &t.slotMemory[0] {
		t.slots = t.slotMemory[len(t.slotMemory)-size:]
	}
	clear(t.slots)
	for i := range old {
		_, _, at := old[i].key.heap() // A key in the heap has its hash in its cell.
		switch old[i].key[keyTagAt] {
		case tagEmpty:
			continue
		case tagHeap:
		default:
			at = hashWords(old[i].keyWords())
		}
		for t.slots[int(at)&(size-1)].key[keyTagAt] != tagEmpty {
			at++
		}
		t.slots[int(at)&(size-1)] = old[i]
	}
	return true
}

// drain passes every total on and empties the table.
func (t *FoldTable) drain() error {
	if t.keys > 0 {
		for i := range t.slots {
			if len(t.heap) > len(t.slots) {
				t.prefetchHeap(&t.slots[(i+4*heapLead)&(len(t.slots)-1)])
			}
			if s := &t.slots[i]; s.key[totalTagAt] != tagEmpty {
				if err := t.out.Put(s.keyBytes(t.heap), s.totalBytes(t.heap)); err != nil {
					return err
				}
			}
		}
		clear(t.slots)
	}
	t.keys, t.records, t.heap, t.heapFull = 0, 0, t.heap[:0], false
	return nil
}
