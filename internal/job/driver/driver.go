// Package driver is the side of running jobs that a Go job program links. The program says what to run, as single
// jobs or as a chain, and asks a [Command] to run each job.
//
// The Command is normally the runner inside the muster command that started the program, reached over two pipes.
// So the program needs no API client and no credential. In a test it is [RunInProcess] instead.
package driver

import (
	"context"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/proto/job"
)

// Setting is what the command tells a program when it starts.
type Setting struct {
	// Name is how the user started the program, for usage messages.
	Name string
	Args []string
	// Properties are the command line's. The command adds them to every request itself.
	Properties  conf.Properties
	ReduceSlots int
	// Detach means that Run returns as soon as a job is accepted.
	Detach bool
	// Keyed means that Run may find its job done by an earlier run with the same key.
	Keyed bool
}

// Command is the muster command, as a program sees it.
type Command interface {
	// Run runs a job to its end and returns its counters.
	Run(job.Request) ([]mr.Counter, error)
	// Scratch names a folder beside a path that does not exist yet, and that is removed when the program ends.
	Scratch(beside string) (string, error)
	// Stdin saves the command's stdin beside a path, unless it has done so before, and returns it as an input.
	Stdin(beside string) (string, error)
}

// Stream stands for stdin as an input, and for stdout as an output.
const Stream = "-"

// WithStdin returns inputs with a file in the place of each [Stream].
func WithStdin(command Command, inputs []string, beside string) ([]string, error) {
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		if path, _ := plan.CutFormat(input); path == Stream {
			saved, err := command.Stdin(beside)
			if err != nil {
				return nil, err
			}
			inputs[i] = saved + input[len(path):]
		}
	}
	return inputs, nil
}

// Program drives jobs.
type Program func(context.Context, Setting, Command) error

// Refusal is a program's error about its arguments. It means that nothing has been run.
type Refusal string

func (r Refusal) Error() string { return string(r) }
