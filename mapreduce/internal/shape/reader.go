package shape

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/mapreduce/decimal"
)

// Reader fills values of one type from rows. It is for one goroutine.
type Reader struct {
	// Names are the columns that Read takes. An input may lack those that are Optional.
	Names    []string
	Optional []bool

	of      *Type
	columns []binder
	// strings is the chunk from which short strings are cut. It is never written twice, so a job may keep them.
	strings []byte
	scratch []byte
}

// A chunk saves most of the allocations for strings, and is small because one string that is kept holds all of it.
const chunkBytes = 256

// binder sets one field, or the elements of a container.
type binder struct {
	field
	// inner holds the fields of a struct, or else the element and then a map's key.
	inner   []binder
	decoder row.JSONDecoder
	// members says where each field of a struct was in the last object.
	members []int
}

// Reader returns a reader of rows of this type. names, if there are any, name the columns.
func (t *Type) Reader(names []string) (*Reader, error) {
	columns, err := t.asRow(names)
	r := &Reader{of: t}
	for _, f := range columns {
		r.Names, r.Optional, r.columns = append(r.Names, f.name), append(r.Optional, f.optional), append(r.columns, newBinder(f))
	}
	return r, err
}

func newBinder(f field) binder {
	b := binder{field: f}
	for _, inner := range f.columns() {
		b.inner = append(b.inner, newBinder(inner))
	}
	for _, inner := range []*Type{f.elem, f.key} {
		if inner != nil {
			b.inner = append(b.inner, newBinder(field{Type: inner}))
		}
	}
	return b
}

// Read sets the value at p from a row. Only a []byte may point into the row. The error names the column and the value.
func (r *Reader) Read(values []row.Value, p unsafe.Pointer) error {
	if r.of.isList() {
		r.of.clear(p)
		p = r.of.extend(p, len(r.columns))
	}
	for i := range r.columns {
		b, v := &r.columns[i], &values[i]
		if r.setPlain(b, v, unsafe.Add(p, b.offset)) {
			continue
		}
		if err := r.setField(b, v, unsafe.Add(p, b.offset)); err != nil {
			return fmt.Errorf("column %q: %w", b.name, err)
		}
	}
	return nil
}

// setPlain is a short way through set for the commonest columns. It reports whether it has set the field.
func (r *Reader) setPlain(b *binder, v *row.Value, p unsafe.Pointer) bool {
	isString := v.Kind == row.Cell || v.Kind == row.String || v.Kind == row.Bytes
	switch {
	case b.hasText:
	case b.kind == bytesKind && isString:
		*(*[]byte)(p) = slices.Clip(v.Text)
		return true
	case b.kind == stringKind && isString:
		*(*string)(p) = r.keep(v.Text)
		return true
	case b.kind == intKind && b.size == 8:
		n, ok := v.PlainInt()
		*(*int64)(p) = n
		return ok
	case b.kind == decimalKind:
		n, ok := v.PlainInt()
		*(*decimal.Number)(p) = decimal.New(n, 0)
		return ok
	}
	return false
}

// setField is set, and also decides what a missing value means.
func (r *Reader) setField(b *binder, v *row.Value, p unsafe.Pointer) error {
	err := r.set(b, v, p)
	switch {
	case err == nil || !errors.Is(err, row.ErrNull):
		return err
	case b.nullZero, b.kind == pointerKind, b.kind == bytesKind, b.kind == sliceKind, b.kind == mapKind:
		b.clear(p)
		return nil
	case v.Kind == row.Null || len(v.Text) == 0:
		return fmt.Errorf("it has no value, which %v cannot hold: use a pointer, or the tag nullzero", b.goType)
	}
	return fmt.Errorf("%s stands for no value, which %v cannot hold: use a pointer, or the tag nullzero", row.Quote(v.Text), b.goType)
}

