package parquet

import (
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

// shape is what a node of the schema makes of its children.
type shape uint8

const (
	leafShape shape = iota
	structShape
	// A list has one child, its item. A map has two, its key and its value.
	listShape
	mapShape
)

// node is a column, or a part of one, as users see it: the groups that only wrap a list's items are left out.
type node struct {
	name string
	shape
	children []*node
	// A node is null below its definition level. A list or map is empty at that level, and each of its items but the
	// first starts at its repetition level.
	definition, repetition int32
	// The node's values are in the file's leaves from first up to end.
	first, end int
	// element is a leaf's type.
	element *format.SchemaElement
}

// schemaParser turns the flat list of a footer into a tree.
type schemaParser struct {
	rest   []format.SchemaElement
	leaves []*node
}

// parseSchema returns the columns of a file, and their leaves.
func parseSchema(elements []format.SchemaElement) (columns, leaves []*node, err error) {
	if len(elements) == 0 {
		return nil, nil, damaged("it has no schema")
	}
	p := schemaParser{rest: elements[1:]}
	columns, err = p.children(&elements[0], 0, 0, 1)
	if err == nil && len(p.rest) > 0 {
		err = damaged("its schema has more fields than it says")
	}
	return columns, p.leaves, err
}

func (p *schemaParser) children(parent *format.SchemaElement, definition, repetition int32, depth int) (children []*node, _ error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("its columns are nested more than %d levels deep: write it with flatter columns", maxDepth)
	}
	for range parent.NumChildren.V {
		child, err := p.field(definition, repetition, depth)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

// field parses the next element, whose parent has these levels.
func (p *schemaParser) field(definition, repetition int32, depth int) (_ *node, err error) {
	if len(p.rest) == 0 {
		return nil, damaged("its schema has fewer fields than it says")
	}
	e := &p.rest[0]
	p.rest = p.rest[1:]
	n := &node{name: strings.Clone(e.Name), definition: definition, repetition: repetition, first: len(p.leaves), element: e}
	switch e.RepetitionType.V {
	case format.Required:
	case format.Optional:
		n.definition++
	case format.Repeated:
		n.definition++
		n.repetition++
	default:
		return nil, damaged("its field %q is neither required, optional nor repeated", e.Name)
	}
	repetition = n.repetition
	switch {
	case e.NumChildren.V > 0:
		n.shape = structShape
		if n.children, err = p.children(e, n.definition, n.repetition, depth+1); err != nil {
			return nil, err
		}
		n.unwrap()
	case e.Type.Valid:
		if p.leaves = append(p.leaves, n); len(p.leaves) > row.MaxColumns {
			return nil, row.ErrTooWide
		}
	default:
		return nil, damaged("its field %q has no type", e.Name)
	}
	n.end = len(p.leaves)
	if e.RepetitionType.V != format.Repeated {
		return n, nil
	}
	return &node{
		name: n.name, shape: listShape, children: []*node{n}, definition: definition, repetition: repetition, first: n.first, end: n.end,
	}, nil
}

// unwrap makes a list or a map of a group that is annotated as one. It follows the format's rules for the shapes
// that old writers used. A group that fits none of them stays a struct, which loses nothing.
func (n *node) unwrap() {
	repeated := n.children[0]
	if len(n.children) != 1 || repeated.element != nil { // Only the list that stands for a repeated field has no element.
		return
	}
	item := repeated.children[0]
	switch logicalType(n.element).(type) {
	case *format.ListType:
		isWrapper := item.shape == structShape && len(item.children) == 1 && item.children[0].element != nil
		if isWrapper && item.name != "array" && item.name != n.name+"_tuple" {
			item = item.children[0]
		}
		n.shape, n.children, n.repetition = listShape, []*node{item}, repeated.repetition
	case *format.MapType:
		switch {
		case item.shape == structShape && len(item.children) == 2:
			n.shape, n.children, n.repetition = mapShape, item.children, repeated.repetition
		case item.shape == structShape && len(item.children) == 1: // A map without values is a list of its keys.
			n.shape, n.children, n.repetition = listShape, item.children, repeated.repetition
		}
	}
}

// intervalType stands for the one old annotation that has no logical type.
type intervalType struct{}

// logicalType returns an element's logical type, or the one that its older annotation stands for, or nil.
func logicalType(e *format.SchemaElement) any {
	if e.LogicalType.Value != nil {
		return e.LogicalType.Value
	}
	if !e.ConvertedType.Valid {
		return nil
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Map, deprecated.MapKeyValue:
		return new(format.MapType)
	case deprecated.List:
		return new(format.ListType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Interval:
		return intervalType{}
	}
	return nil
}
