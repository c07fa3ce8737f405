package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"
)

// transcoder rewrites a page in one of the rarer encodings as a plain one, so that values are made in one place.
type transcoder struct {
	memory            *budget
	plain             []byte
	numbers, prefixes []int64
}

// toPlain returns the plain form of a page with at most that many values. It is valid until the next call.
func (t *transcoder) toPlain(encoding format.Encoding, leaf leafType, data []byte, most int) ([]byte, error) {
	isInt := leaf.physical == format.Int32 || leaf.physical == format.Int64
	isBytes := leaf.physical == format.ByteArray || leaf.physical == format.FixedLenByteArray
	var err error
	switch {
	case len(data) == 0:
		return nil, nil
	case encoding == format.ByteStreamSplit && leaf.width > 0:
		err = t.joinStreams(data, leaf.width)
	case encoding == format.DeltaBinaryPacked && isInt:
		err = t.deltaInts(data, leaf.width, most)
	case encoding == format.DeltaLengthByteArray && isBytes, encoding == format.DeltaByteArray && isBytes:
		err = t.deltaTexts(data, encoding == format.DeltaByteArray, leaf.width, most)
	default:
		err = fmt.Errorf("its %v values are encoded as %v, which Muster cannot read: write it with another encoding", leaf.physical, encoding)
	}
	return t.plain, err
}

func (t *transcoder) joinStreams(data []byte, width int) error {
	if len(data)%width != 0 {
		return errShortPage
	}
	if err := resize(t.memory, &t.plain, int64(len(data)), 1); err != nil {
		return err
	}
	count := len(data) / width
	for stream := range width {
		for i, b := range data[stream*count:][:count] {
			t.plain[i*width+stream] = b
		}
	}
	return nil
}

func (t *transcoder) deltaInts(data []byte, width, most int) error {
	if _, err := t.deltas(&t.numbers, data, most); err != nil {
		return err
	}
	if err := resize(t.memory, &t.plain, int64(len(t.numbers))*int64(width), 1); err != nil {
		return err
	}
	for i, n := range t.numbers { // The next number overwrites the upper half of a narrow one, and the buffer has room for the last.
		binary.LittleEndian.PutUint64(t.plain[i*width:i*width+8], uint64(n))
	}
	return nil
}

// deltaTexts reads the lengths of texts and then their bytes. Before both may come how much each shares with the last.
func (t *transcoder) deltaTexts(data []byte, hasPrefixes bool, width, most int) (err error) {
	if hasPrefixes {
		if data, err = t.deltas(&t.prefixes, data, most); err != nil {
			return err
		}
	}
	if data, err = t.deltas(&t.numbers, data, most); err != nil {
		return err
	}
	if hasPrefixes && len(t.prefixes) != len(t.numbers) {
		return errShortPage
	}
	lengths := func(i int) (prefix, suffix int64) {
		if hasPrefixes {
			prefix = int64(uint32(t.prefixes[i]))
		}
		return prefix, int64(uint32(t.numbers[i]))
	}
	var size, last, suffixes int64
	for i := range t.numbers {
		prefix, suffix := lengths(i)
		suffixes += suffix
		if prefix > last || suffixes > int64(len(data)) || width > 0 && prefix+suffix != int64(width) {
			return damaged("a page's texts do not have the lengths that it says")
		}
		last = prefix + suffix
		size += 4 + last
	}
	if err := resize(t.memory, &t.plain, size, 1); err != nil {
		return err
	}
	t.plain = t.plain[:0]
	var previous []byte
	for i := range t.numbers {
		prefix, suffix := lengths(i)
		if width == 0 {
			t.plain = binary.LittleEndian.AppendUint32(t.plain, uint32(prefix+suffix))
		}
		start := len(t.plain)
		t.plain = append(append(t.plain, previous[:prefix]...), data[:suffix]...)
		previous, data = t.plain[start:], data[suffix:]
	}
	return nil
}

// deltas decodes numbers that are stored as differences, and returns the data after them. Those of 32 bits are right
// only in their lower half.
func (t *transcoder) deltas(into *[]int64, data []byte, most int) ([]byte, error) {
	isValid := true
	varint := func() uint64 {
		value, n := binary.Uvarint(data)
		data, isValid = data[max(n, 0):], isValid && n > 0
		return value
	}
	zigzag := func() int64 {
		value := varint()
		return int64(value>>1) ^ -int64(value&1)
	}
	blockSize, miniblocks, count, last := varint(), varint(), varint(), zigzag()
	hasMiniblocks := miniblocks > 0 && miniblocks <= blockSize && blockSize>>31 == 0 && blockSize/miniblocks%8 == 0
	if !isValid || !hasMiniblocks || count > uint64(most) {
		return nil, damaged("a page of differences has a wrong header")
	}
	if err := resize(t.memory, into, int64(count), 8); err != nil || count == 0 {
		return data, err
	}
	(*into)[0] = last
	for rest, perMiniblock := (*into)[1:], blockSize/miniblocks; len(rest) > 0; {
		least := zigzag()
		if !isValid || miniblocks > uint64(len(data)) {
			return nil, errShortPage
		}
		widths := data[:miniblocks]
		data = data[miniblocks:]
		for ; len(widths) > 0 && len(rest) > 0; widths = widths[1:] {
			numbers, width := rest[:min(uint64(len(rest)), perMiniblock)], uint64(widths[0])
			if width > 64 || uint64(len(numbers))*width > 8*uint64(len(data)) {
				return nil, errShortPage
			}
			if clear(numbers); width > 0 {
				bitpack.Unpack(numbers, data, uint(width))
			}
			for i := range numbers {
				last += least + numbers[i]
				numbers[i] = last
			}
			rest, data = rest[len(numbers):], data[min(perMiniblock*width/8, uint64(len(data))):]
		}
	}
	return data, nil
}
