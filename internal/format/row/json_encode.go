package row

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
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
		e.keys[i] = slices.Grow(append(AppendJSONString(e.keys[i], []byte(name)), ':'), 8)
	}
	return e
}

// Append appends a row, which has a value for each column, as one object without a line end.
func (e *JSONEncoder) Append(dst []byte, values []Value) []byte {
	dst = append(dst, '{')
	for i, key := range e.keys {
		v := &values[i]
		if v.Kind != Cell && v.Kind != String || cap(v.Text)-len(v.Text) < 8 || cap(dst)-len(dst) < len(key)+len(v.Text)+16 {
			dst = slices.Grow(v.AppendJSON(append(dst, key...)), 16)
			continue
		}
		// Most text needs no escape. It is copied and checked eight bytes at once, which is faster than a call for each step.
		room, start := dst[:cap(dst)], len(dst)+len(key)
		for at := 0; at < len(key); at += 8 {
			*(*[8]byte)(room[len(dst)+at:]) = [8]byte(key[at : at+8])
		}
		var marks uint64
		at, to := 0, room[start+1:]
		for ; marks == 0 && at < len(v.Text); at += 8 {
			w := binary.LittleEndian.Uint64(v.Text[at : at+8])
			binary.LittleEndian.PutUint64(to[at:], w)
			marks = specials(w)
		}
		if at-8+bits.TrailingZeros64(marks)/8 < len(v.Text) {
			dst = AppendJSONString(room[:start], v.Text)
			continue
		}
		room[start], to[len(v.Text)] = '"', '"'
		dst = room[:start+len(v.Text)+2]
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

// specials marks those of eight bytes that are not plain ASCII in a JSON string. A borrow can mark a plain byte, but only
// after one that is rightly marked.
func specials(w uint64) uint64 {
	return (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs
}

// plainLength measures the ASCII at the start of text that stands for itself in a JSON string.
// It looks at eight bytes at once, for which it may read the slice's spare capacity.
func plainLength(text []byte) int {
	n, room := 0, text[:cap(text)]
	for ; n < len(text) && n+8 <= len(room); n += 8 {
		if marks := specials(binary.LittleEndian.Uint64(room[n:])); marks != 0 {
			return min(n+bits.TrailingZeros64(marks)/8, len(text))
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] < utf8.RuneSelf && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return min(n, len(text))
}
