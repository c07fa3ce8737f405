package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

// leafType says how a leaf's stored values become those of a row.
type leafType struct {
	physical format.Type
	// width is the size of a plain value, or zero if that varies or is one bit.
	width   int
	kind    row.Kind
	inNanos bool
	// convert, if set, changes a value that holds the stored number or bytes. Any new text is appended to a buffer.
	convert func(v *row.Value, buffer []byte) ([]byte, error)
}

// A decimal of 256 bits has 77 digits. These limits only keep a damaged one from taking time and memory.
const (
	maxDecimalBytes = 128
	maxDecimalScale = 308
)

func typeOf(e *format.SchemaElement) (leafType, error) {
	t := leafType{physical: e.Type.V, kind: row.Bytes}
	switch t.physical {
	case format.Boolean:
		t.kind = row.Bool
	case format.Int32:
		t.kind, t.width = row.Int, 4
	case format.Int64:
		t.kind, t.width = row.Int, 8
	case format.Float:
		t.kind, t.width = row.Float, 4
		t.convert = func(v *row.Value, buffer []byte) ([]byte, error) {
			*v = row.FloatValue(float64(math.Float32frombits(uint32(v.Bits))))
			return buffer, nil
		}
	case format.Double:
		t.kind, t.width = row.Float, 8
	case format.Int96:
		t.width = 12
		t.spell(row.Time, appendInt96)
		return t, nil
	case format.FixedLenByteArray:
		t.width = int(e.TypeLength.V)
		if t.width <= 0 {
			return t, damaged("its values have a length of %d", t.width)
		}
	case format.ByteArray:
	default:
		return t, damaged("its type has the unknown number %d", t.physical)
	}
	return t, t.annotate(logicalType(e))
}

// spell makes the values text of a kind.
func (t *leafType) spell(kind row.Kind, appendText func(dst []byte, v row.Value) []byte) {
	t.kind = kind
	t.convert = func(v *row.Value, buffer []byte) ([]byte, error) {
		longer := appendText(buffer, *v)
		*v = row.Value{Kind: kind, Text: longer[len(buffer):len(longer):len(longer)]}
		return longer, nil
	}
}

// annotate applies a logical type. One that is not known leaves the stored values as they are, as the format asks.
func (t *leafType) annotate(logical any) error {
	isInt, isBytes, fits := t.kind == row.Int, t.kind == row.Bytes, true
	switch l := logical.(type) {
	case *format.StringType, *format.EnumType:
		t.kind, fits = row.String, isBytes
	case *format.JsonType:
		t.kind, t.convert, fits = row.Nested, convertJSON, isBytes
	case *format.IntType:
		if fits = isInt; !l.IsSigned {
			t.unsigned()
		}
	case *format.DecimalType:
		fits = (isInt || isBytes) && l.Scale >= 0 && l.Scale <= maxDecimalScale
		t.decimal(int(l.Scale))
	case *format.DateType:
		fits = t.physical == format.Int32
		t.spell(row.Date, func(dst []byte, v row.Value) []byte {
			dst = time.Unix(v.Bits*secondsADay, 0).UTC().AppendFormat(dst, time.RFC3339) // This layout has a fast path.
			return dst[:len(dst)-len("T00:00:00Z")]
		})
	case *format.TimeType:
		fits = isInt && l.Unit.Value != nil
		t.spell(row.String, func(dst []byte, v row.Value) []byte {
			at := instant(v.Bits, l.Unit)
			if at.Unix() == secondsADay && at.Nanosecond() == 0 { // DuckDB and PostgreSQL have this time.
				return append(dst, "24:00:00"...)
			}
			return at.AppendFormat(dst, "15:04:05.999999999")
		})
	case *format.TimestampType:
		fits = t.physical == format.Int64 && l.Unit.Value != nil
		_, t.inNanos = l.Unit.Value.(*format.NanoSeconds)
		t.spell(row.Time, func(dst []byte, v row.Value) []byte {
			return appendTime(dst, instant(v.Bits, l.Unit), l.IsAdjustedToUTC)
		})
	case *format.UUIDType:
		fits = isBytes && t.width == 16
		t.spell(row.String, appendUUID)
	case *format.Float16Type:
		t.kind, t.convert, fits = row.Float, convertFloat16, isBytes && t.width == 2
	case intervalType:
		fits = isBytes && t.width == 12
		t.spell(row.Nested, func(dst []byte, v row.Value) []byte {
			part := binary.LittleEndian.Uint32
			return fmt.Appendf(dst, `{"months":%d,"days":%d,"milliseconds":%d}`, part(v.Text), part(v.Text[4:]), part(v.Text[8:]))
		})
	}
	if !fits {
		return damaged("its annotation does not fit its type, %v", t.physical)
	}
	return nil
}

