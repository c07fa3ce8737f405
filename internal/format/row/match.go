package row

import (
	"fmt"
	"slices"
	"strings"
)

// Match returns, for each wanted column, its index among a file's names, or -1. With nothing wanted it returns all.
// A name that is spelt exactly alike wins. Otherwise letter case and the spaces around a name do not count.
func Match(wanted, names []string) ([]int, error) {
	if len(wanted) == 0 {
		all := make([]int, len(names))
		for i := range all {
			all[i] = i
		}
		return all, nil
	}
	indexes := make([]int, len(wanted))
	for i, want := range wanted {
		matches := func(name string) bool { return name == want }
		if !slices.Contains(names, want) {
			matches = func(name string) bool { return SameName(name, want) }
		}
		first := slices.IndexFunc(names, matches)
		if first >= 0 && slices.ContainsFunc(names[first+1:], matches) {
			return nil, fmt.Errorf("it has more than one column named %q: rename one of them", want)
		}
		indexes[i] = first
	}
	return indexes, nil
}

// SameName reports whether two spellings name one column.
func SameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }
