package sequence

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// writable appends the text of a stored key or value, and reports whether the bytes are exactly one of its class.
type writable func(dst, stored []byte) ([]byte, bool)

func writableOf(class string, rawBytes bool) (writable, error) {
	name, isHadoops := strings.CutPrefix(class, "org.apache.hadoop.io.")
	if !isHadoops {
		name = ""
	}
	integer := func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) }
	switch name {
	case "Text":
		return func(dst, stored []byte) ([]byte, bool) {
			length, text, ok := cutVarint(stored)
			return append(dst, text...), ok && length == int64(len(text))
		}, nil
	case "BytesWritable":
		return func(dst, stored []byte) ([]byte, bool) { return appendBytes(dst, stored, rawBytes) }, nil
	case "NullWritable":
		return fixedSize(0, func(dst []byte, _ int64) []byte { return append(dst, "(null)"...) }), nil
	case "BooleanWritable":
		return fixedSize(1, func(dst []byte, n int64) []byte { return strconv.AppendBool(dst, n != 0) }), nil
	case "ByteWritable":
		return fixedSize(1, integer), nil
	case "ShortWritable":
		return fixedSize(2, integer), nil
	case "IntWritable":
		return fixedSize(4, integer), nil
	case "LongWritable":
		return fixedSize(8, integer), nil
	case "VIntWritable", "VLongWritable":
		return func(dst, stored []byte) ([]byte, bool) {
			n, rest, ok := cutVarint(stored)
			return integer(dst, n), ok && len(rest) == 0
		}, nil
	case "FloatWritable":
		return fixedSize(4, func(dst []byte, n int64) []byte {
			return appendFloat(dst, float64(math.Float32frombits(uint32(n))), 32)
		}), nil
	case "DoubleWritable":
		return fixedSize(8, func(dst []byte, n int64) []byte { return appendFloat(dst, math.Float64frombits(uint64(n)), 64) }), nil
	}
	return nil, fmt.Errorf("it holds objects of the class %.200q, which only Java can read: convert it with 'hadoop fs -text'", class)
}

func cutVarint(stored []byte) (n int64, rest []byte, ok bool) {
	if len(stored) > 0 && int8(stored[0]) >= -112 { // This spares most keys and values an allocation.
		return int64(int8(stored[0])), stored[1:], true
	}
	r := bytes.NewBuffer(stored)
	n, err := readVarint(r)
	return n, r.Bytes(), err == nil
}

// fixedSize is a class that is stored as a signed big-endian number.
func fixedSize(size int, spell func(dst []byte, n int64) []byte) writable {
	return func(dst, stored []byte) ([]byte, bool) {
		if len(stored) != size {
			return dst, false
		}
		var n int64
		for _, b := range stored {
			n = n<<8 | int64(b)
		}
		return spell(dst, n<<(64-8*size)>>(64-8*size)), true
	}
}

func appendBytes(dst, stored []byte, isRaw bool) ([]byte, bool) {
	if len(stored) < 4 || int64(binary.BigEndian.Uint32(stored)) != int64(len(stored)-4) {
		return dst, false
	}
	if stored = stored[4:]; isRaw {
		return append(dst, stored...), true
	}
	for i := range stored {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = hex.AppendEncode(dst, stored[i:i+1])
	}
	return dst, true
}

// appendFloat spells a number as Java does: 1.0, 0.001, 1.0E-4 and 1.0E7.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size < 1e7 && f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 1, bits)
	case size < 1e7 && size >= 1e-3:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	text := strconv.FormatFloat(f, 'E', -1, bits)
	if !strings.Contains(text, ".") {
		text = strconv.FormatFloat(f, 'E', 1, bits)
	}
	digits, exponent, _ := strings.Cut(text, "E")
	power, _ := strconv.Atoi(exponent)
	return strconv.AppendInt(append(append(dst, digits...), 'E'), int64(power), 10)
}
