package output

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/format/parquet"
	"github.com/muster-mr/muster/internal/format/row"
)

// column is a column of an output, and what is known of its values.
type column struct {
	Name string `json:"name"`
	Seen kinds  `json:"seen,omitempty"`
	// declared is the kind that each value is converted to, unless it is Null.
	declared row.Kind
}

// schema is a list of columns, which it also finds by name.
type schema struct {
	columns []column
	index   map[string]int
}

// add returns the place of a column. It adds the column if it is new, and otherwise the kinds that it has seen.
func (s *schema) add(c column) (int, error) {
	place, isKnown := s.index[c.Name]
	switch {
	case isKnown && s.columns[place].declared == row.Null:
		s.columns[place].Seen |= c.Seen
	case isKnown:
	case len(s.columns) == row.MaxColumns:
		return 0, refusef("the rows have more than %d different columns: write them as JSON lines, or nest the keys that vary", row.MaxColumns)
	default:
		if s.index == nil {
			s.index = map[string]int{}
		}
		place, s.columns = len(s.columns), append(s.columns, c)
		s.index[c.Name] = place
	}
	return place, nil
}

// kinds is a set with a bit for each [row.Kind]. A column's type depends only on the set, so neither the order of the
// rows nor the way that they are spread over tasks changes it.
type kinds uint16

const (
	integers, floats, decimals kinds = 1 << row.Int, 1 << row.Float, 1 << row.Number
	// inexact stands for a number that a float would change.
	inexact kinds = 1 << 15
	// fine stands for a time that needs nanoseconds, and far for one beyond their range.
	fine, far kinds = 1 << 14, 1 << 13
)

// kindsOf returns what a value adds to a column whose author gave it a kind, or Null. JSON does not tell a float from
// a decimal, and its readers expect a float.
func kindsOf(v *row.Value, given row.Kind) kinds {
	switch {
	case v.Kind == row.Int && (v.Bits > 1<<53 || v.Bits < -1<<53):
		return integers | inexact
	case (v.Kind == row.String || v.Kind == row.Cell) && !utf8.Valid(v.Text):
		return 1 << row.Bytes
	case v.Kind == row.Number && given != row.Number && fitsFloat(v.Text):
		return floats
	case v.Kind == row.Number && given != row.Number:
		return floats | inexact
	case v.Kind == row.Number:
		return kindsOfDecimal(v)
	case v.Kind == row.Time:
		return kindsOfTime(v)
	}
	return 1 << v.Kind
}

func kindsOfTime(v *row.Value) kinds {
	found := kinds(1 << row.Time)
	inMicros, inNanos := parquet.TimeFits(*v)
	if !inMicros {
		found |= fine
	}
	if !inNanos {
		found |= far
	}
	return found
}

// leastKinds returns what a column of the given kind holds whatever its values.
func leastKinds(given row.Kind) kinds {
	if given == row.Number {
		return integers | inexact
	}
	return 1 << given
}

// kindsOfDecimal keeps sums of integers integers, and makes text of what a decimal column would have to round.
func kindsOfDecimal(v *row.Value) kinds {
	whole, fraction, hasPoint := bytes.Cut(bytes.TrimPrefix(v.Text, []byte("-")), []byte("."))
	if !hasPoint {
		if _, err := v.Int64(); err == nil {
			return integers | inexact
		}
	}
	if len(whole) > parquet.DecimalDigits-parquet.DecimalScale || len(bytes.TrimRight(fraction, "0")) > parquet.DecimalScale {
		return 1 << row.String
	}
	return decimals
}

// fitsFloat reports whether the nearest float has all the digits of a number.
func fitsFloat(number []byte) bool {
	const safeDigits = 15
	mantissa := number
	if i := bytes.IndexAny(number, "eE"); i >= 0 {
		mantissa = number[:i]
	} else if len(number) <= safeDigits {
		return true
	}
	f, err := strconv.ParseFloat(string(number), 64)
	digits := func(text []byte) []byte { return bytes.Trim(bytes.Replace(text, []byte("."), nil, 1), "-0") }
	want := digits(mantissa)
	nearest, _, _ := bytes.Cut(strconv.AppendFloat(nil, f, 'e', max(len(want)-1, 0), 64), []byte("e"))
	return err == nil && bytes.Equal(digits(nearest), want)
}

