package shape

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"
	"unsafe"
)

// Codec turns values of one type into bytes and back.
//
// The bytes of a key sort as its fields do, one after the other, and equal keys have equal bytes. A value needs
// neither, so its numbers are copied as they lie in memory, many at once. A map's output never outlives its program.
type Codec struct {
	steps                     []step
	size                      uintptr
	isKey, isMemory, hasBytes bool
}

type operation uint8

const (
	copyMemory operation = iota
	// copyWords is copyMemory for a few whole words. A wider load of fields that were just stored would wait for them.
	copyWords
	codeInteger
	codeFloat
	codeString
	codeBytes
	codeTime
	codeDecimal
	codeOpaque
	codePointer
	codeSlice
	codeArray
	codeMap
)

// step handles one field, or for copyMemory several neighbours.
type step struct {
	operation operation
	// isLast means that the field takes all the bytes that are left, and so needs no delimiter.
	isLast       bool
	offset, size uintptr
	// signBit is flipped in an integer, so that negative ones sort first.
	signBit   uint64
	of        *Type
	key, elem *Codec
}

// Codec returns the codec of the type as a key or as a value.
func (t *Type) Codec(isKey bool) *Codec {
	c := t.innerCodec(isKey)
	if len(c.steps) > 0 {
		c.steps[len(c.steps)-1].isLast = true
	}
	return c
}

// innerCodec returns a codec whose bytes may be followed by others.
func (t *Type) innerCodec(isKey bool) *Codec {
	c := &Codec{size: t.size, isKey: isKey}
	c.add(t, 0)
	c.isMemory = len(c.steps) == 1 && c.steps[0].operation == copyMemory && c.steps[0].size == c.size
	for i, s := range c.steps {
		if s.operation == copyMemory && s.size%8 == 0 && s.size <= 64 && s.of.goType.Align() == 8 {
			c.steps[i].operation = copyWords
		}
	}
	return c
}

func (c *Codec) add(t *Type, offset uintptr) {
	s := step{offset: offset, size: t.size, of: t}
	if t.elem != nil {
		s.elem = t.elem.innerCodec(c.isKey)
	}
	c.hasBytes = c.hasBytes || t.kind == bytesKind || t.kind == opaqueKind || s.elem != nil && s.elem.hasBytes
	switch {
	case t.kind == structKind, t.kind == decimalKind && !c.isKey:
		for _, f := range t.fields {
			c.add(f.Type, offset+f.offset)
		}
		return
	case t.size == 0:
		return
	case t.kind <= floatKind && !c.isKey, t.size == 1 && t.kind <= uintKind && t.kind != intKind, t.kind == arrayKind && s.elem.IsMemory():
		if last := len(c.steps) - 1; last >= 0 && c.steps[last].operation == copyMemory && c.steps[last].offset+c.steps[last].size == offset {
			c.steps[last].size += t.size
			return
		}
	case t.kind == intKind:
		s.operation, s.signBit = codeInteger, 1<<(8*t.size-1)
	case t.kind == mapKind:
		s.operation, s.key = codeMap, t.key.innerCodec(true)
	default:
		s.operation = operations[t.kind]
	}
	c.steps = append(c.steps, s)
}

var operations = [...]operation{
	uintKind: codeInteger, floatKind: codeFloat, stringKind: codeString, bytesKind: codeBytes, timeKind: codeTime,
	decimalKind: codeDecimal, opaqueKind: codeOpaque, pointerKind: codePointer, sliceKind: codeSlice, arrayKind: codeArray,
}

// IsMemory reports whether a value's bytes are just its memory, which then holds no pointers.
func (c *Codec) IsMemory() bool { return c.isMemory }

// PointsIntoData reports whether a decoded value may share memory with its bytes.
func (c *Codec) PointsIntoData() bool { return c.hasBytes }

