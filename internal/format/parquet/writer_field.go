package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

// All exact numbers get one type, so that the parts of an output agree whatever their values. It is what Spark gives
// a BigDecimal, and it holds any uint64.
const (
	DecimalDigits = 38 // DecimalDigits is the precision of a column of the kind Number.
	DecimalScale  = 18 // DecimalScale of those digits lie after the point.
	decimalBytes  = 16
)

// field gives a column's kind its Parquet type.
type field struct {
	row.Column
	text   []byte
	number big.Int
}

func (f *field) element() format.SchemaElement {
	e := format.SchemaElement{Name: f.Name, RepetitionType: thrift.New(format.Optional)}
	annotate := func(physical format.Type, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.Type, e.LogicalType.Value, e.ConvertedType = thrift.New(physical), logical, thrift.New(converted)
	}
	switch f.Kind {
	case row.Bytes:
		e.Type.Set(format.ByteArray)
	case row.Bool:
		e.Type.Set(format.Boolean)
	case row.Int:
		e.Type.Set(format.Int64)
	case row.Float:
		e.Type.Set(format.Double)
	case row.Number:
		annotate(format.FixedLenByteArray, &format.DecimalType{Scale: DecimalScale, Precision: DecimalDigits}, deprecated.Decimal)
		e.TypeLength, e.Scale, e.Precision = thrift.New[int32](decimalBytes), thrift.New[int32](DecimalScale), thrift.New[int32](DecimalDigits)
	case row.Date:
		annotate(format.Int32, new(format.DateType), deprecated.Date)
	case row.Time:
		unit := format.TimeUnit{Value: new(format.MicroSeconds)}
		annotate(format.Int64, &format.TimestampType{IsAdjustedToUTC: true, Unit: unit}, deprecated.TimestampMicros)
		if f.InNanos { // The older annotations have no such unit.
			unit.Value = new(format.NanoSeconds)
			e.LogicalType.Value, e.ConvertedType = &format.TimestampType{IsAdjustedToUTC: true, Unit: unit}, thrift.Null[deprecated.ConvertedType]{}
		}
	case row.Nested:
		annotate(format.ByteArray, new(format.JsonType), deprecated.Json)
	default:
		annotate(format.ByteArray, new(format.StringType), deprecated.UTF8)
	}
	return e
}

// physical returns the number or the bytes that are stored for a value, or Null. It is valid until the next call.
func (f *field) physical(v row.Value) (_ row.Value, err error) {
	if v.Kind == row.Null {
		return v, nil
	}
	stored := row.Value{Kind: row.Bytes}
	switch f.Kind {
	case row.Bool:
		var isTrue bool
		if isTrue, err = v.Bool(); isTrue {
			stored.Bits = 1
		}
	case row.Int:
		stored.Bits, err = v.Int64()
	case row.Float:
		var number float64
		number, err = v.Float64()
		stored.Bits = int64(math.Float64bits(number))
	case row.Number:
		stored.Text, err = f.decimal(v)
	case row.Date:
		stored.Bits, err = days(v)
	case row.Time:
		stored.Bits, err = f.timestamp(v)
	case row.Nested:
		f.text = v.AppendJSON(f.text[:0])
		stored.Text = f.text
	default:
		f.text = v.AppendText(f.text[:0])
		stored.Text = f.text
		if f.Kind != row.Bytes && !utf8.Valid(f.text) {
			err = fmt.Errorf("%s is not UTF-8, as text in Parquet must be: convert it, or write it as bytes", row.Quote(f.text))
		}
	}
	if errors.Is(err, row.ErrNull) {
		return row.Value{}, nil
	}
	return stored, err
}

// decimal returns the value times ten to the scale, in big-endian two's complement.
func (f *field) decimal(v row.Value) (_ []byte, err error) {
	if f.text, err = v.AppendNumber(f.text[:0]); err != nil {
		return nil, err
	}
	mantissa, exponent, hasExponent := bytes.Cut(f.text, []byte("e"))
	mantissa, isNegative := bytes.CutPrefix(mantissa, []byte("-"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	var zeros int64
	if hasExponent {
		zeros, _ = strconv.ParseInt(string(exponent), 10, 32) // Out of range, it gives the nearest that is in range.
	}
	all := bytes.TrimLeft(append(whole, fraction...), "0")
	digits := bytes.TrimRight(all, "0")
	zeros += int64(DecimalScale - len(fraction) + len(all) - len(digits))
	if len(digits) == 0 {
		digits, zeros = append(digits, '0'), 0
	}
	if zeros < 0 || int64(len(digits))+zeros > DecimalDigits {
		return nil, fmt.Errorf("%s has more than %d digits before the point or %d after it: round it, or write it as a float or as text",
			row.Quote(v.AppendText(nil)), DecimalDigits-DecimalScale, DecimalScale)
	}
	for range zeros {
		digits = append(digits, '0')
	}
	f.number.SetString(string(digits), 10)
	f.text = f.number.FillBytes(append(f.text[:0], make([]byte, decimalBytes)...))
	for i, carry := decimalBytes-1, true; isNegative && i >= 0; i-- {
		if f.text[i] = ^f.text[i]; carry {
			f.text[i]++
			carry = f.text[i] == 0
		}
	}
	return f.text, nil
}

// timeOf reads the usual spelling quickly, and leaves the others to the value.
func timeOf(v row.Value, layout string) (time.Time, error) {
	if v.Kind == row.Date || v.Kind == row.Time {
		if at, err := time.Parse(layout, string(v.Text)); err == nil {
			return at, nil
		}
	}
	return v.Time()
}

func days(v row.Value) (int64, error) {
	at, err := timeOf(v, time.DateOnly)
	if err == nil && (at.Unix()%secondsADay != 0 || at.Nanosecond() != 0) {
		err = fmt.Errorf("%s has a time of day, and the column holds dates: give it one type", row.Quote(v.Text))
	}
	return at.Unix() / secondsADay, err
}

// TimeFits reports which units of a timestamp hold a time exactly.
func TimeFits(v row.Value) (inMicros, inNanos bool) {
	at, _ := timeOf(v, time.RFC3339) // The Writer reports a value that is no time.
	return fitsMicros(at), fitsNanos(at)
}

func fitsMicros(at time.Time) bool { return at.Nanosecond()%1000 == 0 }

func fitsNanos(at time.Time) bool { return time.Unix(0, at.UnixNano()).Equal(at) }

func (f *field) timestamp(v row.Value) (int64, error) {
	at, err := timeOf(v, time.RFC3339)
	switch {
	case err != nil:
		return 0, err
	case f.InNanos && fitsNanos(at):
		return at.UnixNano(), nil
	case f.InNanos:
		return 0, fmt.Errorf("%s is outside the years 1677 to 2262, which is all that times with nanoseconds can span: "+
			"round the column's times to microseconds, or write it as text", row.Quote(v.Text))
	case !fitsMicros(at):
		return 0, fmt.Errorf("%s is finer than the microseconds that are stored: round it, or write it as text", row.Quote(v.Text))
	}
	return at.UnixMicro(), nil
}
