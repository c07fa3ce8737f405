// Package decimal has exact numbers for jobs that add up money or measurements. A [Number] works as a key, a value or
// a field of a row.
//
// Sums neither round nor overflow, so 0.1 + 0.2 is 0.3, and a total does not depend on how the input was split.
package decimal

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
)

// MaxDigits is the most digits that a parsed number may have on each side of its point. Every float64 fits.
const MaxDigits = 1000

// Number is a decimal number with a fixed count of digits after its point, so 12.50 is written as 12.50. The zero value
// is 0. A number of up to 18 digits needs no allocation.
type Number struct {
	// The number is its units divided by ten to the power of its scale. Mostly small holds the units, and form is empty
	// for the scale zero or else the scale in one byte. Otherwise the number is large: small holds its sign, and form
	// its scale in four bytes and then the magnitude of its units. A Number is thus three words, which stay in registers.
	small int64
	form  string
}

// New returns units divided by ten to the power of scale, so New(1250, 2) is 12.50.
func New(units int64, scale uint8) Number {
	if scale == 0 {
		return Number{small: units}
	}
	return Number{units, string([]byte{scale})} // A string of one byte needs no allocation.
}

func (n Number) isLarge() bool { return len(n.form) > 1 }

func (n Number) scale() int {
	switch len(n.form) {
	case 0:
		return 0
	case 1:
		return int(n.form[0])
	}
	return int(binary.BigEndian.Uint32([]byte(n.form[:4])))
}

// Add returns n + other, which has as many digits after its point as the one of them with more.
func (n Number) Add(other Number) Number {
	if n.scale() > other.scale() {
		n, other = other, n
	}
	shift, small := other.scale()-n.scale(), n.small
	for ; shift > 0 && small > math.MinInt64/10 && small < math.MaxInt64/10; shift-- {
		small *= 10
	}
	sum := small + other.small
	if shift == 0 && !n.isLarge() && !other.isLarge() && (sum < small) == (other.small < 0) {
		return Number{sum, other.form}
	}
	return n.addLarge(other)
}

// addLarge adds a number whose scale is no less than that of n.
func (n Number) addLarge(other Number) Number {
	units := n.units()
	if shift := other.scale() - n.scale(); shift > 0 {
		units.Mul(units, powerOfTen(shift))
	}
	return fromUnits(units.Add(units, other.units()), other.scale())
}

// Sub returns n - other.
func (n Number) Sub(other Number) Number {
	if other.small == math.MinInt64 || other.isLarge() {
		return n.Add(fromUnits(new(big.Int).Neg(other.units()), other.scale()))
	}
	return n.Add(Number{-other.small, other.form})
}

// Mul returns n * other, which has as many digits after its point as the two have together.
func (n Number) Mul(other Number) Number {
	return fromUnits(new(big.Int).Mul(n.units(), other.units()), n.scale()+other.scale())
}

// Compare returns -1, 0 or 1 as n is less than, equal to or greater than other. For it, 1.5 equals 1.50.
func (n Number) Compare(other Number) int { return int(min(max(n.Sub(other).small, -1), 1)) }

// Float64 returns the nearest float, which may be an infinity.
func (n Number) Float64() float64 {
	f, _ := strconv.ParseFloat(n.String(), 64)
	return f
}

func (n Number) units() *big.Int {
	if !n.isLarge() {
		return big.NewInt(n.small)
	}
	units := new(big.Int).SetBytes([]byte(n.form[4:]))
	if n.small < 0 {
		units.Neg(units)
	}
	return units
}

func fromUnits(units *big.Int, scale int) Number {
	if units.IsInt64() && scale <= math.MaxUint8 {
		return New(units.Int64(), uint8(scale))
	}
	return Number{int64(units.Sign()), string(append(binary.BigEndian.AppendUint32(make([]byte, 0, 32), uint32(scale)), units.Bytes()...))}
}

func powerOfTen(exponent int) *big.Int {
	if exponent <= 18 {
		return big.NewInt(int64(math.Pow10(exponent)))
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// Parse reads a number such as 12, -12.50 or 1.25e3.
func Parse(text string) (n Number, err error) {
	err = n.UnmarshalText([]byte(text))
	return n, err
}

// UnmarshalText is [Parse] for bytes.
func (n *Number) UnmarshalText(text []byte) error {
	var scratch [40]byte
	digits, scale, ok := split(scratch[:0], text)
	if !ok {
		return fmt.Errorf("%.60q is not a number", string(text))
	}
	if scale > MaxDigits || len(digits)-scale > MaxDigits {
		return fmt.Errorf("%.60q has more than %d digits on one side of its point", string(text), MaxDigits)
	}
	for ; scale < 0; scale++ {
		digits = append(digits, '0')
	}
	if len(digits) > 18 || scale > math.MaxUint8 {
		units, _ := new(big.Int).SetString(string(digits), 10)
		if text[0] == '-' {
			units.Neg(units)
		}
		*n = fromUnits(units, scale)
		return nil
	}
	var small int64
	for _, digit := range digits {
		small = 10*small + int64(digit-'0')
	}
	if text[0] == '-' {
		small = -small
	}
	*n = New(small, uint8(scale))
	return nil
}

// split appends the digits of a number to dst, and says how many of them lie after the point.
func split(dst, text []byte) (digits []byte, scale int, ok bool) {
	point, exponent := -1, int64(0)
scan:
	for i, b := range text {
		switch {
		case b >= '0' && b <= '9':
			dst = append(dst, b)
		case b == '.' && point < 0:
			point = len(dst)
		case (b == '-' || b == '+') && i == 0:
		case b == 'e' || b == 'E':
			var err error
			exponent, err = strconv.ParseInt(string(text[i+1:]), 10, 24)
			if err != nil {
				return nil, 0, false
			}
			break scan
		default:
			return nil, 0, false
		}
	}
	if point >= 0 {
		scale = len(dst) - point
	}
	return dst, scale - int(exponent), len(dst) > 0
}

// AppendText appends the number without an exponent. It returns no error.
func (n Number) AppendText(dst []byte) ([]byte, error) {
	var scratch [40]byte
	digits := strconv.AppendInt(scratch[:0], n.small, 10)
	if n.isLarge() {
		digits = []byte(n.units().String())
	}
	if n.scale() == 0 {
		return append(dst, digits...), nil
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - n.scale()
	if whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...), nil
	}
	for dst = append(dst, "0."...); whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...), nil
}

// MarshalText is [Number.String] for bytes. It returns no error.
func (n Number) MarshalText() ([]byte, error) { return n.AppendText(nil) }

// String returns the number without an exponent.
func (n Number) String() string {
	text, _ := n.AppendText(nil)
	return string(text)
}
