package row

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// These have the lowest and the highest bit of each of eight bytes.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// Int64 returns the value if it is a whole number in range, however it is spelt: 1200, 1200.0, 1.2e3 or 1 200.
func (v Value) Int64() (int64, error) {
	if n, ok := v.PlainInt(); ok {
		return n, nil
	}
	var scratch [48]byte
	number, err := v.AppendNumber(scratch[:0])
	if err != nil {
		return 0, err
	}
	if v.Kind == Float && v.float() == math.Trunc(v.float()) {
		number = strconv.AppendFloat(number[:0], v.float(), 'f', 0, 64)
	}
	whole, ok := wholeDigits(number)
	if !ok {
		return 0, v.isNot("a whole number")
	}
	n, err := strconv.ParseInt(string(whole), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s does not fit in 64 bits: read it as text", v.quoted())
	}
	return n, nil
}

// PlainInt is the quick part of [Value.Int64]. It reads an Int, or text that is only digits and perhaps a minus.
func (v Value) PlainInt() (int64, bool) {
	if v.hasText() {
		return plainInt(v.Text)
	}
	return v.Bits, v.Kind == Int
}

// hasText reports whether Text holds the value. A reader may leave old text in a value of another kind.
func (v Value) hasText() bool {
	return v.Kind != Null && v.Kind != Bool && v.Kind != Int && v.Kind != Float
}

// plainInt reads up to 18 digits, which cannot overflow, and perhaps a minus.
func plainInt(text []byte) (n int64, ok bool) {
	sign := int64(1)
	if len(text) > 1 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if uint(len(text)-1) < 8 && cap(text) >= 8 {
		// Eight digits at once, with no branch that depends on their number. What lies past them is shifted out.
		w := (binary.LittleEndian.Uint64(text[:8]) ^ ones*'0') << (uint(64-8*len(text)) & 63)
		ok = (w|(w+ones*(0x80-10)))&highs == 0
		w = (w * (10<<8 + 1)) >> 8 & 0x00ff00ff00ff00ff
		w = (w * (100<<16 + 1)) >> 16 & 0x0000ffff0000ffff
		return sign * int64((w*(10000<<32+1))>>32), ok
	}
	for _, b := range text {
		if b-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(b-'0')
	}
	return sign * n, uint(len(text)-1) < 18
}

// wholeDigits rewrites a JSON number without fraction and exponent, if it is whole. One that is far too large for
// any integer gets fewer zeros than it has.
func wholeDigits(number []byte) ([]byte, bool) {
	shift := 0
	if e := bytes.IndexByte(number, 'e'); e >= 0 {
		exponent, _ := strconv.ParseInt(string(number[e+1:]), 10, 32) // Out of range, it gives the nearest that is in range.
		number, shift = number[:e], int(exponent)
	}
	if point := bytes.IndexByte(number, '.'); point >= 0 {
		shift -= len(number) - point - 1
		number = append(number[:point], number[point+1:]...)
	}
	digits := bytes.TrimRight(number, "0")
	if len(digits) == 0 || digits[len(digits)-1] == '-' {
		return append(number[:0], '0'), true
	}
	shift += len(number) - len(digits)
	return append(digits, "00000000000000000000"[:min(max(shift, 0), 20)]...), shift >= 0
}

// Float64 returns the nearest float. It refuses a whole number whose digits that would change, such as a long id.
func (v Value) Float64() (float64, error) {
	if v.Kind == Float {
		return v.float(), nil
	}
	var scratch, back [48]byte
	number, err := v.AppendNumber(scratch[:0])
	if err != nil {
		if v.hasText() && isOneOf(trim(v.Text), "NaN", "Inf", "+Inf", "-Inf", "Infinity", "+Infinity", "-Infinity") {
			return strconv.ParseFloat(string(trim(v.Text)), 64)
		}
		return 0, err
	}
	f, err := strconv.ParseFloat(string(number), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large for a float: read it as text", v.quoted())
	}
	if math.Abs(f) < 1<<53 || bytes.ContainsAny(number, ".e") {
		return f, nil
	}
	for _, precision := range []int{-1, 0} {
		if bytes.Equal(strconv.AppendFloat(back[:0], f, 'f', precision, 64), number) {
			return f, nil
		}
	}
	return 0, fmt.Errorf("%s has more digits than a float can hold: read it as an integer or as text", v.quoted())
}

