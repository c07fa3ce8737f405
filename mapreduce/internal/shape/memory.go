package shape

import (
	"reflect"
	"unsafe"
)

func memory(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// view returns the bytes of a string, which must not be changed.
func view(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func loadUint(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

func storeUint(p unsafe.Pointer, size uintptr, v uint64) {
	switch size {
	case 8:
		*(*uint64)(p) = v
	case 4:
		*(*uint32)(p) = uint32(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	default:
		*(*uint8)(p) = uint8(v)
	}
}

// extendSign reads the low size bytes of v as a signed number.
func extendSign(v uint64, size uintptr) int64 { return int64(v) << (64 - 8*size) >> (64 - 8*size) }

func loadFloat(p unsafe.Pointer, size uintptr) float64 {
	if size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

func storeFloat(p unsafe.Pointer, size uintptr, f float64) {
	if size == 4 {
		*(*float32)(p) = float32(f)
	} else {
		*(*float64)(p) = f
	}
}

// at returns the value at p for reflection.
func (t *Type) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(t.goType, p).Elem() }

func (t *Type) allocate() unsafe.Pointer { return reflect.New(t.goType).UnsafePointer() }

func (t *Type) clear(p unsafe.Pointer) {
	if t.kind == pointerKind {
		*(*unsafe.Pointer)(p) = nil
	} else {
		t.at(p).SetZero()
	}
}

func (t *Type) textual(p unsafe.Pointer) textual {
	value, _ := reflect.TypeAssert[textual](reflect.NewAt(t.goType, p))
	return value
}

// unmarshal first clears the value, because UnmarshalText may reuse memory that an earlier copy still points to.
func (t *Type) unmarshal(p unsafe.Pointer, text []byte) error {
	t.clear(p)
	return t.textual(p).UnmarshalText(text)
}
