package mapreduce

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/muster-mr/muster/mapreduce/internal/shape"
)

// Codec turns keys or values into bytes and back. Keys are sorted by comparing their bytes. For the codecs in this
// package, that gives the natural order of the values. Most jobs need none: see [CodecOf].
type Codec[T any] struct {
	// Append appends the bytes of v to dst.
	Append func(dst []byte, v T) []byte
	// Decode returns the value whose bytes Append wrote. Its result may point into data.
	Decode func(data []byte) T
	// Text appends v as it is to appear in the job's output. If Text is nil, v is written as fmt's %v writes it.
	Text func(dst []byte, v T) []byte

	// width is the length of every encoding, or zero if that varies.
	width int
	// isStandard means that Text is of this package, so that a table may have typed columns in its place.
	isStandard bool
}

// Nothing is the value type of a job whose records are only keys. The output then has no separator after the key.
type Nothing = struct{}

// These are the codecs of the basic types. Each number takes eight bytes.
var (
	Bytes   = Codec[[]byte]{appendBytes[[]byte], decodeBytes, appendBytes[[]byte], 0, true}
	String  = Codec[string]{appendBytes[string], func(data []byte) string { return string(data) }, appendBytes[string], 0, true}
	Int     = Codec[int]{appendInteger[int], decodeInteger[int], integerText[int], 8, true}
	Int64   = Codec[int64]{appendInteger[int64], decodeInteger[int64], integerText[int64], 8, true}
	Float64 = Codec[float64]{shape.AppendFloat, shape.DecodeFloat, shape.AppendFloatText, 8, true}

	nothing = Codec[Nothing]{appendNothing, func([]byte) Nothing { return Nothing{} }, appendNothing, 0, true}
)

const signBit = 1 << 63

func appendBytes[T string | []byte](dst []byte, v T) []byte { return append(dst, v...) }
func appendNothing(dst []byte, _ Nothing) []byte            { return dst }

// decodeBytes clips data, so that a job that appends to it does not write over the next record.
func decodeBytes(data []byte) []byte { return slices.Clip(data) }

func appendInteger[T int | int64](dst []byte, v T) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v)^signBit)
}

func decodeInteger[T int | int64](data []byte) T { return T(binary.BigEndian.Uint64(data) ^ signBit) }

func integerText[T int | int64](dst []byte, v T) []byte { return strconv.AppendInt(dst, int64(v), 10) }

func (c Codec[T]) complete() bool { return c.Append != nil && c.Decode != nil }

// isDefault reports whether the codec was left out, so that values are in their type's own encoding.
func (c Codec[T]) isDefault() bool { return c.Append == nil && c.Decode == nil }

// basicCodec returns the codec of T if that is one of the basic types.
func basicCodec[T any]() (Codec[T], bool) {
	for _, basic := range []any{&Bytes, &String, &Int, &Int64, &Float64, &nothing} {
		if basic, ok := basic.(*Codec[T]); ok {
			return *basic, true
		}
	}
	return Codec[T]{}, false
}

// orDefault fills in what was left out, as far as T allows. The result is for one goroutine.
func (c Codec[T]) orDefault(as role) Codec[T] {
	own, _ := basicCodec[T]()
	if t := c.shape(); t != nil {
		own = shapedCodec[T](t, as)
	}
	if c.isDefault() {
		c.Append, c.Decode = own.Append, own.Decode
	}
	if c.Text == nil {
		c.Text = own.Text
	}
	if c.Text == nil {
		c.Text = func(dst []byte, v T) []byte { return fmt.Append(dst, v) }
	}
	return c
}

// problem says why the codec cannot serve as the job's field of that name, or returns "".
func (c Codec[T]) problem(name string) string {
	if c.complete() {
		return ""
	}
	problem := fmt.Sprintf("needs a %s codec with Append and Decode", name)
	if !c.isDefault() {
		return problem
	}
	if _, err := shape.Of(reflect.TypeFor[T]()); err != nil {
		return fmt.Sprintf("%s, or another type than %v: %v", problem, reflect.TypeFor[T](), err)
	}
	return ""
}

// encoder returns a function that encodes a value. Its result is valid until its next call.
func (c Codec[T]) encoder(as role) func(T) []byte {
	if t := c.shape(); t != nil {
		return shapedEncoder[T](t.Codec(as == asKey))
	}
	if view, ok := viewOf[T](); ok && c.isDefault() {
		return view
	}
	if integer, ok := any(integerEncoder[int64]).(func() func(T) []byte); ok && c.isDefault() {
		return integer()
	}
	return buffered(c.orDefault(as).Append)
}

// printer is encoder for the text form. Its result is nil only for [Nothing].
func (c Codec[T]) printer() func(T) []byte {
	if view, ok := viewOf[T](); ok && c.Text == nil {
		return view
	}
	return buffered(c.orDefault(asValue).Text)
}

// viewOf returns, for types that are their own encoding and text, a function that needs no copy.
func viewOf[T any]() (func(T) []byte, bool) {
	for _, f := range []any{viewBytes, viewString, viewNothing} {
		if view, ok := f.(func(T) []byte); ok {
			return view, true
		}
	}
	return nil, false
}

func viewNothing(Nothing) []byte { return nil }

func viewBytes(v []byte) []byte {
	if v == nil {
		return []byte{}
	}
	return v
}

func viewString(v string) []byte { return viewBytes(unsafe.Slice(unsafe.StringData(v), len(v))) }

func integerEncoder[T int | int64]() func(T) []byte {
	var buffer [8]byte
	return func(v T) []byte { return appendInteger(buffer[:0], v) }
}

func buffered[T any](appendTo func([]byte, T) []byte) func(T) []byte {
	buffer := make([]byte, 0, 64)
	return func(v T) []byte {
		buffer = appendTo(buffer[:0], v)
		return buffer
	}
}