func (t *leafType) unsigned() {
	isNarrow := t.width == 4
	t.convert = func(v *row.Value, buffer []byte) ([]byte, error) {
		if isNarrow {
			v.Bits = int64(uint32(v.Bits))
		} else if start := len(buffer); v.Bits < 0 {
			buffer = strconv.AppendUint(buffer, uint64(v.Bits), 10)
			*v = row.Value{Kind: row.Number, Text: buffer[start:len(buffer):len(buffer)]}
		}
		return buffer, nil
	}
}

func (t *leafType) decimal(scale int) {
	isInt := t.kind == row.Int
	t.spell(row.Number, func(dst []byte, v row.Value) []byte {
		start := len(dst)
		if isInt {
			dst = strconv.AppendInt(dst, v.Bits, 10)
		} else {
			dst = appendBigEndian(dst, v.Text)
		}
		if dst[start] == '-' {
			start++
		}
		return insertPoint(dst, start, scale)
	})
	spell := t.convert
	t.convert = func(v *row.Value, buffer []byte) ([]byte, error) {
		if len(v.Text) > maxDecimalBytes {
			return nil, damaged("a decimal has %d bytes", len(v.Text))
		}
		return spell(v, buffer)
	}
}

// appendBigEndian appends the digits of a number in two's complement. Up to 128 bits, it allocates nothing.
func appendBigEndian(dst, number []byte) []byte {
	isNegative := len(number) > 0 && number[0] >= 0x80
	if len(number) > 16 {
		n := new(big.Int).SetBytes(number)
		if isNegative {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(number))))
		}
		return n.Append(dst, 10)
	}
	var high, low uint64
	if isNegative {
		high, low = math.MaxUint64, math.MaxUint64
	}
	for _, b := range number {
		high, low = high<<8|low>>56, low<<8|uint64(b)
	}
	if isNegative {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high, dst = -high-borrow, append(dst, '-')
	}
	if high == 0 {
		return strconv.AppendUint(dst, low, 10)
	}
	const lowDigits, zeros = 1e19, "0000000000000000000"
	high, low = bits.Div64(high, low, lowDigits)
	var scratch [len(zeros)]byte
	digits := strconv.AppendUint(scratch[:0], low, 10)
	return append(append(strconv.AppendUint(dst, high, 10), zeros[len(digits):]...), digits...)
}

// insertPoint puts a decimal point before the last scale digits of those from start on.
func insertPoint(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	if missing := scale + 1 - (len(text) - start); missing > 0 {
		text = append(text, make([]byte, missing)...)
		copy(text[start+missing:], text[start:])
		for i := range missing {
			text[start+i] = '0'
		}
	}
	return slices.Insert(text, len(text)-scale, '.')
}

func instant(count int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(count).UTC()
	case *format.MicroSeconds:
		return time.UnixMicro(count).UTC()
	}
	return time.Unix(0, count).UTC()
}

func appendTime(dst []byte, at time.Time, isUTC bool) []byte {
	dst = at.AppendFormat(dst, time.RFC3339Nano)
	if isUTC {
		return dst
	}
	return dst[:len(dst)-len("Z")]
}

// appendInt96 spells the timestamp of Hive, Impala and Spark: the nanoseconds of a day, and its Julian number.
func appendInt96(dst []byte, v row.Value) []byte {
	const julianEpoch = 2440588
	day := int64(int32(binary.LittleEndian.Uint32(v.Text[8:]))) - julianEpoch
	return appendTime(dst, time.Unix(day*secondsADay, int64(binary.LittleEndian.Uint64(v.Text))).UTC(), false)
}

func appendUUID(dst []byte, v row.Value) []byte {
	for _, part := range [][]byte{v.Text[:4], v.Text[4:6], v.Text[6:8], v.Text[8:10]} {
		dst = append(hex.AppendEncode(dst, part), '-')
	}
	return hex.AppendEncode(dst, v.Text[10:])
}

func convertFloat16(v *row.Value, buffer []byte) ([]byte, error) {
	half := binary.LittleEndian.Uint16(v.Text)
	exponent, fraction := int(half>>10&0x1f), float64(half&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	*v = row.FloatValue(math.Copysign(f, float64(int16(half))))
	return buffer, nil
}

// convertJSON puts a document on one line. Text that is not JSON stays text.
func convertJSON(v *row.Value, buffer []byte) ([]byte, error) {
	out := bytes.NewBuffer(buffer)
	if !utf8.Valid(v.Text) || json.Compact(out, v.Text) != nil {
		v.Kind = row.String
		return buffer, nil //nolint:nilerr // The value is kept.
	}
	text := out.Bytes()[len(buffer):out.Len():out.Len()]
	*v = row.Value{Kind: row.Nested, Text: text}
	return out.Bytes(), nil
}
