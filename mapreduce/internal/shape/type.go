// Package shape lets jobs use Go types of their own as keys, values and rows.
//
// [Of] looks at a type once, by reflection, and notes where its fields lie. Everything that runs for each record then
// works on plain addresses: a [Codec] for the shuffle, a [Reader] for input rows and a [Writer] for output rows.
// Only pointers, slices, maps and types with a text form of their own need reflection again.
package shape

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/muster-mr/muster/mapreduce/decimal"
)

type kind uint8

const (
	boolKind kind = iota
	intKind
	uintKind
	floatKind
	stringKind
	bytesKind
	timeKind
	decimalKind
	// opaqueKind is a struct that hides its fields, and is handled through its text form.
	opaqueKind
	pointerKind
	sliceKind
	arrayKind
	mapKind
	structKind
)

// Type is what a Go type is made of.
type Type struct {
	goType reflect.Type
	kind   kind
	size   uintptr
	// hasText means that the type has MarshalText and UnmarshalText, and so is one column of text.
	hasText   bool
	key, elem *Type
	length    int // of an array
	fields    []field
}

// field is a field of a struct. The fields of an embedded struct count as those of the outer one.
type field struct {
	*Type
	offset uintptr
	// name is the name of the field's column, or "-" if it has none.
	name               string
	optional, nullZero bool
}

// textual is a type that has a text form of its own.
type textual interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// Of describes a type. Its error names the field that cannot be supported.
func Of(t reflect.Type) (*Type, error) { return describe(t, nil) }

// describe is given the types that hold t.
func describe(goType reflect.Type, outer []reflect.Type) (t *Type, err error) {
	if slices.Contains(outer, goType) {
		return nil, fmt.Errorf("%v holds itself", goType)
	}
	outer = append(outer, goType)
	t = &Type{goType: goType, size: goType.Size(), hasText: hasText(goType)}
	switch goType.Kind() {
	case reflect.Bool:
		t.kind = boolKind
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		t.kind = intKind
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		t.kind = uintKind
	case reflect.Float32, reflect.Float64:
		t.kind = floatKind
	case reflect.Complex64:
		t.kind, t.length = arrayKind, 2
		t.elem, err = Of(reflect.TypeFor[float32]())
	case reflect.Complex128:
		t.kind, t.length = arrayKind, 2
		t.elem, err = Of(reflect.TypeFor[float64]())
	case reflect.String:
		t.kind = stringKind
	case reflect.Pointer:
		t.kind = pointerKind
		t.elem, err = describe(goType.Elem(), outer)
	case reflect.Array:
		t.kind, t.length = arrayKind, goType.Len()
		t.elem, err = describe(goType.Elem(), outer)
	case reflect.Slice:
		t.kind = sliceKind
		if goType.Elem().Kind() == reflect.Uint8 {
			t.kind = bytesKind
		}
		t.elem, err = describe(goType.Elem(), outer)
	case reflect.Map:
		err = t.describeMap(outer)
	case reflect.Struct:
		err = t.describeStruct(outer)
	default:
		err = fmt.Errorf("%v cannot be turned into bytes", goType)
	}
	return t, err
}

func (t *Type) describeMap(outer []reflect.Type) (err error) {
	t.kind = mapKind
	t.key, err = describe(t.goType.Key(), outer)
	if err != nil {
		return err
	}
	if t.key.isNested() || t.key.kind == pointerKind {
		return fmt.Errorf("the keys of %v are not plain values, such as strings or numbers", t.goType)
	}
	t.elem, err = describe(t.goType.Elem(), outer)
	return err
}

func (t *Type) describeStruct(outer []reflect.Type) error {
	declared := slices.Collect(t.goType.Fields())
	switch {
	case t.goType.ConvertibleTo(reflect.TypeFor[time.Time]()):
		t.kind, t.hasText = timeKind, t.hasText && t.goType != reflect.TypeFor[time.Time]()
		return nil
	case t.goType.ConvertibleTo(reflect.TypeFor[decimal.Number]()):
		t.kind, t.hasText = decimalKind, t.hasText && t.goType != reflect.TypeFor[decimal.Number]() // As a value it goes by its fields.
	case t.hasText && slices.ContainsFunc(declared, func(f reflect.StructField) bool { return !f.IsExported() }):
		t.kind = opaqueKind
		return nil
	default:
		t.kind = structKind
	}
	for _, f := range declared {
		if err := t.addField(f, outer); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (t *Type) addField(declared reflect.StructField, outer []reflect.Type) error {
	if declared.Name == "_" {
		return nil
	}
	fieldType, err := describe(declared.Type, outer)
	if err != nil {
		return err
	}
	// Packages compare such pointers, as unique.Handle does, and a copy would differ from the original.
	if fieldType.kind == pointerKind && !declared.IsExported() {
		return fmt.Errorf("an unexported pointer may not be safe to copy: export it, or give %v MarshalText and UnmarshalText", t.goType)
	}
	f := field{Type: fieldType, offset: declared.Offset}
	options := strings.Split(declared.Tag.Get("muster"), ",")
	for _, option := range options[1:] {
		switch option {
		case "optional":
			f.optional, f.nullZero = true, true
		case "nullzero":
			f.nullZero = true
		default:
			return fmt.Errorf("its tag has the option %q, but only optional and nullzero exist", option)
		}
	}
	f.name = options[0]
	if f.name == "" && declared.Anonymous && f.isStruct() {
		for _, inner := range f.fields {
			inner.offset += f.offset
			inner.optional, inner.nullZero = inner.optional || f.optional, inner.nullZero || f.nullZero
			t.fields = append(t.fields, inner)
		}
		return nil
	}
	if f.name == "" {
		f.name = declared.Name
	}
	t.fields = append(t.fields, f)
	return nil
}

// hasText reports whether t has a text form. One that a struct may have inherited does not count, because it would
// leave out the struct's other fields.
func hasText(t reflect.Type) bool {
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[textual]()) {
		return false
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for f := range t.Fields() {
			if f.Anonymous && (hasText(f.Type) || f.Type.Implements(reflect.TypeFor[textual]())) {
				return false
			}
		}
	}
	return true
}

// isStruct reports whether a value is a group of named fields.
func (t *Type) isStruct() bool { return t.kind == structKind && !t.hasText }

// isNested reports whether a value is a list or an object in a row.
func (t *Type) isNested() bool { return t.kind >= sliceKind && !t.hasText }
