package options

import (
	"fmt"
	"maps"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/keyspec"
	"github.com/muster-mr/muster/internal/streaming/step"
)

// Doubts describes what the options ask for in vain, given the request that they made.
func (o Options) Doubts(r job.Request) (doubts []string) {
	for _, name := range append(slices.Sorted(maps.Keys(propertyOptions)), "-output") {
		if values := o[name]; slices.ContainsFunc(values, func(value string) bool { return value != values[0] }) {
			doubts = append(doubts, fmt.Sprintf("%s is given more than once; as in Hadoop, the first counts: %s", name, values[0]))
		}
	}
	if o.Has("-mapdebug") || o.Has("-reducedebug") {
		doubts = append(doubts, "debug scripts are not run; use 'muster job rerun-task' on a task that fails")
	}
	p, err := r.Properties.Resolved()
	if err != nil {
		return doubts // submission reports it
	}
	if conf.Reduces.Get(p) > 0 {
		return append(doubts, keyDoubts(p)...)
	}
	for _, role := range []*step.Role{step.Combiner, step.Reducer} {
		if s, err := role.In(p); err == nil && s.Kind != step.Identity && s.Text != "NONE" {
			doubts = append(doubts, fmt.Sprintf("the %s does not run, because the job has no reduces", s.Label()))
		}
	}
	return doubts
}

// keyDoubts finds the usual slips in a secondary sort, whose options then name fields that no key has.
func keyDoubts(p conf.Properties) []string {
	var specs []keyspec.Spec
	if conf.KeyComparator.Get(p) == conf.KeyFieldComparator {
		specs = conf.ComparatorOptions.Get(p)
	}
	partitionsByFields := conf.Partitioner.Get(p) == conf.KeyFieldPartitioner
	if partitionsByFields {
		specs = append(specs, conf.PartitionerOptions.Get(p)...)
	}
	s, err := step.Mapper.In(p)
	if err != nil || s.Kind != step.Command || conf.StreamMap.Output.Get(p) == conf.KeyOnlyText || len(specs) == 0 && !partitionsByFields {
		return nil
	}
	fields, separator := conf.StreamMap.KeyFields.Get(p), conf.StreamMap.OutputSeparator.Get(p)
	switch sameSeparator := separator == conf.KeyFieldSeparator.Get(p); {
	case !sameSeparator && fields > 1 && !conf.KeyFieldSeparator.IsSet(p):
		return []string{fmt.Sprintf("the key's fields are joined by %q, but the key options look for tabs: set %s too",
			separator, conf.KeyFieldSeparator.Name())}
	case sameSeparator:
		if i := slices.IndexFunc(specs, func(spec keyspec.Spec) bool { return spec.From.Field > fields }); i >= 0 {
			return []string{fmt.Sprintf("the key options name field %d, but the key ends after field %d: raise %s",
				specs[i].From.Field, fields, conf.StreamMap.KeyFields.Name())}
		}
	}
	return nil
}
