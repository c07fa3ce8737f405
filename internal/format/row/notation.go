package row

import (
	"bytes"
	"fmt"
)

// Notation is what is known about how a column spells numbers and dates. It matters only for a value that can be read
// in two ways, such as 1,234 or 01/02/2024. A Cell or a String holds it in Bits.
type Notation int64

// The parts of a Notation. If both of a pair are set, nothing is known. If neither decimal mark is set, a lone point
// is a decimal point, as programs write it, and 1,234 is refused.
const (
	DecimalPoint Notation = 1 << iota
	DecimalComma
	DayFirst
	MonthFirst
	// ReliesOnMark means that the column has a number such as 1.250, whose value depends on a mark that was only inferred.
	// A number with the other mark then shows that this may have been read wrongly, and is refused.
	ReliesOnMark

	DecimalMarks = DecimalPoint | DecimalComma
	DateOrders   = DayFirst | MonthFirst
)

// NotationOf returns what one cell shows about its column: 1,5 shows a decimal comma, and 1,500 only that the mark matters.
func NotationOf(text []byte) Notation {
	text = trim(text)
	if len(text) == 0 || len(text) > 40 || !isDigit(text[0]) && text[0] != '-' || !bytes.ContainsAny(text, ".,/-") {
		return 0
	}
	var scratch, other [48]byte
	byPoint, withPoint := appendNumber(scratch[:0], text, '.')
	byComma, withComma := appendNumber(other[:0], text, ',')
	switch {
	case withPoint && withComma && bytes.Equal(byPoint, byComma):
		return 0
	case withPoint && withComma:
		return ReliesOnMark
	case withPoint:
		return DecimalPoint
	case withComma:
		return DecimalComma
	}
	first, rest := cutDigits(text)
	if len(first) > 2 || len(rest) == 0 || rest[0] != '/' && rest[0] != '-' {
		return 0
	}
	date, _ := cutClock(string(text))
	_, isDayFirst := parseAny(date, dayFirst.long)
	_, isMonthFirst := parseAny(date, monthFirst.long)
	switch {
	case isDayFirst == isMonthFirst:
		return 0
	case isDayFirst:
		return DayFirst
	}
	return MonthFirst
}

// Or fills in from other what n says nothing about.
func (n Notation) Or(other Notation) Notation {
	if n&DecimalMarks == 0 {
		n |= other & ReliesOnMark
	}
	for _, pair := range []Notation{DecimalMarks, DateOrders} {
		if n&pair == 0 {
			n |= other & pair
		}
	}
	return n
}

func (v Value) ambiguous(readings, remedies string) error {
	return fmt.Errorf("%s is ambiguous, since it may mean %s: say which with -D muster.input.notation=%s", v.quoted(), readings, remedies)
}
