package sortbuf

import (
	"bytes"
	"math/bits"

	"github.com/muster-mr/muster/internal/datapath/record"
)

const (
	// maxDigitBits keeps the buckets that one pass writes to within the cache.
	maxDigitBits = 11
	// insertionLimit is the size up to which insertion beats another pass.
	insertionLimit = 24
	// compareLimit is the number of tied keys up to which comparing them beats loading new prefixes.
	compareLimit = 4
)

// sorter is a stable most-significant-digit radix sort of entries by key.
//
// A pass distributes the entries into buckets by the highest bits in which their prefixes differ, so bits that all
// share cost nothing. Passes alternate between the index and its spare copy, and small buckets are sorted by
// insertion. Entries that tie on their whole prefix get new prefixes from further along their keys, and are sorted
// again. The offset in the key at which the prefixes start is called the depth.
type sorter struct {
	records
	// counts is a stack with the buckets of every pass in progress.
	counts []uint32
}

// skipShared takes the prefixes again after the bytes that all keys start with, as ids and small numbers do, and returns
// that depth. The entries are still in the order of their records, so this is far cheaper than breaking ties later.
func (s *sorter) skipShared(entries []entry) (depth int) {
	if len(entries) == 0 {
		return 0
	}
	first, differing, shortest, longest := entries[0].prefix, uint64(0), uint8(record.PrefixBytes), uint8(0)
	for i := range entries {
		prefix := entries[i].prefix
		differing |= prefix ^ first
		shortest, longest = min(shortest, uint8(prefix)), max(longest, uint8(prefix))
		if differing>>56 != 0 {
			return 0
		}
	}
	depth = min(bits.LeadingZeros64(differing)/8, int(shortest))
	if depth == 0 || record.IsWhole(uint64(longest)) {
		return 0
	}
	if depth == record.PrefixBytes {
		return s.loadPrefixes(entries, depth)
	}
	for i := range entries {
		entries[i].prefix = record.Prefix(s.key(entries[i], depth))
	}
	return depth
}

// sort orders entries whose keys agree before depth and whose prefixes start there. spare is as long
// as entries and is overwritten. The result is left in entries if inPlace is set, and else in spare.
func (s *sorter) sort(entries, spare []entry, depth int, inPlace bool) {
	if len(entries) > insertionLimit {
		if differing := differingBits(entries); differing != 0 {
			s.distribute(entries, spare, differing, depth, inPlace)
			return
		}
	}
	if !inPlace {
		entries, spare = spare, entries
		insertByPrefix(entries, spare)
	} else {
		insertByPrefix(entries, entries)
	}
	s.breakTies(entries, spare, depth)
}

// distribute moves entries to buckets in spare by the highest bits in which they differ, and sorts each bucket.
func (s *sorter) distribute(entries, spare []entry, differing uint64, depth int, inPlace bool) {
	width := min(maxDigitBits, bits.Len(uint(len(entries)))-1, bits.Len64(differing)-bits.TrailingZeros64(differing))
	shift, mask := uint(bits.Len64(differing)-width)&63, uint64(1)<<width-1
	base := len(s.counts)
	s.counts = append(s.counts, make([]uint32, mask+1)...)
	ends := s.counts[base:]
	for i := range entries {
		ends[entries[i].prefix>>shift&mask]++
	}
	startOffsets(ends)
	for _, e := range entries {
		end := &ends[e.prefix>>shift&mask]
		spare[*end] = e
		*end++
	}
	start := uint32(0)
	for _, end := range ends {
		if end-start > 1 {
			s.sort(spare[start:end], entries[start:end], depth, !inPlace)
		} else if end > start && inPlace {
			entries[start] = spare[start]
		}
		start = end
	}
	s.counts = s.counts[:base]
}

func differingBits(entries []entry) (differing uint64) {
	first := entries[0].prefix
	for i := range entries {
		differing |= entries[i].prefix ^ first
	}
	return differing
}

// insertByPrefix sorts from into to, which may be the same slice.
func insertByPrefix(to, from []entry) {
	to = to[:len(from)]
	for i, e := range from {
		for ; i > 0 && to[i-1].prefix > e.prefix; i-- {
			to[i] = to[i-1]
		}
		to[i] = e
	}
}

// breakTies takes entries that are sorted by prefix, and sorts each stretch of equal prefixes by the rest of the
// keys.
func (s *sorter) breakTies(entries, spare []entry, depth int) {
	for start, end := 0, 1; end < len(entries); start, end = end, end+1 {
		prefix := entries[start].prefix
		for end < len(entries) && entries[end].prefix == prefix {
			end++
		}
		if end-start > 1 && !record.IsWhole(prefix) {
			s.sortSuffixes(entries[start:end], spare[start:end], depth+record.PrefixBytes)
		}
	}
}

// sortSuffixes sorts, in place, entries whose keys agree before depth.
func (s *sorter) sortSuffixes(entries, spare []entry, depth int) {
	if len(entries) <= compareLimit {
		s.prefetch(entries)
		s.insertByKey(entries, depth)
		return
	}
	s.sort(entries, spare, s.loadPrefixes(entries, depth), true)
}

// loadPrefixes gives entries the prefixes that start where their keys first differ, and returns that depth.
//
// Reading a key is a cache miss, so it makes one pass with a guess at the shared part, which it shortens when a key
// disagrees. Only the keys before the last such change are read a second time.
func (s *sorter) loadPrefixes(entries []entry, depth int) int {
	shared := s.key(entries[0], depth)
	// The last key is the likeliest to differ early when the input is already in some order.
	shared = shared[:record.CommonLength(shared, s.key(entries[len(entries)-1], depth))]
	stale := 0
	for i := range entries {
		if i%lookAhead == 0 {
			s.prefetch(entries[i:])
		}
		key := s.key(entries[i], depth)
		if len(shared) > 0 && !bytes.HasPrefix(key, shared) {
			shared, stale = shared[:record.CommonLength(shared, key)], i
		}
		entries[i].prefix = record.Prefix(key[len(shared):])
	}
	depth += len(shared)
	for i := range entries[:stale] {
		entries[i].prefix = record.Prefix(s.key(entries[i], depth))
	}
	return depth
}

func (s *sorter) insertByKey(entries []entry, depth int) {
	for i, e := range entries {
		for key := s.key(e, depth); i > 0 && bytes.Compare(s.key(entries[i-1], depth), key) > 0; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}

func (s *sorter) key(e entry, depth int) []byte {
	key, _ := s.at(e.offset)
	return key[depth:]
}
