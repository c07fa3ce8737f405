package aggregate

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
)

func parseLong(text []byte) (int64, bool) {
	if len(text) == 1 {
		return int64(text[0] - '0'), text[0]-'0' <= 9
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}

// parseDouble takes what Java does: blanks around the number, a type letter after it, and any magnitude.
func parseDouble(text []byte) (float64, bool) {
	text = bytes.TrimSpace(text)
	if n := len(text) - 1; n > 0 && strings.IndexByte("dDfF", text[n]) >= 0 && text[n-1] <= '9' {
		text = text[:n]
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// appendDouble prints f as Java's Double.toString does.
func appendDouble(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return append(dst, withPoint(strconv.FormatFloat(f, 'f', -1, 64))...)
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	power, _ := strconv.ParseInt(exponent, 10, 64)
	return strconv.AppendInt(append(append(dst, withPoint(mantissa)...), 'E'), power, 10)
}

func withPoint(digits string) string {
	if strings.Contains(digits, ".") {
		return digits
	}
	return digits + ".0"
}

// compareUTF16 orders UTF-8 text as Java orders strings: characters beyond U+FFFF come before U+E000.
func compareUTF16(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if x, y := a[i], b[i]; x != y {
			if min(x, y) >= 0xee && x >= 0xf0 != (y >= 0xf0) {
				x, y = y, x
			}
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}
