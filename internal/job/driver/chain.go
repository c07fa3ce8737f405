package driver

import (
	"context"
	"maps"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// Step is one job of a chain.
type Step struct {
	// Entry names the job within its program.
	Entry string
	// Adjust completes the step's request. It is called once the steps before have run, so it may look at their output.
	Adjust func(*job.Request) error
}

// RunChain runs one or more steps in order and returns the counters of the last. The first step reads the input of
// whole and the last writes its output. Every other output is a scratch folder, whose lines the next step reads.
func RunChain(ctx context.Context, setting Setting, command Command, whole job.Request, steps ...Step) (counters []mr.Counter, err error) {
	if err := checkChain(ctx, setting, whole, len(steps)); err != nil {
		return nil, err
	}
	inputs, err := WithStdin(command, whole.Inputs, whole.Output)
	if err != nil {
		return nil, err
	}
	var earlier string
	for i, step := range steps {
		request := whole
		request.Entry, request.Inputs = step.Entry, inputs
		request.Properties, request.Generated = whole.Properties.With(nil), maps.Clone(whole.Generated)
		if len(inputs) > 0 {
			request.SyntheticMaps = 0
		}
		if i > 0 {
			conf.InputFormat.Set(request.Properties, conf.TextInput)
			conf.RecordDelimiter.Set(request.Properties, "\n") // A CR that the job before wrote is data.
			setting.reset(request.Properties, conf.HeaderLines.Definition, conf.InputColumns.Definition, conf.SkipBad.Definition, conf.SkipLinesFrom.Definition)
			if err := noteGaps(ctx, request.Properties, earlier); err != nil {
				return nil, err
			}
		}
		if i < len(steps)-1 {
			setting.reset(request.Properties, conf.OutputSeparator.Definition)
			setting.reset(request.Properties, conf.OutputShape...)
			request.Output, err = command.Scratch(whole.Output)
			if err != nil {
				return nil, err
			}
			inputs, earlier = []string{storage.QuoteGlob(request.Output)}, request.Output
		}
		if err := step.Adjust(&request); err != nil {
			return nil, err
		}
		counters, err = command.Run(request)
		if err != nil {
			return nil, err
		}
	}
	return counters, nil
}

// noteGaps tells a step if the output of the one before says that it lacks input.
func noteGaps(ctx context.Context, p conf.Properties, earlier string) error {
	store := storage.ForUser(p)
	u, err := store.Resolve(earlier)
	if err != nil {
		return err
	}
	isIncomplete, err := storage.Exists(ctx, store, u.Join(commit.IncompleteName))
	if isIncomplete {
		conf.EarlierStep.Set(p, u.String())
	}
	return err
}

// checkChain refuses what would otherwise fail only after some of the steps have run.
func checkChain(ctx context.Context, setting Setting, whole job.Request, steps int) error {
	output := whole.Output
	switch {
	case steps > 1 && setting.Detach:
		return Refusal("--detach cannot run a chain of jobs, because each waits for the one before")
	case output == "" && slices.Contains(setting.Args, ""):
		return Refusal("the output is an empty argument: name a new folder")
	case steps > 1 && output == "":
		return Refusal("a chain of jobs needs an output")
	case steps == 1 || setting.Keyed || output == Stream:
		return nil
	}
	store := storage.ForUser(setting.Properties)
	u, err := store.Resolve(output)
	if err != nil {
		return Refusal(err.Error())
	}
	if err := commit.CheckFree(ctx, store, u, setting.Properties.With(whole.Properties)); err != nil {
		return Refusal(err.Error())
	}
	return nil
}

// reset gives properties their defaults in p. They describe the user's files, not the files between two jobs.
func (s Setting) reset(p conf.Properties, properties ...*conf.Definition) {
	for _, property := range properties {
		if property.IsSet(p) || property.IsSet(s.Properties) {
			p.Set(property.Name(), property.Default)
		}
	}
}