// widest returns the narrowest kind that holds all the values unchanged. Text holds any.
func (k kinds) widest() row.Kind {
	k &^= 1 << row.Null
	switch {
	case k&^inexact == integers:
		return row.Int
	case k&^integers == floats:
		return row.Float
	case k&^(integers|inexact) == decimals:
		return row.Number
	case k&^fine == 1<<row.Time, k&^far == 1<<row.Time:
		return row.Time
	case k&(1<<row.Bytes) != 0:
		return row.Bytes
	}
	for _, kind := range []row.Kind{row.Bool, row.Date, row.Nested} {
		if k == 1<<kind {
			return kind
		}
	}
	return row.String
}

// stored returns the column as Parquet holds it. Times get nanoseconds only if they need them, since Spark reads none.
func (c column) stored() row.Column {
	kind := c.Seen.widest()
	return row.Column{Name: c.Name, Kind: kind, InNanos: kind == row.Time && c.Seen&fine != 0}
}

var typeNames = map[string]row.Kind{
	"text": row.String, "string": row.String, "int": row.Int, "float": row.Float, "decimal": row.Number, "bool": row.Bool,
	"date": row.Date, "time": row.Time, "json": row.Nested, "bytes": row.Bytes,
}

// parseColumns reads declarations of the form NAME or NAME:TYPE.
func parseColumns(declarations []string) (columns []column, _ error) {
	for _, declaration := range declarations {
		c := column{Name: declaration}
		if i := strings.LastIndexByte(declaration, ':'); i >= 0 {
			c = column{Name: strings.TrimSpace(declaration[:i]), declared: typeNames[strings.ToLower(strings.TrimSpace(declaration[i+1:]))]}
			if c.declared == row.Null {
				return nil, fmt.Errorf("%s has no known type: use text, int, float, decimal, bool, date, time, json or bytes", syntax.QuoteWord(declaration))
			}
			c.Seen = 1 << c.declared
		}
		if slices.ContainsFunc(columns, func(other column) bool { return other.Name == c.Name }) {
			return nil, fmt.Errorf("it names %q twice", c.Name)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// storedColumns returns the declared columns that are in the files, and not in the names of folders.
func (s *settings) storedColumns() []column {
	return slices.DeleteFunc(slices.Clone(s.declared), func(c column) bool {
		return slices.ContainsFunc(s.partitionBy, func(name string) bool { return row.SameName(name, c.Name) })
	})
}

// convert returns v as a value of another kind, whose text it may append to scratch.
func convert(v row.Value, kind row.Kind, scratch []byte) (to row.Value, err error) {
	if v.Kind == row.Null || v.Kind == kind || kind == row.Null {
		return v, nil
	}
	to.Kind = kind
	switch kind {
	case row.Int:
		to.Bits, err = v.Int64()
	case row.Float:
		var f float64
		f, err = v.Float64()
		to = row.FloatValue(f)
	case row.Number:
		to.Text, err = v.AppendNumber(scratch)
	case row.Bool:
		var isTrue bool
		if isTrue, err = v.Bool(); isTrue {
			to.Bits = 1
		}
	case row.Date, row.Time:
		to.Text, err = appendTime(scratch, v, kind)
	case row.Nested:
		to.Text = v.AppendJSON(scratch)
	default:
		to.Text = v.AppendText(scratch)
	}
	if errors.Is(err, row.ErrNull) {
		return row.Value{}, nil
	}
	return to, err
}

func appendTime(dst []byte, v row.Value, kind row.Kind) ([]byte, error) {
	t, err := v.Time()
	switch {
	case err != nil || kind == row.Time:
		return t.AppendFormat(dst, time.RFC3339Nano), err
	case t.Hour()+t.Minute()+t.Second()+t.Nanosecond() != 0:
		return nil, fmt.Errorf("%s has a time of day: declare the column as time", row.Quote(v.Text))
	}
	return t.AppendFormat(dst, time.DateOnly), nil
}
