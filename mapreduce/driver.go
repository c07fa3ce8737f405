package mapreduce

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/job/sample"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// Driver runs a program's jobs, one at a time, through the muster command that started it.
type Driver struct {
	ctx     context.Context
	program Program
	setting driver.Setting
	command driver.Command
}

// Spec says what a job reads, writes and is given. The command line's properties and files are added to it.
type Spec struct {
	// Inputs are files, folders, globs or comma lists.
	Inputs []string
	// Maps is the number of maps of a job without Inputs.
	Maps int
	// Output is the folder to create. Only a job that writes nothing may go without.
	Output string
	// Properties win over those of the command line.
	Properties map[string]string
	// Files and Archives appear in each task's folder, under their own name or that after a #.
	Files, Archives []string
	// Data holds more files to ship, by name.
	Data map[string][]byte
}

// Counters are the figures of a finished job.
type Counters []mr.Counter

// Get returns a counter, or 0.
func (c Counters) Get(group, name string) int64 {
	for _, counter := range c {
		if counter.Group == group && counter.Name == name {
			return counter.Value
		}
	}
	return 0
}

// Property returns a property of the command line, its default, or "".
func (d *Driver) Property(name string) string {
	expanded, _ := d.setting.Properties.Expanded() // Run reports a loop of references.
	return property(expanded, name)
}

// List returns the files that inputs stand for, named as by [Task.InputFile]. It reads archives to name their members.
func (d *Driver) List(inputs ...string) ([]string, error) {
	inputs, err := driver.WithStdin(d.command, inputs, driver.Stream)
	if err != nil {
		return nil, err
	}
	files, err := d.list(inputs, d.setting.Properties)
	if err != nil {
		return nil, driver.Refusal(err.Error())
	}
	return plan.Names(d.ctx, storage.ForUser(d.setting.Properties), files, d.setting.Properties), nil
}

func (d *Driver) list(inputs []string, p conf.Properties) ([]format.File, error) {
	return plan.List(d.ctx, storage.ForUser(p), inputs, p)
}

// Scratch returns a path, on the storage of beside, for output that only later jobs of this program read.
// It is removed when the program ends.
func (d *Driver) Scratch(beside string) (string, error) { return d.command.Scratch(beside) }

// Run runs a job, shows its progress and returns its counters. Given several jobs it chains them:
// the first reads the inputs, each other reads the lines or rows of the one before, and the last writes the
// output and gives the counters.
func (d *Driver) Run(spec Spec, jobs ...AnyJob) (Counters, error) {
	if len(jobs) == 0 {
		return nil, errors.New("the program called Driver.Run without a job: name at least one after the Spec")
	}
	var steps []driver.Step
	for i, j := range jobs {
		name := j.outline().name
		if !slices.Contains(d.program.Jobs, j) {
			return nil, fmt.Errorf("the job %q is not in Program.Jobs, where its tasks look for it", name)
		}
		steps = append(steps, driver.Step{Entry: name, Adjust: func(request *job.Request) error {
			if i < len(jobs)-1 {
				conf.ChainLink.Set(request.Properties, true)
			}
			return d.adjust(j, request)
		}})
	}
	properties, err := conf.FromMap(spec.Properties)
	if err != nil {
		return nil, Refusef("Spec.Properties: %v", err)
	}
	return driver.RunChain(d.ctx, d.setting, d.command, job.Request{
		Inputs: spec.Inputs, SyntheticMaps: spec.Maps, Output: spec.Output, Properties: properties,
		Files: spec.Files, Archives: spec.Archives, Generated: spec.Data,
	}, steps...)
}

// bytesPerReduce is how much input makes one more reduce worthwhile.
const bytesPerReduce = 4 << 20

// adjust sets a request's name, its number of reduces and its key ranges.
func (d *Driver) adjust(j AnyJob, request *job.Request) error {
	o := j.outline()
	// A fixed number comes first, because a job without reduces does not use the properties of a sort.
	if o.reduces == MapOnly || o.reduces > 0 {
		conf.Reduces.Set(request.Properties, max(o.reduces, 0))
	}
	p, err := d.setting.Properties.With(request.Properties).Resolved()
	if err != nil {
		return driver.Refusal(err.Error())
	}
	if !conf.JobName.IsSet(p) {
		conf.JobName.Set(request.Properties, o.name)
	}
	totalOrder := o.totalOrder || asksForTotalOrder(p)
	if totalOrder && o.hasPartition {
		return Refusef("the job %q has a Partition of its own, so it cannot take --total-order", o.name)
	}
	fit := o.reduces == FitCluster && !conf.Reduces.IsSet(p)
	var files []format.File
	if len(request.Inputs) > 0 && (fit || totalOrder) {
		// Bad input is for the runner to report. A retry with a key may find that it needs no input.
		files, _ = d.list(request.Inputs, p)
	}
	reduces := conf.Reduces.Get(p)
	switch {
	case fit && len(request.Inputs) == 0:
		reduces = max(min(d.setting.ReduceSlots, request.SyntheticMaps), 1)
	case fit:
		reduces = int(max(min(int64(d.setting.ReduceSlots), totalSize(files)/bytesPerReduce), 1))
	}
	if fit {
		conf.FittedReduces.Set(request.Properties, true)
	}
	conf.Reduces.Set(p, reduces)
	conf.Reduces.Set(request.Properties, reduces)
	if totalOrder && reduces > 1 {
		if request.Generated == nil {
			request.Generated = map[string][]byte{}
		}
		request.Generated[sample.RangesFile], err = chooseRanges(d.ctx, j, files, p, request.Generated)
	}
	return err
}

// asksForTotalOrder reports whether the user has asked for what [Job.TotalOrder] does. That concerns only the last job of a chain.
func asksForTotalOrder(p conf.Properties) bool {
	return conf.Partitioner.Get(p) == conf.TotalOrderPartitioner && !conf.ChainLink.Get(p)
}

func warnf(format string, args ...any) { fmt.Fprintf(os.Stderr, "warning: "+format+"\n", args...) }
