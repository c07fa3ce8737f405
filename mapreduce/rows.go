package mapreduce

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"unsafe"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/mapreduce/internal/shape"
)

// Rows yields a map's input as rows of a table: CSV, TSV, JSON lines or Parquet. A map calls it once, and loops over
// its result instead of the lines.
//
// Each field of the struct T takes the column of its name, in any letter case. A tag changes that:
//
//	type order struct {
//		User     string
//		Price    float64   `muster:"unit price"` // another name
//		Paid     *time.Time                      // nil if the value is missing
//		Quantity int       `muster:",nullzero"`  // zero if the value is missing
//		Coupon   string    `muster:",optional"`  // the same, and a file may lack the column
//		Total    float64   `muster:"-"`          // no column
//	}
//
// If columns are given, they replace the names of the fields, in order. T may then also be a slice with an element for
// each column, or for one column any plain type.
//
// A row with a value that does not fit its field is a bad record, as for [Task.Reject]. You may keep any part of a row
// except a []byte, which is valid only until your loop moves on.
func Rows[T any](t *Task, columns ...string) iter.Seq[T] {
	reader, err := t.selectColumns(reflect.TypeFor[T](), columns)
	if err != nil {
		t.fail(misuse("Rows[%v]: %v", reflect.TypeFor[T](), err))
	}
	current := new(T)
	return func(yield func(T) bool) {
		for t.err == nil {
			values, ok := t.reader.NextRow()
			if !ok {
				return
			}
			if err := reader.Read(values, unsafe.Pointer(current)); err != nil {
				t.Reject(err)
			} else if !yield(*current) {
				return
			}
			t.fail(t.attempt.Tick())
		}
	}
}

func (t *Task) selectColumns(rowType reflect.Type, columns []string) (*shape.Reader, error) {
	switch {
	case t.reader == nil:
		return nil, errors.New("only a map reads rows")
	case t.hasRows || t.reader.Number() > 0:
		return nil, errors.New("a map must call it once, before it reads anything: make the columns that some files lack optional")
	}
	described, err := shape.Of(rowType)
	if err != nil {
		return nil, err
	}
	reader, err := described.Reader(columns)
	if err != nil {
		return nil, err
	}
	wanted := make([]format.Wanted, len(reader.Names))
	for i, name := range reader.Names {
		wanted[i] = format.Wanted{Name: name, Optional: reader.Optional[i]}
	}
	t.reader.Select(wanted)
	t.hasRows = true
	return reader, nil
}

// Reject says that the line or row that a map has just read is bad. The task then fails with the cause and the
// record's place and text, unless --skip-bad lets the job set the record aside. Either way, go on with your loop.
// What the map has already emitted for the record stays, so check a record first.
func (t *Task) Reject(cause error) {
	if t.reader == nil {
		t.fail(misuse("only a map may call Task.Reject, which was told: %v", cause))
		return
	}
	t.fail(t.reader.Reject(cause))
}

// misuse is a mistake in the program, which another attempt would repeat.
func misuse(format string, args ...any) error {
	return &mr.Failure{Cause: mr.CauseError, Permanent: true, Message: fmt.Sprintf(format, args...)}
}
