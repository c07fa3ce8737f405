package shape

import (
	"errors"
	"fmt"
	"slices"
)

// noColumn is the name of a field that rows leave out.
const noColumn = "-"

// columns returns the fields of a struct that have a column.
func (t *Type) columns() []field {
	return slices.DeleteFunc(slices.Clone(t.fields), func(f field) bool { return f.name == noColumn })
}

// asRow returns the columns of a row of this type. names replace those of a struct's fields, unless they are empty.
// A slice has an element for each name, and the offsets are then within its elements. Any other type is one column.
func (t *Type) asRow(names []string) ([]field, error) {
	columns := []field{{Type: t}}
	switch {
	case t.isStruct():
		columns = t.columns()
	case t.isList():
		columns = make([]field, len(names))
		for i := range columns {
			columns[i] = field{Type: t.elem, offset: uintptr(i) * t.elem.size}
		}
	}
	if len(names) > 0 && len(names) != len(columns) {
		return nil, fmt.Errorf("it has %d columns, but %d names are given", len(columns), len(names))
	}
	for i, name := range names {
		if name != "" {
			columns[i].name = name
		}
	}
	if len(columns) == 0 || slices.ContainsFunc(columns, func(f field) bool { return f.name == "" }) {
		return nil, errors.New("it does not name its columns: use a struct with fields, or give the names")
	}
	return columns, nil
}

// isList reports whether a row of this type has a column for each element.
func (t *Type) isList() bool { return t.kind == sliceKind && !t.hasText }
