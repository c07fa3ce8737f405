package parquet

import (
	"github.com/muster-mr/muster/internal/format/row"
)

var errLevels = damaged("its values do not fit its nesting")

// assembler puts a list, a map or a struct together from its leaves, as JSON.
type assembler struct {
	// columns has a reader for each wanted leaf of the file.
	columns []*column
	text    []byte
	key     []byte
	// limit bounds text.
	limit int
}

// value appends the next value of a top-level node, and reports whether it is other than null.
func (a *assembler) value(n *node) (isPresent bool, _ error) {
	definition, err := a.definition(n)
	if err != nil {
		return false, err
	}
	return definition >= n.definition, a.append(n, 0)
}

// definition returns the level up to which a node's next value is there.
func (a *assembler) definition(n *node) (int32, error) {
	c := a.columns[n.first]
	if err := c.peek(); err != nil {
		return 0, err
	}
	return c.definitions[c.next], nil
}

// append appends a node's next value, which must start at a repetition level.
func (a *assembler) append(n *node, repetition int32) error {
	if len(a.text) > a.limit {
		return tooLong(a.limit)
	}
	definition, err := a.definition(n)
	switch {
	case err != nil:
		return err
	case definition < n.definition:
		a.text = append(a.text, "null"...)
		return a.skip(n, definition, repetition)
	case n.shape == leafShape:
		c := a.columns[n.first]
		a.text = c.values[c.next].AppendJSON(a.text)
		return a.skip(n, definition, repetition)
	case n.shape == structShape:
		return a.appendStruct(n, repetition)
	}
	brackets := "[]"
	if n.shape == mapShape {
		brackets = "{}"
	}
	a.text = append(a.text, brackets[0])
	if definition == n.definition {
		err = a.skip(n, definition, repetition)
	} else {
		err = a.appendItems(n, repetition)
	}
	a.text = append(a.text, brackets[1])
	return err
}

// skip takes one entry from each of a node's leaves. All must agree on its levels.
func (a *assembler) skip(n *node, definition, repetition int32) error {
	for _, c := range a.columns[n.first:n.end] {
		if err := c.peek(); err != nil {
			return err
		}
		if c.definitions[c.next] != definition || c.repetitions[c.next] != repetition {
			return c.named(errLevels)
		}
		c.next++
	}
	return nil
}

func (a *assembler) appendStruct(n *node, repetition int32) error {
	before := byte('{')
	for _, field := range n.children {
		a.text, before = append(row.AppendJSONString(append(a.text, before), []byte(field.name)), ':'), ','
		if err := a.append(field, repetition); err != nil {
			return err
		}
	}
	a.text = append(a.text, '}')
	return nil
}

// appendItems appends the items of a list or a map that has at least one.
func (a *assembler) appendItems(n *node, repetition int32) error {
	for c := a.columns[n.first]; ; repetition = n.repetition {
		if n.shape == mapShape {
			if err := a.appendKey(n.children[0], repetition); err != nil {
				return err
			}
		}
		if err := a.append(n.children[len(n.children)-1], repetition); err != nil || !c.hasMore() {
			return err
		}
		if err := c.peek(); err != nil || c.repetitions[c.next] != n.repetition {
			return err
		}
		a.text = append(a.text, ',')
	}
}

// appendKey makes a string of a key of any type, since JSON has no other names.
func (a *assembler) appendKey(n *node, repetition int32) error {
	start := len(a.text)
	if err := a.append(n, repetition); err != nil {
		return err
	}
	if a.text[start] != '"' {
		a.key = append(a.key[:0], a.text[start:]...)
		a.text = row.AppendJSONString(a.text[:start], a.key)
	}
	if a.text = append(a.text, ':'); len(a.text) > a.limit { // Each key within a key doubles its escapes.
		return tooLong(a.limit)
	}
	return nil
}
