package model

import (
	"fmt"
	"slices"
	"strings"
)

// names spells the values of an enumeration, by position.
type names[T ~uint8] []string

func (n names[T]) of(value T) string {
	if int(value) >= len(n) {
		return fmt.Sprintf("UNKNOWN(%d)", value)
	}
	return n[value]
}

func (n names[T]) parse(what string, text []byte, into *T) error {
	i := slices.IndexFunc(n, func(name string) bool { return strings.EqualFold(name, string(text)) })
	if i < 0 {
		return fmt.Errorf("%q is not a %s: use one of %s", text, what, strings.Join(n, ", "))
	}
	*into = T(i)
	return nil
}
