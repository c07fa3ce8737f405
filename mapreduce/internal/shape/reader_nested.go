package shape

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/muster-mr/muster/internal/format/row"
)

// setNested sets a struct, a map, a slice or an array from JSON, which may also be the text of a cell.
func (r *Reader) setNested(b *binder, v *row.Value, p unsafe.Pointer) error {
	if isText(v) && len(bytes.TrimSpace(v.Text)) == 0 {
		return row.ErrNull
	}
	decode, set := b.decoder.DecodeList, r.setElements
	switch b.kind {
	case structKind:
		decode, set = b.decoder.Decode, r.setMembers
	case mapKind:
		decode, set = b.decoder.Decode, r.setEntries
	}
	text := r.text(v)
	values, err := decode(text)
	if err != nil {
		return fmt.Errorf("%s does not fit in %v: %s", row.Quote(text), b.goType, err.Error())
	}
	return set(b, values, p)
}

func (r *Reader) setMembers(b *binder, values []row.Value, p unsafe.Pointer) (err error) {
	if b.decoder.Renamed || b.members == nil {
		var names []string
		for _, inner := range b.inner {
			names = append(names, inner.name)
		}
		b.members, err = row.Match(names, b.decoder.Names)
		if err != nil {
			return err
		}
	}
	for i := range b.inner {
		inner, v := &b.inner[i], &null
		if b.members[i] >= 0 {
			v = &values[b.members[i]]
		}
		if err := r.setField(inner, v, unsafe.Add(p, inner.offset)); err != nil {
			return fmt.Errorf("member %q: %w", inner.name, err)
		}
	}
	return nil
}

var null row.Value

func (r *Reader) setEntries(b *binder, values []row.Value, p unsafe.Pointer) error {
	m, key, elem := b.makeMap(p), b.key.allocate(), b.elem.allocate()
	for i, name := range b.decoder.Names {
		err := r.setField(&b.inner[1], &row.Value{Kind: row.String, Text: view(name)}, key)
		if err == nil {
			err = r.setField(&b.inner[0], &values[i], elem)
		}
		if err != nil {
			return fmt.Errorf("member %s: %w", row.Quote(view(name)), err)
		}
		m.SetMapIndex(b.key.at(key), b.elem.at(elem))
	}
	if m.Len() < len(values) {
		return fmt.Errorf("two of its members are one key of %v: use string keys", b.goType)
	}
	return nil
}

func (r *Reader) setElements(b *binder, values []row.Value, p unsafe.Pointer) error {
	switch {
	case b.kind == arrayKind && len(values) != b.length:
		return fmt.Errorf("a list of %d does not fit in %v: use a slice", len(values), b.goType)
	case b.kind == sliceKind:
		b.clear(p)
		p = b.extend(p, len(values))
	}
	for i := range values {
		if err := r.setField(&b.inner[0], &values[i], b.element(p, i)); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
	}
	return nil
}
