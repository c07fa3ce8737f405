package mapreduce

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/mapreduce/internal/shape"
)

// CodecOf returns the codec that a job uses for keys of type T if it names none. You need it only to build a
// [Job.Order] or a [Job.GroupBy], as in CodecOf[time.Time]().Descending(dst, key.When).
//
// T may be made of bools, numbers, strings, time.Time, decimal.Number, pointers, slices, arrays, maps, structs, and
// types with MarshalText and UnmarshalText. CodecOf panics for any other type.
//
// Structs sort field by field, and lists element by element. False comes before true, and nil before all else. A time
// comes back in UTC. As text, a struct is its fields with tabs between them.
func CodecOf[T any]() Codec[T] {
	if _, err := shape.Of(reflect.TypeFor[T]()); err != nil {
		panic(fmt.Errorf("mapreduce.CodecOf[%v]: %w", reflect.TypeFor[T](), err))
	}
	if basic, ok := basicCodec[T](); ok {
		return basic
	}
	return Codec[T]{}.shared()
}

// role says whether bytes must sort. Those of a value need not, which makes them faster to write and to read.
type role bool

const (
	asKey   role = true
	asValue role = false
)

// shape returns what T is made of, if the codec was left out and T is supported but not basic.
func (c Codec[T]) shape() *shape.Type {
	if _, isBasic := basicCodec[T](); isBasic || !c.isDefault() {
		return nil
	}
	t, err := shape.Of(reflect.TypeFor[T]())
	if err != nil {
		return nil
	}
	return t
}

// shared is orDefault for a codec that many goroutines may use.
func (c Codec[T]) shared() Codec[T] {
	own := c.orDefault(asKey)
	if c.shape() == nil {
		return own
	}
	var mu sync.Mutex
	locked := func(appendTo func([]byte, T) []byte) func([]byte, T) []byte {
		return func(dst []byte, v T) []byte {
			mu.Lock()
			defer mu.Unlock()
			return appendTo(dst, v)
		}
	}
	return Codec[T]{Append: locked(own.Append), Text: locked(own.Text), isStandard: c.Text == nil, Decode: func(data []byte) T {
		mu.Lock()
		defer mu.Unlock()
		return own.Decode(data)
	}}
}

// shapedCodec works on a variable of its own, because taking the address of an argument would cost an allocation.
func shapedCodec[T any](t *shape.Type, as role) Codec[T] {
	codec, text, scratch := t.Codec(as == asKey), t.FieldWriter("value", true), new(T)
	return Codec[T]{
		Append: func(dst []byte, v T) []byte {
			*scratch = v
			return codec.Append(dst, unsafe.Pointer(scratch))
		},
		Decode: func(data []byte) T {
			codec.Decode(data, unsafe.Pointer(scratch))
			return *scratch
		},
		Text: func(dst []byte, v T) []byte {
			*scratch = v
			return text.AppendLine(dst, unsafe.Pointer(scratch))
		},
	}
}

func shapedEncoder[T any](codec *shape.Codec) func(T) []byte {
	scratch, buffer := new(T), make([]byte, 0, 64)
	if codec.IsMemory() {
		return func(v T) []byte {
			*scratch = v
			return unsafe.Slice((*byte)(unsafe.Pointer(scratch)), unsafe.Sizeof(v))
		}
	}
	return func(v T) []byte {
		*scratch = v
		buffer = codec.Append(buffer[:0], unsafe.Pointer(scratch))
		return buffer
	}
}

// shapedFold updates a total where it lies without decoding it, if its bytes are just its memory and the processor
// needs no alignment.
func shapedFold[T any](codec *shape.Codec, combine func(a, b T) T) record.Fold {
	if codec.IsMemory() && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") {
		return func(_, total, value []byte) ([]byte, error) {
			a := (*T)(unsafe.Pointer(&total[0]))
			*a = combine(*a, *(*T)(unsafe.Pointer(&value[0])))
			return total, nil
		}
	}
	a, b, buffer := new(T), new(T), make([]byte, 0, 64)
	return func(_, total, value []byte) ([]byte, error) {
		codec.Decode(total, unsafe.Pointer(a))
		codec.Decode(value, unsafe.Pointer(b))
		*a = combine(*a, *b)
		if !codec.PointsIntoData() {
			return codec.Append(total[:0], unsafe.Pointer(a)), nil
		}
		buffer = codec.Append(buffer[:0], unsafe.Pointer(a))
		return buffer, nil
	}
}
