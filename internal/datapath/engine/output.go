package engine

import (
	"fmt"
	"io"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// parts is what an attempt writes to the job's output.
type parts struct {
	// writer is nil until it is needed, and again once it is closed.
	writer *output.Writer
	// records counts what went through [Attempt.Output].
	records int64
}

// Output returns one of the job's outputs: the main one for "", or else the folder of that name inside it. Look it up
// once, outside the loop over records. The maps of a job with reduces may write only to named outputs.
// Of all the sinks of an attempt, only one may be in use at a time.
func (a *Attempt) Output(name string) output.Sink {
	if _, standalone := a.host.(discardHost); standalone {
		return fixedSink{}
	}
	return &namedSink{a, a.sink(name)}
}

// isLastStage reports whether what the attempt emits is the job's output.
func (a *Attempt) isLastStage() bool {
	return a.Job.Reduces == 0 || a.Task.Attempt.Task.Kind == mr.Reduce
}

func (a *Attempt) sink(name string) output.Sink {
	refuse := func(message string) output.Sink {
		return fixedSink{&mr.Failure{Cause: mr.CauseOutput, Permanent: true, Message: message}}
	}
	switch {
	case a.Job.Output == "":
		return refuse("a task wrote a record, but the job has no output folder")
	case name == "" && !a.isLastStage():
		return refuse("a map wrote to the main output, which only the reduces of its job may do: write to a named output")
	}
	if a.parts.writer == nil {
		part := "part-%05d"
		if !a.isLastStage() {
			part = "part-m-%05d"
		}
		a.parts.writer = output.NewWriter(output.Task{
			Properties: a.Job.Properties, Part: fmt.Sprintf(part, a.Task.Attempt.Task.Index),
			ScratchDir: a.Task.ScratchDir, Memory: a.sortBytes() / 4, Tick: a.Tick,
			Create: func(name string) (io.WriteCloser, error) { return a.output.Create(a.Context, name) },
		})
	}
	return a.parts.writer.Output(name)
}

// writePart lets produce write the attempt's part of the main output.
func (a *Attempt) writePart(produce func(record.Sink) error) error { return produce(a.sink("")) }

// finishOutput completes all that the attempt has written, and returns its manifest.
func (a *Attempt) finishOutput() ([]byte, error) {
	if w := a.parts.writer; w != nil {
		a.parts.writer = nil
		if err := w.Close(a.Context); err != nil {
			return nil, err
		}
		a.output.Describe(w.Report())
		a.Add(mr.BytesWritten, w.Bytes())
		if w.Formulas() > 0 {
			a.Add(mr.FormulaCells, w.Formulas())
		}
	}
	switch {
	case a.Job.Reduces == 0:
		a.Add(mr.MapOutputRecords, a.parts.records)
	case a.isLastStage():
		a.Add(mr.ReduceOutputRecords, a.parts.records)
	}
	manifest, err := a.output.Finish(a.Context)
	a.Add(mr.BytesWritten, a.output.SideBytes())
	return manifest, err
}

// commit publishes the job's output.
func (a *Attempt) commit() error {
	defer a.close()
	alive := func() { _ = a.Tick() } // The commit learns of a kill from its context.
	return commit.Commit(a.Context, &a.Job.Spec, commit.Outcome{Winners: a.Task.Winners, Gaps: a.Task.Gaps, Alive: alive})
}

// discardOutput frees what an attempt that did not finish has written.
func (a *Attempt) discardOutput() {
	if a.parts.writer != nil {
		a.parts.writer.Discard()
	}
	a.output.Discard()
}

// fixedSink drops what it is given, and answers with err.
type fixedSink struct{ err error }

func (s fixedSink) Put(_, _ []byte) error { return s.err }

func (s fixedSink) PutRow([]row.Column, []row.Value) error { return s.err }

func (s fixedSink) Expect([]row.Column) {}

// namedSink counts records and keeps the attempt alive.
type namedSink struct {
	attempt *Attempt
	to      output.Sink
}

func (s *namedSink) Put(key, value []byte) error { return s.count(s.to.Put(key, value)) }

func (s *namedSink) PutRow(columns []row.Column, values []row.Value) error {
	return s.count(s.to.PutRow(columns, values))
}

func (s *namedSink) Expect(columns []row.Column) { s.to.Expect(columns) }

func (s *namedSink) count(err error) error {
	if err != nil {
		return err
	}
	s.attempt.parts.records++
	return s.attempt.Tick()
}

// countingSink is the sink that a stage is given. It counts records and keeps the attempt alive. It also remembers
// the first error, so that the attempt fails with the true cause even if the stage hides it.
type countingSink struct {
	attempt        *Attempt
	to             record.Sink
	records, bytes int64
	err            error
}

func (s *countingSink) Put(key, value []byte) error {
	if s.err != nil {
		return s.err
	}
	s.records++
	s.bytes += int64(len(key) + len(value))
	err := s.attempt.Tick()
	if err == nil {
		err = s.to.Put(key, value)
	}
	if err != nil {
		s.err = err
	}
	return err
}
