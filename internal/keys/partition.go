package keys

import (
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/keys/keyspec"
)

// NewPartitioner returns the function that gives a key's reduce, from 0 to reduces-1.
func NewPartitioner(p conf.Properties, reduces int) func(key []byte) int {
	if reduces <= 1 {
		return func([]byte) int { return 0 }
	}
	n := uint32(reduces)
	if conf.Partitioner.Get(p) != conf.KeyFieldPartitioner {
		return func(key []byte) int { return bucket(hashBytes(1, key), n) }
	}
	specs := partitionSpecs(p)
	if len(specs) == 0 {
		return func(key []byte) int { return bucket(hashUTF16(asJavaText(key)), n) }
	}
	separator := []byte(conf.KeyFieldSeparator.Get(p))
	return func(key []byte) int {
		key = asJavaText(key)
		var h uint32
		for i := range specs {
			field, _ := selected(key, separator, &specs[i])
			h = hashBytes(h, field)
		}
		return bucket(h, n)
	}
}

func partitionSpecs(p conf.Properties) []keyspec.Spec {
	if !conf.PartitionFields.IsSet(p) {
		return conf.PartitionerOptions.Get(p)
	}
	if n := conf.PartitionFields.Get(p); n > 0 {
		return []keyspec.Spec{{From: keyspec.Position{Field: 1, Char: 1}, To: keyspec.Position{Field: n}}}
	}
	return nil
}

func bucket(hash, n uint32) int { return int(hash & math.MaxInt32 % n) }

// hashBytes continues h = 31*h + signed byte, four bytes a step so that the products do not wait for each other.
func hashBytes(h uint32, b []byte) uint32 {
	for ; len(b) >= 4; b = b[4:] {
		h = 31*31*31*31*h + 31*31*31*signed(b[0]) + 31*31*signed(b[1]) + 31*signed(b[2]) + signed(b[3])
	}
	for _, c := range b {
		h = 31*h + signed(c)
	}
	return h
}

func signed(c byte) uint32 { return uint32(int8(c)) }

// hashUTF16 is the hash of a Java string.
func hashUTF16(text []byte) (h uint32) {
	for _, r := range string(text) {
		if utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			h = 31*h + uint32(high)
		}
		h = 31*h + uint32(r)
	}
	return h
}

// asJavaText returns what a trip through a Java string leaves of key: each broken sequence becomes one U+FFFD.
func asJavaText(key []byte) []byte {
	if utf8.Valid(key) {
		return key
	}
	text := make([]byte, 0, 2*len(key))
	for len(key) > 0 {
		r, size := utf8.DecodeRune(key)
		for size < len(key) && !utf8.FullRune(key[:size+1]) {
			size++
		}
		text, key = utf8.AppendRune(text, r), key[size:]
	}
	return text
}
