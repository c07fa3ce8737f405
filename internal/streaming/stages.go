// Package streaming runs Hadoop Streaming jobs. It has two halves.
//
// On the client, [ParseOptions] and [Options.Request] turn a command line into a job. They refuse what would make
// every attempt fail, and [Options.Warnings] lists what would surprise the author. That half is in the files named
// options*.go.
//
// In a worker, [Runner] turns the job's commands and built-in classes into stages of the data path. Records become
// lines on a command's stdin, the lines on its stdout become records, and its stderr carries counters and status.
package streaming

import (
	"errors"
	"io"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/engine"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/streaming/aggregate"
	"github.com/muster-mr/muster/internal/streaming/pipe"
	"github.com/muster-mr/muster/internal/streaming/step"
)

// Runner returns the runner of streaming jobs' attempts.
func Runner() task.Runner { return engine.Runner(prepare) }

// attempt is a streaming map or reduce.
type attempt struct {
	*engine.Attempt
	props                     conf.Properties
	mapper, combiner, reducer step.Step
	id                        identity
	// env is made for the first command, so that an attempt without one pays for no work folder.
	env     []string
	workDir string
}

func prepare(base *engine.Attempt) (engine.Stages, error) {
	a := &attempt{Attempt: base, props: base.Job.Properties, id: identityOf(base.Job, base.Task.Attempt)}
	var errs [4]error
	a.mapper, errs[0] = step.Mapper.In(a.props)
	if a.Job.Reduces > 0 {
		a.combiner, errs[1] = step.Combiner.In(a.props)
		a.reducer, errs[2] = step.Reducer.In(a.props)
	}
	stages := engine.Stages{Map: a.runMap, ReadsAhead: a.mapper.Kind == step.Command, Order: record.NewOrder(a.props)}
	stages.Partition, errs[3] = a.partitioner()
	if conf.SampleStep.Get(a.props) > 0 {
		stages.Map = a.mapSample
	}
	if a.combiner.Kind == step.Command {
		stages.Combine = a.combine
	}
	switch a.reducer.Kind {
	case step.Command:
		stages.Reduce = a.reduceByCommand
	case step.Selection:
		stages.Reduce = a.reduceBySelection
	case step.Aggregate:
		stages = engine.Stages{
			Map:        func(in *format.Reader, out record.Sink) error { return a.runMap(in, aggregate.Sink(out)) },
			ReadsAhead: stages.ReadsAhead, Fold: aggregate.Fold, Reduce: a.reduceByAggregate,
			Partition: aggregate.Partition(stages.Partition), Order: aggregate.Order(stages.Order),
		}
	case step.Identity:
		if conf.StreamOutput[mr.Map].Get(a.props) == conf.KeyOnlyText {
			stages.Reduce = func(in engine.Sorted, out record.Sink) error { return record.Copy(keysOnly{out}, in) }
		}
	}
	return stages, errors.Join(errs[:]...)
}

type keysOnly struct{ record.Sink }

func (k keysOnly) Put(key, _ []byte) error { return k.Sink.Put(key, nil) }

func (a *attempt) combine(in record.Source, out record.Sink) error {
	return a.filter(&a.combiner, combinerProtocol(a.props), in, out)
}

func (a *attempt) reduceByCommand(in engine.Sorted, out record.Sink) error {
	return a.filter(&a.reducer, protocolOf(mr.Reduce, a.props), in, out)
}

// filter passes records through a command, which is not started if there are none.
func (a *attempt) filter(s *step.Step, p protocol, in record.Source, out record.Sink) error {
	key, value, ok := in.Next()
	if !ok {
		return in.Err()
	}
	env, err := a.environment()
	if err != nil {
		return err
	}
	return a.run(s, &p, env, out, func(f *feeder) error {
		for ; ok; key, value, ok = in.Next() {
			if err := f.Put(key, value); err != nil {
				return err
			}
		}
		return in.Err()
	})
}

func (a *attempt) reduceBySelection(in engine.Sorted, out record.Sink) error {
	separator := conf.SelectionSeparator.Get(a.props)
	var line []byte
	for {
		key, value, ok := in.Next()
		if !ok {
			return in.Err()
		}
		line = append(append(append(line[:0], key...), separator...), value...)
		key, value = a.reducer.Selector.Select(line)
		if key == nil {
			key, value = value, nil
		}
		if key == nil {
			continue
		}
		if err := out.Put(key, value); err != nil {
			return err
		}
	}
}

func (a *attempt) reduceByAggregate(in engine.Sorted, out record.Sink) error {
	extraKeys, err := aggregate.Reduce(in, out)
	a.Add(mr.ReduceInputGroups, -extraKeys)
	return err
}

func (a *attempt) environment() (_ []string, err error) {
	if a.env == nil {
		a.workDir, err = a.WorkDir()
		if err != nil {
			return nil, err
		}
		a.env = environment(a.Job, a.id, a.workDir, a.Log)
	}
	return a.env, nil
}

// run runs a step's command once, on the lines that write gives it.
func (a *attempt) run(s *step.Step, p *protocol, env []string, out record.Sink, write func(*feeder) error) error {
	prefix := []byte(conf.StreamReporterPrefix.Get(a.props))
	command := pipe.Command{
		Name: s.Label(), Stages: s.Stages, Env: env,
		AnyExit: !conf.StreamExitIsFailure.Get(a.props), Timeout: conf.TaskTimeout.Get(a.props),
		Feed:    func(stdin io.Writer) error { return p.feed(stdin, write) },
		Consume: func(stdout io.Reader) error { return p.parse(keepAliveReader{stdout, a}, out) },
		Stderr: func(stderr io.Reader) error {
			return (&reporter{to: a, log: a.Log, prefix: prefix}).readFrom(stderr)
		},
	}
	run := command.Run
	if s == &a.combiner {
		run = command.RunRelayed
	}
	unread, err := run(a.Context)
	switch {
	case err != nil:
		return err
	case s == &a.combiner && unread != pipe.Unread{}:
		return &mr.Failure{Cause: mr.CauseExit, Permanent: true, Message: s.Label() +
			" stopped before the end of its input, so records would be lost: a combiner must read every line"}
	case s == &a.mapper && unread.Input:
		a.Add(mr.MapsLeavingInput, 1)
	case unread.Input:
		a.Add(mr.ReducesLeavingInput, 1)
	}
	return nil
}

// keepAliveReader keeps an attempt from timing out while its command writes.
type keepAliveReader struct {
	io.Reader
	attempt *attempt
}

func (k keepAliveReader) Read(p []byte) (int, error) {
	n, err := k.Reader.Read(p)
	if n > 0 {
		k.attempt.Alive()
	}
	return n, err
}
