package conf

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Resolved returns the properties as a job gets them: expanded, completed with the classes that their key options need,
// and checked.
func (p Properties) Resolved() (Properties, error) {
	resolved, err := p.Expanded()
	if err != nil {
		return nil, err
	}
	// Hadoop silently ignores key options if their class is not set, which gives the wrong order. Muster sets the
	// class.
	if strings.TrimSpace(resolved[ComparatorOptions.Name()]) != "" && !KeyComparator.IsSet(resolved) {
		KeyComparator.Set(resolved, KeyFieldComparator)
	}
	namesFields := strings.TrimSpace(resolved[PartitionerOptions.Name()]) != "" || PartitionFields.Get(resolved) > 0
	if namesFields && Reduces.Get(resolved) > 1 && Partitioner.Get(resolved) == TotalOrderPartitioner {
		return nil, fmt.Errorf("a total order partitions by whole keys, so it would part the groups that %s or %s keeps together: drop one of them",
			PartitionerOptions.Name(), PartitionFields.Name())
	}
	if namesFields && !Partitioner.IsSet(resolved) {
		Partitioner.Set(resolved, KeyFieldPartitioner)
	}
	return resolved, cmp.Or(resolved.unescapeSeparators(), resolved.Validate(), resolved.Supported())
}

// Imply turns on the features that the options typed on the command line need, unless p already sets them. For example,
// a codec turns on compression. The same option in a file turns on nothing: there it is only a default.
func (p Properties) Imply(typed Properties) {
	if OutputCodec.IsSet(typed) && OutputCodec.Get(p) != "" && !OutputCompress.IsSet(p) {
		OutputCompress.Set(p, true)
	}
	if LinesPerMap.IsSet(typed) && !InputFormat.IsSet(p) {
		InputFormat.Set(p, NLineInput)
		// NLineInputFormat would put an offset before each line, which the user has not asked for.
		if !StreamIgnoreKey.IsSet(p) {
			StreamIgnoreKey.Set(p, true)
		}
	}
}

// ForStorage is [Properties.Resolved] for a command that runs no job. It keeps and checks only the properties of file
// systems.
func (p Properties) ForStorage() (Properties, error) {
	expanded, err := p.Expanded()
	maps.DeleteFunc(expanded, func(name, _ string) bool {
		return !matchesAny(name, "fs.* dfs.* hadoop.* muster.s3.* muster.storage.*")
	})
	return expanded, cmp.Or(err, expanded.Validate())
}

// Validate reports the first known property that the job uses and whose value is not of its type.
func (p Properties) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if d := byName[name]; d != nil && d.usedBy(p) {
			if err := d.check(p[name]); err != nil {
				return fmt.Errorf("property %s=%q%s: %w", name, p[name], d.otherSpellings(), err)
			}
		}
	}
	return nil
}

// unescapeSeparators replaces escapes such as \t and \001 in separators, because the characters themselves are hard to
// type in a shell or in XML.
func (p Properties) unescapeSeparators() error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		d := byName[name]
		isSeparator := d != nil && (strings.HasSuffix(name, ".separator") || d == RecordDelimiter.Definition)
		if !isSeparator || !d.usedBy(p) || !looksEscaped(p[name]) {
			continue
		}
		var plain []byte
		for rest := p[name]; rest != ""; {
			char, _, tail, err := strconv.UnquoteChar(rest, 0)
			isRawByte := char > 0x7f && rest[0] == '\\' && rest[1] != 'u' && rest[1] != 'U'
			if err != nil || isRawByte {
				return fmt.Errorf(`property %s=%s has an escape that is not known: use \t, \n, \r, \001, \x01, \u0001, or \\ for a backslash`, name, p[name])
			}
			plain, rest = append(plain, string(char)...), tail
		}
		p[name] = string(plain)
	}
	return nil
}

func looksEscaped(value string) bool {
	return strings.Contains(value, `\`) && regexp.MustCompile(`\\([tnr]|[0-7]|[ux][[:xdigit:]])`).MatchString(value)
}
