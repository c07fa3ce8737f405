// Package sortbuf holds a map's records in fixed memory until they are spilled. A [Buffer] sorts them by partition
// and key. A [FoldTable] in front of it merges the values of equal keys, so that fewer records need sorting. Both
// work in memory from [GetMemory].
package sortbuf

import (
	"encoding/binary"

	"github.com/muster-mr/muster/internal/datapath/record"
)

// entry stands for a record in the index.
type entry struct {
	prefix uint64 // the key's [record.Prefix], taken at the depth that the sort has reached
	offset uint32
	// partitionTimes holds the partition in its high bits. Its low timesBits say how many times the record comes out.
	partitionTimes uint32
}

const timesBits = 15

// The limits of [Buffer.Add].
const (
	MaxTimes      = 1<<timesBits - 1
	MaxPartitions = 1 << (32 - timesBits)
)

const (
	entrySize  = 16
	headerSize = 8 // the lengths of key and value
	// overhead is what a record costs beyond its bytes: a header, its entry, and room to move the entry to.
	overhead = headerSize + 2*entrySize
	// slack is kept free so that prefetch may read the cache line after a record's first.
	slack = 64
)

// Buffer sorts records by partition and key. Equal keys keep the order in which they were added.
//
// Its memory fills with records from the front and with index entries from the back. Add keeps enough space in
// between for a second copy of the index, which the sort needs:
//
//	| records -> |  free  | second index | <- index |
//
// Sorting moves only the entries. Each holds a prefix of its key, so most of the sort never touches the records,
// where every read would be a cache miss. Sort first distributes the entries by partition, and then runs a radix sort
// on each partition. See [sorter].
type Buffer struct {
	memory  []byte
	index   []entry // all of memory
	used    int     // bytes of records
	records int
	free    int
}

// SizeFor returns how much memory a Buffer needs to hold just this record.
func SizeFor(key, value []byte) int { return len(key) + len(value) + overhead + slack + entrySize }

// New returns an empty buffer in memory, which must be under 4 GiB.
func New(memory []byte) *Buffer {
	b := &Buffer{memory: memory, index: memoryAs[entry](memory)}
	b.Reset()
	return b
}

// Reset empties the buffer.
func (b *Buffer) Reset() { b.used, b.records, b.free = 0, 0, len(b.index)*entrySize-slack }

// Len returns the number of records.
func (b *Buffer) Len() int { return b.records }

// Add copies a record into the buffer, to come out that many times, and reports whether there was room.
func (b *Buffer) Add(partition int, key, value []byte, times int) bool {
	size := len(key) + len(value)
	if size+overhead > b.free {
		return false
	}
	b.free -= size + overhead
	b.records++
	b.index[len(b.index)-b.records] = entry{record.Prefix(key), uint32(b.used), uint32(partition<<timesBits | times)}
	to := b.memory[b.used:]
	binary.LittleEndian.PutUint64(to, uint64(len(key))|uint64(len(value))<<32)
	copy(to[headerSize:], key)
	copy(to[headerSize+len(key):], value)
	b.used += headerSize + size
	return true
}

// Sort orders the records, whose partitions are below partitions. The buffer must be reset before the next Add.
func (b *Buffer) Sort(partitions int) *Cursor {
	added := b.index[len(b.index)-b.records:]
	sorted := b.index[len(b.index)-2*b.records:][:b.records]
	ends := make([]uint32, partitions)
	for i := range added {
		ends[added[i].partitionTimes>>timesBits]++
	}
	startOffsets(ends)
	s := sorter{records: records{memory: b.memory}}
	depth := s.skipShared(added)
	// The index grows backwards, so this visits the records in the order in which they were added.
	for i := len(added) - 1; i >= 0; i-- {
		end := &ends[added[i].partitionTimes>>timesBits]
		sorted[*end] = added[i]
		*end++
	}
	start := uint32(0)
	for _, end := range ends {
		s.sort(sorted[start:end], added[start:end], depth, true)
		start = end
	}
	return &Cursor{records: s.records, entries: sorted}
}

// startOffsets turns the sizes of buckets into the offsets at which they start.
func startOffsets(sizes []uint32) {
	total := uint32(0)
	for i, size := range sizes {
		sizes[i] = total
		total += size
	}
}
