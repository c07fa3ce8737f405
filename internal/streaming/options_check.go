package streaming

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/streaming/pipe"
	"github.com/muster-mr/muster/internal/streaming/step"
)

// rolesOf returns the roles in which a job runs anything.
func rolesOf(p conf.Properties) []*step.Role {
	if conf.Reduces.Get(p) == 0 {
		return []*step.Role{step.Mapper}
	}
	return []*step.Role{step.Mapper, step.Combiner, step.Reducer}
}

// checkRequest finds mistakes that would make every attempt fail, whatever the trackers have installed.
func checkRequest(r job.Request) error {
	p, err := r.Properties.Resolved()
	if err != nil {
		return err
	}
	shipped := shippedFilesOf(r)
	kinds := map[*step.Role]step.Kind{}
	for _, role := range rolesOf(p) {
		s, err := role.In(p)
		if err != nil {
			return err
		}
		kinds[role] = s.Kind
		for _, args := range s.Stages {
			if err := shipped.checkCommand(args); err != nil {
				return fmt.Errorf("-%s: %w", role.Name, err)
			}
		}
	}
	if kinds[step.Combiner] == step.Aggregate && kinds[step.Reducer] != step.Aggregate {
		return errors.New("-combiner: ValueAggregatorCombiner works only with -reducer aggregate")
	}
	if kinds[step.Mapper] == step.Command && conf.Reduces.Get(p) > 0 {
		if err := checkKeyOptions(p); err != nil {
			return err
		}
	}
	return checkVariables(p)
}

// jobVariables returns the NAME=VALUE pairs that the job's author has set for any of its tasks.
func jobVariables(p conf.Properties) []string {
	pairs := slices.Concat(childEnv(p, mr.Map), childEnv(p, mr.Reduce))
	for property, value := range p {
		if name, ok := strings.CutPrefix(property, conf.StreamEnvPrefix); ok {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// checkVariables refuses a variable that is longer than the kernel allows.
func checkVariables(p conf.Properties) error {
	for _, pair := range jobVariables(p) {
		if name, _, _ := strings.Cut(pair, "="); len(pair) > maxVariable {
			return fmt.Errorf("the variable %s is longer than the 128 KB that a program can be given: ship it as a file", name)
		}
	}
	return nil
}

// checkKeyOptions refuses the usual mistakes in a secondary sort, which leave its options naming fields that no key
// has.
func checkKeyOptions(p conf.Properties) error {
	var specs []syntax.KeyField
	if conf.KeyComparator.Get(p) == conf.KeyFieldComparator {
		specs = conf.ComparatorOptions.Get(p)
	}
	partitionsByFields := conf.Partitioner.Get(p) == conf.KeyFieldPartitioner
	if partitionsByFields {
		specs = append(specs, conf.PartitionerOptions.Get(p)...)
	}
	if conf.StreamOutput[mr.Map].Get(p) == conf.KeyOnlyText || len(specs) == 0 && !partitionsByFields {
		return nil
	}
	fields, separator := conf.StreamKeyFields[mr.Map].Get(p), conf.StreamOutputSeparator[mr.Map].Get(p)
	switch sameSeparator := separator == conf.KeyFieldSeparator.Get(p); {
	case !sameSeparator && fields > 1 && !conf.KeyFieldSeparator.IsSet(p):
		return fmt.Errorf("the key's fields are joined by %q, but the key options look for tabs: set %s too",
			separator, conf.KeyFieldSeparator.Name())
	case sameSeparator:
		if i := slices.IndexFunc(specs, func(spec syntax.KeyField) bool { return spec.From.Field > fields }); i >= 0 {
			return fmt.Errorf("the key options name field %d, but the key ends after field %d: raise %s",
				specs[i].From.Field, fields, conf.StreamKeyFields[mr.Map].Name())
		}
	}
	return nil
}

func (s shippedFiles) checkCommand(args []string) error {
	program := args[0]
	if _, ok := s[filepath.Clean(program)]; ok {
		return nil
	}
	if _, err := exec.LookPath(program); err != nil || strings.Contains(program, "/") {
		if err := s.checkShipped(program); err != nil {
			return err
		}
		if len(args) == 1 && isClassName(program) {
			return fmt.Errorf("the class %s is not built in, and Muster runs no Java: give a command instead", program)
		}
		if plain, _ := url.QueryUnescape(program); plain != program && s.isCommandLine(plain) {
			return fmt.Errorf("%s is URL-encoded, as Hadoop stores a command, but Muster takes it as it is: write %s", program, syntax.QuoteWord(plain))
		}
		if name, _, assigns := strings.Cut(program, "="); assigns && variableName(name) == name {
			return fmt.Errorf("only a shell sets %s before a command: write -cmdenv %s", name, syntax.QuoteWord(program))
		}
	}
	return s.checkShipped(pipe.Script(args))
}

// isCommandLine reports whether text is a program that is shipped or installed here, followed by arguments.
func (s shippedFiles) isCommandLine(text string) bool {
	words := strings.Fields(text)
	if len(words) < 2 {
		return false
	}
	_, err := exec.LookPath(words[0])
	return err == nil || s.contains(words[0])
}

// checkShipped refuses a relative path that is a file here but would not be one in the task's folder.
func (s shippedFiles) checkShipped(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() || filepath.IsAbs(path) || s.contains(path) {
		return nil //nolint:nilerr // a tracker may have it
	}
	for name, source := range s {
		if shipped, err := os.Stat(source); err == nil && os.SameFile(info, shipped) {
			return fmt.Errorf("%s is called %s in the task's folder: use that name in the command", path, name)
		}
	}
	if strings.Contains(filepath.Clean(path), "/") {
		return fmt.Errorf("%s is not shipped to the tasks: add -files %[1]s and call it %s", path, filepath.Base(path))
	}
	return fmt.Errorf("%s is not shipped to the tasks: add -files %[1]s", path)
}

// isClassName reports whether text looks like com.example.MyMapper, and not like a file such as fit.v2.R.
func isClassName(text string) bool {
	parts := strings.Split(text, ".")
	last := parts[len(parts)-1]
	return len(parts) > 1 && !strings.Contains(text, "/") && len(last) > 2 && unicode.IsUpper(rune(last[0]))
}
