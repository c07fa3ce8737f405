package streaming

import (
	"fmt"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/fieldsel"
	"github.com/muster-mr/muster/internal/shellwords"
)

// role is one of the three places where a job runs its author's code.
type role struct {
	name     string
	property conf.Property[string]
	// classes are the built-in equivalents of Hadoop's classes.
	classes   map[string]stepKind
	selection conf.Property[string]
}

type stepKind int

const (
	identityStep stepKind = iota
	commandStep
	selectionStep
	aggregateStep
)

var (
	mapper = role{"mapper", conf.StreamMapper, map[string]stepKind{
		"IdentityMapper": identityStep, "Mapper": identityStep,
		"FieldSelectionMapReduce": selectionStep, "FieldSelectionMapper": selectionStep,
	}, conf.MapSelection}
	combiner = role{"combiner", conf.StreamCombiner, map[string]stepKind{
		"IdentityReducer": identityStep, "Reducer": identityStep, "ValueAggregatorCombiner": aggregateStep,
	}, conf.ReduceSelection}
	reducer = role{"reducer", conf.StreamReducer, map[string]stepKind{
		"IdentityReducer": identityStep, "Reducer": identityStep, "ValueAggregatorReducer": aggregateStep,
		"FieldSelectionMapReduce": selectionStep, "FieldSelectionReducer": selectionStep,
	}, conf.ReduceSelection}
)

// step is what a job puts in a role.
type step struct {
	role string
	kind stepKind
	// text is as the author wrote it.
	text     string
	args     []string
	selector *fieldsel.Selector
}

func (r *role) step(p conf.Properties) (s step, err error) {
	s = step{role: r.name, text: strings.TrimSpace(r.property.Get(p))}
	class := conf.ClassName(s.text)
	kind, builtIn := r.classes[class]
	switch {
	case s.text == "":
	case r == &reducer && strings.EqualFold(s.text, "aggregate"):
		s.kind = aggregateStep
	case builtIn && class != s.text:
		if s.kind = kind; kind == selectionStep {
			s.selector, err = fieldsel.New(r.selection.Get(p), conf.SelectionSeparator.Get(p))
		}
	default:
		s.kind = commandStep
		s.args, err = shellwords.Split(s.text)
	}
	if err != nil {
		err = fmt.Errorf("-%s: %w", r.name, err)
	}
	return s, err
}

// label names the step in a message.
func (s *step) label() string {
	text := strings.Join(strings.Fields(s.text), " ")
	if runes := []rune(text); len(runes) > 80 {
		text = string(runes[:77]) + "..."
	}
	return fmt.Sprintf("%s `%s`", s.role, text)
}
