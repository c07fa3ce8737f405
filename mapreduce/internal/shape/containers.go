package shape

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// In a key, each element of a slice or a map follows the byte more, and the byte end follows the last. The start of a
// list thus sorts before the list. A pointer is a list of one element or none. In a value, a slice has its length first.
const (
	end  = 0
	more = 1
)

// appendContainer encodes a pointer, a slice, an array or a map.
func (c *Codec) appendContainer(dst []byte, s *step, p unsafe.Pointer) []byte {
	switch s.operation {
	case codePointer:
		if target := *(*unsafe.Pointer)(p); target != nil {
			return s.elem.Append(append(dst, more), target)
		}
	case codeMap:
		for _, e := range s.of.entries(p, s.key) {
			dst = s.elem.Append(append(append(dst, more), e.order...), e.elem)
		}
	case codeArray:
		return s.elem.appendAll(dst, p, s.of.length)
	default:
		first, n := s.of.elements(p)
		if !c.isKey {
			return s.elem.appendAll(binary.AppendUvarint(dst, uint64(n)), first, n)
		}
		for i := range n {
			dst = s.elem.Append(append(dst, more), s.of.element(first, i))
		}
	}
	return append(dst, end)
}

func (c *Codec) decodeContainer(data []byte, s *step, p unsafe.Pointer) []byte {
	switch {
	case s.operation == codeArray:
		return s.elem.decodeAll(data, p, s.of.length)
	case data[0] == end:
		s.of.clear(p)
		return data[1:]
	case s.operation == codePointer:
		*(*unsafe.Pointer)(p) = s.of.elem.allocate()
		return s.elem.Decode(data[1:], *(*unsafe.Pointer)(p))
	case s.operation == codeMap:
		m, key, elem := s.of.makeMap(p), s.of.key.allocate(), s.of.elem.allocate()
		for data[0] == more {
			data = s.elem.Decode(s.key.Decode(data[1:], key), elem)
			m.SetMapIndex(s.of.key.at(key), s.of.elem.at(elem))
		}
		return data[1:]
	case !c.isKey:
		n, width := binary.Uvarint(data)
		s.of.clear(p)
		return s.elem.decodeAll(data[width:], s.of.extend(p, int(n)), int(n))
	}
	for s.of.clear(p); data[0] == more; {
		data = s.elem.Decode(data[1:], s.of.extend(p, 1))
	}
	return data[1:]
}

func (c *Codec) appendAll(dst []byte, first unsafe.Pointer, n int) []byte {
	if c.IsMemory() {
		return append(dst, memory(first, uintptr(n)*c.size)...)
	}
	for i := range uintptr(n) {
		dst = c.Append(dst, unsafe.Add(first, i*c.size))
	}
	return dst
}

func (c *Codec) decodeAll(data []byte, first unsafe.Pointer, n int) []byte {
	if c.IsMemory() {
		return data[copy(memory(first, uintptr(n)*c.size), data):]
	}
	for i := range uintptr(n) {
		data = c.Decode(data, unsafe.Add(first, i*c.size))
	}
	return data
}

// elements returns the first element and the length of the slice or array at p.
func (t *Type) elements(p unsafe.Pointer) (first unsafe.Pointer, n int) {
	if t.kind == arrayKind {
		return p, t.length
	}
	header := *(*[]struct{})(p)
	return unsafe.Pointer(unsafe.SliceData(header)), len(header)
}

func (t *Type) element(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*t.elem.size)
}

// extend adds n elements to the slice at p, and returns the first of them.
func (t *Type) extend(p unsafe.Pointer, n int) unsafe.Pointer {
	slice := t.at(p)
	length := slice.Len()
	slice.Grow(n)
	slice.SetLen(length + n)
	return t.element(slice.UnsafePointer(), length)
}

func (t *Type) makeMap(p unsafe.Pointer) reflect.Value {
	m := reflect.MakeMap(t.goType)
	t.at(p).Set(m)
	return m
}

// entry is a copy of a map's key and element.
type entry struct {
	key, elem unsafe.Pointer
	order     []byte
}

// entries returns the entries of the map at p in the order of their keys, so that equal maps give equal bytes.
func (t *Type) entries(p unsafe.Pointer, keys *Codec) []entry {
	var entries []entry
	for all := t.at(p).MapRange(); all.Next(); {
		e := entry{key: t.key.allocate(), elem: t.elem.allocate()}
		t.key.at(e.key).SetIterKey(all)
		t.elem.at(e.elem).SetIterValue(all)
		e.order = keys.Append(nil, e.key)
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.order, b.order) })
	return entries
}