// AppendNumber appends the exact value, spelt as in JSON with a small e: "+1.234,50" gives 1234.50.
func (v Value) AppendNumber(dst []byte) ([]byte, error) {
	switch {
	case v.Kind == Int, v.Kind == Float && !math.IsNaN(v.float()) && !math.IsInf(v.float(), 0):
		return v.AppendText(dst), nil
	case !v.hasText():
		return dst, v.isNot("a number")
	}
	notation := Notation(v.Bits)
	if v.Kind != Cell && v.Kind != String {
		notation = DecimalPoint
	}
	text, marks := trim(v.Text), notation&DecimalMarks
	first, second := byte('.'), byte(',')
	if marks == DecimalComma {
		first, second = second, first
	}
	number, ok := appendNumber(dst, text, first)
	if ok && (marks == DecimalMarks || marks == 0 && bytes.IndexByte(text, ',') >= 0) {
		var scratch [48]byte
		other, isNumber := appendNumber(scratch[:0], text, second)
		if isNumber && !bytes.Equal(other, number[len(dst):]) {
			return dst, v.ambiguous(string(number[len(dst):])+" or "+string(other), "decimal-point or decimal-comma")
		}
	}
	if !ok {
		number, ok = appendNumber(dst, text, second)
		if ok && marks != DecimalMarks && notation&ReliesOnMark != 0 {
			return dst, fmt.Errorf("%s has another decimal mark than the first rows were read with: say which is meant with -D muster.input.notation=decimal-point or decimal-comma", v.quoted())
		}
	}
	if !ok {
		return dst, v.isNot("a number")
	}
	return number, nil
}

// appendNumber respells text if it is a number with this decimal mark.
func appendNumber(dst, text []byte, mark byte) ([]byte, bool) {
	switch {
	case len(text) == 0:
		return dst, false
	case text[0] == '+':
		text = text[1:]
	case text[0] == '-':
		dst, text = append(dst, '-'), text[1:]
	case bytes.HasPrefix(text, []byte("\u2212")):
		dst, text = append(dst, '-'), text[len("\u2212"):]
	}
	whole, text := cutDigits(text)
	significant := whole
	for len(significant) > 0 && significant[0] == '0' {
		significant = significant[1:]
	}
	dst = append(dst, significant...)
	if len(significant) == 0 {
		dst = append(dst, '0')
	} else if len(text) > 0 && text[0] != mark && len(whole) <= 3 && len(significant) == len(whole) {
		dst, text = appendGroups(dst, text, len(whole) < 3)
	}
	var fraction []byte
	if len(text) > 0 && text[0] == mark {
		fraction, text = cutDigits(text[1:])
	}
	if len(fraction) > 0 {
		dst = append(append(dst, '.'), fraction...)
	}
	if n := exponentLength(text); n > 0 {
		dst, text = append(append(dst, 'e'), text[1:n]...), text[n:]
	}
	return dst, len(text) == 0 && len(whole)+len(fraction) > 0
}

// appendGroups takes the groups of three digits that text starts with. In India all but the last have two: 12,34,567.
// If the groups are not of that form, it returns all of text.
func appendGroups(dst, text []byte, mayBeIndian bool) (number, rest []byte) {
	for _, separator := range []string{",", ".", " ", "'", "\u2019", "\u00a0", "\u202f"} {
		if !bytes.HasPrefix(text, []byte(separator)) {
			continue
		}
		var group []byte
		for rest = text; bytes.HasPrefix(rest, []byte(separator)); {
			mayBeIndian = mayBeIndian && separator == "," && len(group) != 3
			group, rest = cutDigits(rest[len(separator):])
			if len(group) != 3 && (len(group) != 2 || !mayBeIndian) {
				return dst, text
			}
			dst = append(dst, group...)
		}
		if len(group) == 3 && exponentLength(rest) == 0 {
			return dst, rest
		}
	}
	return dst, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// exponentLength measures the exponent that text starts with, if any.
func exponentLength(text []byte) int {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return 0
	}
	n := 1
	if text[1] == '+' || text[1] == '-' {
		n++
	}
	digits, _ := cutDigits(text[n:])
	if len(digits) == 0 {
		return 0
	}
	return n + len(digits)
}