// Append appends the bytes of the value at base. It panics if a MarshalText fails.
func (c *Codec) Append(dst []byte, base unsafe.Pointer) []byte {
	for i := range c.steps {
		s := &c.steps[i]
		p := unsafe.Add(base, s.offset)
		switch s.operation {
		case copyMemory:
			dst = append(dst, memory(p, s.size)...)
		case copyWords:
			for at := uintptr(0); at < s.size; at += 8 {
				dst = binary.NativeEndian.AppendUint64(dst, *(*uint64)(unsafe.Add(p, at)))
			}
		case codeString:
			dst = c.appendField(dst, s, view(*(*string)(p)))
		case codeBytes:
			dst = c.appendField(dst, s, *(*[]byte)(p))
		case codeInteger:
			dst = appendBigEndian(dst, loadUint(p, s.size)^s.signBit, s.size)
		case codeFloat:
			dst = AppendFloat(dst, loadFloat(p, s.size))
		case codeTime:
			dst = c.appendTime(dst, (*time.Time)(p))
		case codeDecimal:
			dst = appendDecimalKey(dst, p)
		case codeOpaque:
			text, err := s.of.textual(p).MarshalText()
			if err != nil {
				panic(fmt.Errorf("MarshalText of %v: %w", s.of.goType, err))
			}
			dst = c.appendField(dst, s, text)
		default:
			dst = c.appendContainer(dst, s, p)
		}
	}
	return dst
}

// Decode sets every field of the value at base, and returns the rest of data. Only a []byte points into data.
func (c *Codec) Decode(data []byte, base unsafe.Pointer) []byte {
	var content []byte
	for i := range c.steps {
		s := &c.steps[i]
		p := unsafe.Add(base, s.offset)
		switch s.operation {
		case copyMemory:
			copy(memory(p, s.size), data[:s.size])
			data = data[s.size:]
		case copyWords:
			for at := uintptr(0); at < s.size; at += 8 {
				*(*uint64)(unsafe.Add(p, at)), data = binary.NativeEndian.Uint64(data), data[8:]
			}
		case codeString:
			content, data = c.cutField(data, s)
			*(*string)(p) = ""
			if len(content) > 0 {
				*(*string)(p) = string(content)
			}
		case codeBytes:
			*(*[]byte)(p), data = c.cutField(data, s)
		case codeInteger:
			storeUint(p, s.size, bigEndian(data[:s.size])^s.signBit)
			data = data[s.size:]
		case codeFloat:
			storeFloat(p, s.size, DecodeFloat(data))
			data = data[8:]
		case codeTime:
			*(*time.Time)(p), data = c.cutTime(data)
		case codeDecimal:
			data = decodeDecimalKey(data, p)
		case codeOpaque:
			content, data = c.cutField(data, s)
			if err := s.of.unmarshal(p, content); err != nil {
				panic(fmt.Errorf("UnmarshalText of %v refuses what its MarshalText wrote: %w", s.of.goType, err))
			}
		default:
			data = c.decodeContainer(data, s, p)
		}
	}
	return data
}

func (c *Codec) appendField(dst []byte, s *step, content []byte) []byte {
	switch {
	case !s.isLast:
		return c.appendDelimited(dst, content)
	case len(content) > 0:
		return append(dst, content...)
	}
	return dst
}

func (c *Codec) appendDelimited(dst, content []byte) []byte {
	if c.isKey {
		return Delimit(append(dst, content...), len(dst))
	}
	return append(binary.AppendUvarint(dst, uint64(len(content))), content...)
}

func (c *Codec) cutField(data []byte, s *step) (content, rest []byte) {
	if s.isLast {
		return data[:len(data):len(data)], nil
	}
	return c.cutDelimited(data)
}

func (c *Codec) cutDelimited(data []byte) (content, rest []byte) {
	if c.isKey {
		return CutDelimited(data)
	}
	length, n := binary.Uvarint(data)
	return data[n:][:length:length], data[n:][length:]
}

// appendTime keeps only the instant of a key, so that one instant is one key in any zone. A value keeps its offset too.
func (c *Codec) appendTime(dst []byte, t *time.Time) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(t.Unix()^math.MinInt64))
	dst = binary.BigEndian.AppendUint32(dst, uint32(t.Nanosecond()))
	if c.isKey {
		return dst
	}
	_, offset := t.Zone()
	return binary.AppendVarint(dst, int64(offset))
}

func (c *Codec) cutTime(data []byte) (t time.Time, rest []byte) {
	t = time.Unix(int64(binary.BigEndian.Uint64(data))^math.MinInt64, int64(binary.BigEndian.Uint32(data[8:]))).UTC()
	if c.isKey {
		return t, data[12:]
	}
	offset, n := binary.Varint(data[12:])
	if offset != 0 {
		t = t.In(time.FixedZone("", int(offset)))
	}
	return t, data[12+n:]
}
