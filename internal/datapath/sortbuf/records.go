package sortbuf

import (
	"encoding/binary"
	"unsafe"
)

// lookAhead is how many records are pulled into the cache together, so that their misses overlap.
const lookAhead = 32

// records reads what a [Buffer] holds.
type records struct{ memory []byte }

func (r *records) at(offset uint32) (key, value []byte) {
	lengths := binary.LittleEndian.Uint64(r.memory[offset:])
	body := r.memory[offset+headerSize:]
	return body[:uint32(lengths)], body[uint32(lengths):][:lengths>>32]
}

// prefetch pulls the start of the first lookAhead records into the cache.
func (r *records) prefetch(entries []entry) {
	for _, e := range entries[:min(len(entries), lookAhead)] {
		prefetch(unsafe.Pointer(&r.memory[e.offset]), unsafe.Pointer(&r.memory[e.offset+slack]))
	}
}
