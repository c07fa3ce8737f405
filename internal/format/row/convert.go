package row

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// ErrNull is what a conversion returns for a value that is missing: Null, blank text, or a mark such as NA or \N.
var ErrNull = errors.New("the value is missing")

// AppendText appends the value as people read it. Null is no text at all.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Kind {
	case Null:
		return dst
	case Bool:
		return strconv.AppendBool(dst, v.Bits != 0)
	case Int:
		return strconv.AppendInt(dst, v.Bits, 10)
	case Float:
		return appendFloat(dst, v.float())
	}
	return append(dst, v.Text...)
}

// appendFloat writes the fewest digits that give f back. A whole number ends in .0, so that readers keep its type.
func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// Bool reads true, t, yes, y, on and 1, and their opposites, in any letter case.
func (v Value) Bool() (bool, error) {
	if v.Kind == Bool {
		return v.Bits != 0, nil
	}
	var scratch [8]byte
	text := trim(v.AppendText(scratch[:0]))
	switch {
	case isOneOf(text, "true", "1", "t", "yes", "y", "on"):
		return true, nil
	case isOneOf(text, "false", "0", "f", "no", "n", "off"):
		return false, nil
	}
	return false, v.isNot("true or false")
}

func (v Value) float() float64 { return math.Float64frombits(uint64(v.Bits)) }

// isNot returns the error of a conversion that failed, which is [ErrNull] if there was nothing to convert.
func (v Value) isNot(what string) error {
	isText := v.Kind == Cell || v.Kind == String || v.Kind == Bytes
	if v.Kind == Null || isText && isOneOf(trim(v.Text), "", "NA", "N/A", "#N/A", "NULL", "None", `\N`) {
		return ErrNull
	}
	return fmt.Errorf("%s is not %s", v.quoted(), what)
}

// quoted returns the start of the value in a form that is safe to print.
func (v Value) quoted() string { return Quote(v.AppendText(nil)) }

// Quote returns the start of a text in quotes, for a message.
func Quote(text []byte) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(string(text[:most])) + "..."
	}
	return strconv.Quote(string(text))
}

func isOneOf(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return true
		}
	}
	return false
}

func trim(text []byte) []byte { return bytes.TrimSpace(text) }

func isDigit(b byte) bool { return b-'0' < 10 }
