package shape

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"
	"unsafe"

	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/mapreduce/decimal"
)

// Writer turns values of one type into rows. It is for one goroutine.
type Writer struct {
	Columns []row.Column

	of     *Type
	fields []field
	length int // of a row that is a slice
	isText bool
	values []row.Value
	// text holds the text of the last row's values.
	text []byte
}

// Writer returns a writer of rows of this type. names, if there are any, name the columns. For lines of text, which
// have no nesting, the fields of inner structs become columns too.
func (t *Type) Writer(names []string, isText bool) (*Writer, error) {
	fields, err := t.asRow(names)
	if isText {
		fields = flatten(fields, 0)
	}
	w := &Writer{of: t, fields: fields, length: len(names), isText: isText, values: make([]row.Value, len(fields))}
	for _, f := range fields {
		w.Columns = append(w.Columns, row.Column{Name: f.name, Kind: f.columnKind()})
	}
	return w, err
}

// FieldWriter is [Type.Writer] for a key or a value. Unless that is a struct, it is one column with this name.
func (t *Type) FieldWriter(name string, isText bool) *Writer {
	if t.kind == bytesKind && !t.hasText {
		t = &Type{kind: stringKind} // Jobs use []byte for text to save a copy. A slice starts as a string does.
	}
	holder := &Type{kind: structKind, fields: []field{{Type: t, name: name}}}
	if t.isStruct() {
		holder = t
	}
	w, _ := holder.Writer(nil, isText) // Its only complaint would be that there is no column, which is right for it.
	return w
}

func flatten(fields []field, offset uintptr) (flat []field) {
	for _, f := range fields {
		f.offset += offset
		if f.isStruct() {
			flat = append(flat, flatten(f.columns(), f.offset)...)
		} else {
			flat = append(flat, f)
		}
	}
	return flat
}

func (t *Type) columnKind() row.Kind {
	switch {
	case t.hasText:
		return row.String
	case t.kind == pointerKind:
		return t.elem.columnKind()
	case t.kind == uintKind && t.size == 8:
		return row.Number
	case t.isNested():
		return row.Nested
	}
	return columnKinds[t.kind]
}

var columnKinds = [...]row.Kind{
	boolKind: row.Bool, intKind: row.Int, uintKind: row.Int, floatKind: row.Float, stringKind: row.String, bytesKind: row.Bytes,
	timeKind: row.Time, decimalKind: row.Number,
}

// Row returns the row of the value at p, which is valid until the next call and while that value is.
func (w *Writer) Row(p unsafe.Pointer) ([]row.Value, error) {
	if w.of.isList() {
		var n int
		p, n = w.of.elements(p)
		if n != w.length {
			return nil, fmt.Errorf("a row has %d values for %d columns", n, w.length)
		}
	}
	w.text = w.text[:0]
	for i := range w.fields {
		f := &w.fields[i]
		if err := w.value(&w.values[i], f.Type, unsafe.Add(p, f.offset)); err != nil {
			return nil, fmt.Errorf("column %q: %w", f.name, err)
		}
	}
	return w.values, nil
}

// AppendLine appends the row of the value at p with tabs between its fields. It panics if a MarshalText fails.
func (w *Writer) AppendLine(dst []byte, p unsafe.Pointer) []byte {
	values, err := w.Row(p)
	if err != nil {
		panic(err)
	}
	for i := range values {
		if i > 0 {
			dst = append(dst, '\t')
		}
		dst = values[i].AppendField(dst)
	}
	return dst
}

// value sets v to the value at p.
func (w *Writer) value(v *row.Value, t *Type, p unsafe.Pointer) (err error) {
	*v = row.Value{Kind: t.columnKind()}
	if t.hasText {
		v.Text, err = t.textual(p).MarshalText()
		return err
	}
	start := len(w.text)
	switch t.kind {
	case stringKind:
		v.Text = view(*(*string)(p))
	case bytesKind:
		v.Text = *(*[]byte)(p)
	case intKind:
		v.Bits = extendSign(loadUint(p, t.size), t.size)
	case boolKind, uintKind:
		if v.Kind == row.Number {
			w.text = strconv.AppendUint(w.text, loadUint(p, t.size), 10)
		} else {
			v.Bits = int64(loadUint(p, t.size))
		}
	case floatKind:
		w.float(v, loadFloat(p, t.size), int(8*t.size))
	case timeKind:
		w.text = (*time.Time)(p).AppendFormat(w.text, time.RFC3339Nano)
	case decimalKind:
		w.text, err = (*decimal.Number)(p).AppendText(w.text)
	case pointerKind:
		if target := *(*unsafe.Pointer)(p); target != nil {
			return w.value(v, t.elem, target)
		}
		v.Kind = row.Null
	default:
		err = w.appendNested(t, p)
	}
	if len(w.text) > start {
		v.Text = w.text[start:]
	}
	return err
}

// float gives a float32 the digits with which it was written, so 0.1 does not turn into 0.10000000149011612.
func (w *Writer) float(v *row.Value, f float64, bits int) {
	if bits == 32 {
		var scratch [32]byte
		f, _ = strconv.ParseFloat(string(strconv.AppendFloat(scratch[:0], f, 'g', -1, bits)), 64)
	}
	*v = row.FloatValue(f)
	if w.isText && !math.IsNaN(f) && !math.IsInf(f, 0) {
		*v, w.text = row.Value{Kind: row.Number}, AppendFloatText(w.text, f)
	}
}

// AppendFloatText appends a float as a line of a job's output has it.
func AppendFloatText(dst []byte, v float64) []byte {
	format := byte('f')
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'g'
	}
	return strconv.AppendFloat(dst, v, format, -1, 64)
}

// appendNested appends a struct, a map, a slice or an array to w.text as JSON.
func (w *Writer) appendNested(t *Type, p unsafe.Pointer) error {
	brackets, count := "{}", 0
	if t.kind == sliceKind || t.kind == arrayKind {
		brackets = "[]"
	}
	w.text = append(w.text, brackets[0])
	var failure error
	add := func(name []byte, t *Type, p unsafe.Pointer) {
		if count > 0 {
			w.text = append(w.text, ',')
		}
		count++
		if brackets == "{}" {
			w.text = append(row.AppendJSONString(w.text, name), ':')
		}
		failure = cmp.Or(failure, w.appendJSON(t, p))
	}
	switch t.kind {
	case structKind:
		for _, f := range t.fields {
			if f.name != noColumn {
				add(view(f.name), f.Type, unsafe.Add(p, f.offset))
			}
		}
	case mapKind:
		for _, e := range t.entries(p, t.key.Codec(true)) {
			var key row.Value
			failure = cmp.Or(failure, new(Writer).value(&key, t.key, e.key))
			add(key.AppendText(nil), t.elem, e.elem)
		}
	default:
		first, n := t.elements(p)
		for i := range n {
			add(nil, t.elem, t.element(first, i))
		}
	}
	w.text = append(w.text, brackets[1])
	return failure
}

// appendJSON appends any value to w.text as JSON.
func (w *Writer) appendJSON(t *Type, p unsafe.Pointer) error {
	var v row.Value
	start := len(w.text)
	err := w.value(&v, t, p)
	if v.Kind == row.Time { // Its text lies where its quotes must go.
		v.Text = bytes.Clone(v.Text)
	}
	w.text = v.AppendJSON(w.text[:start])
	return err
}