// set returns [row.ErrNull] if v is missing.
func (r *Reader) set(b *binder, v *row.Value, p unsafe.Pointer) (err error) {
	switch {
	case v.Kind == row.Null:
		return row.ErrNull
	case b.hasText:
		return r.setByText(b, v, p)
	}
	switch b.kind {
	case stringKind:
		*(*string)(p) = r.keep(r.text(v))
	case bytesKind:
		*(*[]byte)(p) = v.AppendText([]byte{})
	case intKind, uintKind:
		return r.setInteger(b, v, p)
	case floatKind:
		return setFloat(b, v, p)
	case boolKind:
		*(*bool)(p), err = v.Bool()
	case timeKind:
		*(*time.Time)(p), err = v.Time()
	case decimalKind:
		return r.setDecimal(v, (*decimal.Number)(p))
	case pointerKind:
		if isEmptyCell(v) {
			return row.ErrNull
		}
		*(*unsafe.Pointer)(p) = b.elem.allocate()
		return r.set(&b.inner[0], v, *(*unsafe.Pointer)(p))
	default:
		return r.setNested(b, v, p)
	}
	return err
}

func isText(v *row.Value) bool { return v.Kind != row.Bool && v.Kind != row.Int && v.Kind != row.Float }

// isEmptyCell reports whether v is as near to null as a CSV file gets.
func isEmptyCell(v *row.Value) bool { return v.Kind == row.Cell && len(v.Text) == 0 }

// text returns the text of v, which is valid until the next call.
func (r *Reader) text(v *row.Value) []byte {
	if isText(v) {
		return v.Text
	}
	r.scratch = v.AppendText(r.scratch[:0])
	return r.scratch
}

func (r *Reader) keep(text []byte) string {
	if len(text) == 0 || len(text) > chunkBytes/4 {
		return string(text)
	}
	if len(text) > cap(r.strings)-len(r.strings) {
		r.strings = make([]byte, 0, chunkBytes)
	}
	r.strings = append(r.strings, text...)
	return unsafe.String(&r.strings[len(r.strings)-len(text)], len(text))
}

func (r *Reader) setByText(b *binder, v *row.Value, p unsafe.Pointer) error {
	text := r.text(v)
	err := b.unmarshal(p, text)
	switch {
	case err == nil:
		return nil
	case len(bytes.TrimSpace(text)) == 0:
		return row.ErrNull
	}
	return fmt.Errorf("%s is not a %v: %.200s", row.Quote(text), b.goType, err.Error())
}

func (r *Reader) setInteger(b *binder, v *row.Value, p unsafe.Pointer) error {
	n, err := v.Int64()
	bits, fits := uint64(n), extendSign(uint64(n), b.size) == n
	if b.kind == uintKind {
		fits = n >= 0
		if err != nil {
			r.scratch, _ = v.AppendNumber(r.scratch[:0])
			whole, fraction, _ := bytes.Cut(r.scratch, []byte("."))
			large, largeErr := strconv.ParseUint(string(whole), 10, 64)
			if largeErr == nil && len(bytes.Trim(fraction, "0")) == 0 {
				bits, err = large, nil
			}
		}
		fits = fits && bits>>(8*b.size) == 0
	}
	if err != nil {
		return err
	}
	if !fits {
		return b.misfit(v)
	}
	storeUint(p, b.size, bits)
	return nil
}

func setFloat(b *binder, v *row.Value, p unsafe.Pointer) error {
	f, err := v.Float64()
	if err != nil {
		return err
	}
	storeFloat(p, b.size, f)
	if stored := loadFloat(p, b.size); stored != f && (stored == 0 || math.IsInf(stored, 0)) {
		return b.misfit(v)
	}
	return nil
}

func (b *binder) misfit(v *row.Value) error {
	return fmt.Errorf("%s does not fit in %v: use a wider type", row.Quote(v.AppendText(nil)), b.goType)
}

func (r *Reader) setDecimal(v *row.Value, n *decimal.Number) (err error) {
	r.scratch, err = v.AppendNumber(r.scratch[:0])
	if err != nil {
		return err
	}
	return n.UnmarshalText(r.scratch)
}
