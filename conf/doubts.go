package conf

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Doubts describes values that are valid, and that Hadoop takes in silence, but that change the result in a way
// that their author is unlikely to mean. p is resolved.
func (p Properties) Doubts() (doubts []string) {
	needs := func(d *Definition, met bool, what string) {
		if d.IsSet(p) && !met {
			doubts = append(doubts, fmt.Sprintf("%s has no effect without %s", d.Name(), what))
		}
	}
	sortsByFields, partitionsByFields := KeyComparator.Get(p) == KeyFieldComparator, Partitioner.Get(p) == KeyFieldPartitioner
	needs(ComparatorOptions.Definition, sortsByFields, "-D "+KeyComparator.Name()+"="+KeyFieldComparator)
	needs(PartitionerOptions.Definition, partitionsByFields, "-D "+Partitioner.Name()+"="+KeyFieldPartitioner)
	needs(PartitionFields.Definition, partitionsByFields, "-D "+Partitioner.Name()+"="+KeyFieldPartitioner)
	needs(LinesPerMap.Definition, InputFormat.Get(p) == NLineInput, "-D "+InputFormat.Name()+"="+NLineInput)
	// A site file may name a codec for the jobs that turn compression on.
	needs(OutputCodec.Definition, OutputCompress.IsSet(p), "-D "+OutputCompress.Name()+"=true")
	for _, name := range slices.Sorted(maps.Keys(p)) {
		isSeparator := byName[name] != nil && (strings.HasSuffix(name, ".separator") || name == RecordDelimiter.Name())
		if isSeparator && looksEscaped(p[name]) {
			doubts = append(doubts, fmt.Sprintf("%s=%s holds a plain backslash, not an escape: in bash, write $'%[2]s'", name, p[name]))
		}
	}
	return doubts
}

func looksEscaped(value string) bool {
	return regexp.MustCompile(`\\([tnr]|[0-7]|[ux][[:xdigit:]])`).MatchString(value)
}
