package row

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"
)

// JSONEncoder writes rows that have the same columns as JSON objects.
type JSONEncoder struct{ keys [][]byte }

// NewJSONEncoder returns an encoder of rows with these columns.
func NewJSONEncoder(names []string) *JSONEncoder {
	e := &JSONEncoder{keys: make([][]byte, len(names))}
	for i, name := range names {
		if i > 0 {
			e.keys[i] = []byte{','}
		}
		e.keys[i] = append(AppendJSONString(e.keys[i], []byte(name)), ':')
	}
	return e
}

// Append appends a row, which has a value for each column, as one object without a line end.
func (e *JSONEncoder) Append(dst []byte, values []Value) []byte {
	dst = append(dst, '{')
	for i, key := range e.keys {
		dst = values[i].AppendJSON(append(dst, key...))
	}
	return append(dst, '}')
}

// AppendJSON appends the value as JSON, in which a Cell is a string. So are "NaN", "Infinity" and "-Infinity".
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Kind {
	case Null:
		return append(dst, "null"...)
	case Float:
		if math.IsNaN(v.float()) || math.IsInf(v.float(), 0) {
			return append(v.AppendText(append(dst, '"')), '"')
		}
		return v.AppendText(dst)
	case Bool, Int, Number, Nested:
		return v.AppendText(dst)
	}
	return AppendJSONString(dst, v.Text)
}

// AppendJSONString appends text in quotes. A byte that is not part of UTF-8 becomes one of \udc80 to \udcff, as in
// Python's surrogateescape, so that nothing is lost. [JSONDecoder] turns it back.
func AppendJSONString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for {
		n := plainLength(text)
		dst, text = append(dst, text[:n]...), text[n:]
		if len(text) == 0 {
			return append(dst, '"')
		}
		_, size := utf8.DecodeRune(text)
		switch b := text[0]; {
		case size > 1:
			dst = append(dst, text[:size]...)
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b == '\n':
			dst = append(dst, `\n`...)
		case b == '\r':
			dst = append(dst, `\r`...)
		case b == '\t':
			dst = append(dst, `\t`...)
		case b < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		default:
			dst = append(dst, '\\', 'u', 'd', 'c', hex[b>>4], hex[b&15])
		}
		text = text[size:]
	}
}

// plainLength measures the ASCII at the start of text that stands for itself in a JSON string.
// It looks at eight bytes at once, for which it may read the slice's spare capacity.
func plainLength(text []byte) int {
	n, room := 0, text[:cap(text)]
	for ; n < len(text) && n+8 <= len(room); n += 8 {
		w := binary.LittleEndian.Uint64(room[n:])
		// A borrow can mark a plain byte, but only after one that is rightly marked.
		marks := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs
		if marks != 0 {
			return min(n+bits.TrailingZeros64(marks)/8, len(text))
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] < utf8.RuneSelf && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return min(n, len(text))
}
