package output

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/row"
)

// lineParser makes a row of a line. The line is fields of text, then a JSON object, and either may be absent.
type lineParser struct {
	separator []byte
	decoder   row.JSONDecoder
	columns   []row.Column
	values    []row.Value
}

// parse returns a row that is valid until the next call. The fields of text take the names of the declared columns.
func (p *lineParser) parse(line []byte, declared []column) ([]row.Column, []row.Value, error) {
	p.columns, p.values = p.columns[:0], p.values[:0]
	for rest, more := line, true; more; {
		var field, after []byte
		field, after, more = bytes.Cut(rest, p.separator)
		if startsObject(rest) {
			members, err := p.decoder.Decode(rest)
			if err == nil {
				return p.finish(line, declared, members, true)
			}
			if !more {
				return nil, nil, refusef("the output line %s is no row: %v", row.Quote(line), err)
			}
		}
		if len(p.values) == row.MaxColumns {
			return nil, nil, refusef("the output line %s is no row: %v", row.Quote(line), row.ErrTooWide)
		}
		p.values, rest = append(p.values, row.Value{Kind: row.Cell, Text: field}), after
	}
	return p.finish(line, declared, nil, false)
}

// startsObject also recognises a dict that Python has printed, so that the mistake is reported.
func startsObject(text []byte) bool {
	inside, isOpen := bytes.CutPrefix(bytes.TrimLeft(text, " "), []byte("{"))
	inside = bytes.TrimLeft(inside, " \t")
	return isOpen && len(inside) > 0 && (inside[0] == '"' || inside[0] == '\'' || inside[0] == '}')
}

// finish names the fields, and adds the members of the object.
func (p *lineParser) finish(line []byte, declared []column, members []row.Value, hasObject bool) ([]row.Column, []row.Value, error) {
	fields := len(p.values)
	if len(declared) > 0 && fields > len(declared) {
		return nil, nil, refusef("the output line %s has %d fields, but %s names %d", row.Quote(line), fields, conf.OutputColumns.Name(), len(declared))
	}
	for i := range fields {
		p.columns = append(p.columns, row.Column{Name: fieldName(i, declared, hasObject)})
	}
	for i, member := range members {
		name := p.decoder.Names[i]
		same := slices.Index(p.columns[:fields], row.Column{Name: name})
		switch {
		case same < 0:
			p.columns, p.values = append(p.columns, row.Column{Name: name}), append(p.values, member)
		case bytes.Equal(member.AppendText(nil), p.values[same].Text):
			p.values[same] = member
		default:
			return nil, nil, refusef("the output line %s has two values for the column %q: rename the member, or give the field another name in %s",
				row.Quote(line), name, conf.OutputColumns.Name())
		}
	}
	return p.columns, p.values, nil
}

// fieldName gives key, value, value2 and so on, or before an object key, key2 and so on.
func fieldName(i int, declared []column, hasObject bool) string {
	switch {
	case len(declared) > 0:
		return declared[i].Name
	case i == 0:
		return "key"
	case hasObject:
		return "key" + strconv.Itoa(i+1)
	case i == 1:
		return "value"
	}
	return "value" + strconv.Itoa(i)
}
