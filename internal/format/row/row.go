// Package row is what all formats of tables have in common. A format reads and writes rows as slices of [Value], so
// that it is written once for every kind of job.
package row

import (
	"errors"
	"math"
)

// The limits of a row in any format.
const (
	MaxColumns = 50_000
	// MaxDepth counts the row itself and the lists, maps and structs inside one another.
	MaxDepth = 100
)

// These refuse a row that is past a limit.
var (
	ErrTooWide = errors.New("it has more than 50,000 columns, which is the limit")
	ErrTooDeep = errors.New("it is nested more than 100 levels deep, which is the limit")
)

// Kind is the type of a [Value] or of a [Column].
type Kind uint8

// The kinds of value.
const (
	// Null is a missing value. As the kind of a column it means that the type is not known.
	Null Kind = iota
	// Cell is text from a place that has no types, such as a CSV file or a folder's name. It may stand for any kind.
	Cell
	String
	Bytes
	Bool
	Int
	Float
	// Number is an exact number, spelt as in JSON. Decimals and integers beyond int64 have this kind.
	Number
	// Date and Time are spelt as in RFC 3339. A Time lacks the zone if its file does not give one.
	Date
	Time
	// Nested is a list, a map or a struct, spelt as JSON on one line.
	Nested
)

// NullPartition is Hive's name, in a folder NAME=VALUE, for a value that is null or empty.
const NullPartition = "__HIVE_DEFAULT_PARTITION__"

// Value is one field of a row.
type Value struct {
	Kind Kind
	// Bits holds a Bool as 0 or 1, an Int, the bits of a Float, or the [Notation] of a Cell or a String.
	Bits int64
	// Text holds every other kind. It is valid until the next row is read.
	Text []byte
}

// FloatValue returns the value that holds f.
func FloatValue(f float64) Value { return Value{Kind: Float, Bits: int64(math.Float64bits(f))} }

// Column names a field of the rows that a job writes.
type Column struct {
	Name string
	Kind Kind
	// InNanos means that a column of times stores nanoseconds, and so reaches only from 1677 to 2262.
	InNanos bool
}

// Reader reads the rows of one file, or of a range of it. It is opened with the names of the wanted columns, or with
// none for all of them.
type Reader interface {
	// Names returns the names of all of the file's columns, as it spells them. It returns nil if each row has its own.
	Names() []string
	// Next returns the wanted values of the next row, or [io.EOF]. A column that the file lacks is Null.
	// After a [*BadError] the caller may go on to the next row.
	Next() ([]Value, error)
}

// BadError says why one record cannot be read, while the rest of its file can.
type BadError struct{ Err error }

func (e *BadError) Error() string { return e.Err.Error() }

func (e *BadError) Unwrap() error { return e.Err }
