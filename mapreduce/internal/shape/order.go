package shape

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/mapreduce/decimal"
)

// A field of varying length is delimited by writing each of its zero bytes as 0, 255 and ending it with 0, 0. No
// field is then a prefix of another, and their order is unchanged.
var (
	zero        = []byte{0}
	escapedZero = []byte{0, 255}
	fieldEnd    = []byte{0, 0}
)

// Delimit turns dst[start:] into a field that others may follow.
func Delimit(dst []byte, start int) []byte {
	end := len(dst)
	zeros := bytes.Count(dst[start:], zero)
	dst = slices.Grow(dst, zeros+len(fieldEnd))[:end+zeros]
	for from := end - 1; zeros > 0; from-- {
		if dst[from] == 0 {
			dst[from+zeros] = escapedZero[1]
			zeros--
		}
		dst[from+zeros] = dst[from]
	}
	return append(dst, fieldEnd...)
}

// CutDelimited undoes [Delimit] at the start of data.
func CutDelimited(data []byte) (field, rest []byte) {
	end := bytes.IndexByte(data, 0)
	if data[end+1] == 0 {
		return data[:end:end], data[end+len(fieldEnd):]
	}
	field, rest, _ = bytes.Cut(data, fieldEnd)
	return bytes.ReplaceAll(field, escapedZero, zero), rest
}

const signBit = 1 << 63

// AppendFloat flips every bit of a negative number, and the sign bit of any other. The eight bytes then sort as the
// numbers do. -0 and 0 are one key, and so are all NaNs, which sort last.
func AppendFloat(dst []byte, v float64) []byte {
	switch {
	case v == 0:
		v = 0
	case math.IsNaN(v):
		v = math.NaN()
	}
	bits := math.Float64bits(v)
	return binary.BigEndian.AppendUint64(dst, bits^(uint64(int64(bits)>>63)|signBit))
}

// DecodeFloat undoes [AppendFloat].
func DecodeFloat(data []byte) float64 {
	bits := binary.BigEndian.Uint64(data)
	return math.Float64frombits(bits ^ (uint64(^int64(bits)>>63) | signBit))
}

func appendBigEndian(dst []byte, v uint64, size uintptr) []byte {
	return binary.BigEndian.AppendUint64(dst, v<<(64-8*size))[:len(dst)+int(size)]
}

func bigEndian(data []byte) (v uint64) {
	if len(data) == 8 {
		return binary.BigEndian.Uint64(data)
	}
	for _, b := range data {
		v = v<<8 | uint64(b)
	}
	return v
}

// The key of a decimal starts with one of these. The count of its digits before the point follows, then the number
// without the zeros at its end, and a zero byte. In a negative number all that is inverted.
const (
	negative    = 0
	notNegative = 1
)

// appendDecimalKey makes one key of 1.5 and 1.50.
func appendDecimalKey(dst []byte, p unsafe.Pointer) []byte {
	var scratch [48]byte
	text, _ := (*decimal.Number)(p).AppendText(scratch[:0])
	text, isNegative := bytes.CutPrefix(text, []byte("-"))
	whole := bytes.IndexByte(text, '.')
	if whole >= 0 {
		text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	} else {
		whole = len(text)
	}
	start := len(dst)
	dst = append(append(binary.BigEndian.AppendUint16(append(dst, notNegative), uint16(whole)), text...), 0)
	if isNegative {
		dst[start] = negative
		record.Invert(dst[start+1:])
	}
	return dst
}

func decodeDecimalKey(data []byte, p unsafe.Pointer) []byte {
	text, rest, _ := bytes.Cut(data[3:], zero)
	if data[0] == negative {
		text, rest, _ = bytes.Cut(data[3:], []byte{255})
		text = append([]byte{'-'}, text...)
		record.Invert(text[1:])
	}
	if err := (*decimal.Number)(p).UnmarshalText(text); err != nil {
		panic(fmt.Errorf("a decimal key: %w", err))
	}
	return rest
}
