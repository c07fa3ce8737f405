package conf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// MaxPropertyBytes is the most that a job's property names and values may hold together.
const MaxPropertyBytes = 8 << 20

// Expanded returns the properties with each ${name} replaced by that property's value or default, as Hadoop
// reads them. A name without either stays as it is written.
func (p Properties) Expanded() (Properties, error) {
	e := expander{written: p, done: Properties{}, open: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if _, err := e.value(name); err != nil {
			return nil, err
		}
	}
	return e.done, nil
}

type expander struct {
	written, done Properties
	open          map[string]bool
	bytes         int
}

func (e *expander) value(name string) (string, error) {
	if value, ok := e.done[name]; ok {
		return value, nil
	}
	if e.open[name] {
		return "", fmt.Errorf("property %s refers to itself through ${...}: give it a plain value", name)
	}
	e.open[name] = true
	var value strings.Builder
	e.bytes += len(name)
	for rest := e.written[name]; rest != ""; {
		piece, after, err := e.nextPiece(rest)
		if err != nil {
			return "", err
		}
		if e.bytes += len(piece); e.bytes > MaxPropertyBytes {
			return "", fmt.Errorf("with %s, the job's properties exceed the limit of %d MiB: ship large values with -files", name, MaxPropertyBytes>>20)
		}
		value.WriteString(piece)
		rest = after
	}
	e.done[name] = value.String()
	return value.String(), nil
}

// nextPiece returns what the start of text stands for: plain text up to a reference, or one reference.
func (e *expander) nextPiece(text string) (piece, rest string, err error) {
	start := strings.Index(text, "${")
	if start < 0 {
		return text, "", nil
	} else if start > 0 {
		return text[:start], text[start:], nil
	}
	if end := 2 + strings.IndexAny(text[2:], "}$ "); end > 2 && text[end] == '}' {
		name := Canonical(text[2:end])
		if _, ok := e.written[name]; ok {
			piece, err = e.value(name)
			return piece, text[end+1:], err
		}
		if d := byName[name]; d != nil && d.Default != "" {
			return d.Default, text[end+1:], nil
		}
	}
	return text[:2], text[2:], nil
}
