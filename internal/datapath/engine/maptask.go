package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format"
)

// mapTask is one attempt of a map as its tracker sees it. Usually that is one run of the mapper. If the job may skip
// bad records, it is as many as it takes to find those that crash the mapper, and each starts afresh.
type mapTask struct {
	start      func() *Attempt
	prepare    func(*Attempt) (Stages, error)
	properties conf.Properties
}

func (m *mapTask) run() (mr.Result, error) {
	limit := conf.SkipBad.Get(m.properties)
	s := search{crashes: map[int64]*crash{}, run: func(screen func(int64) error) (*crash, error) {
		return m.trial(format.ReadOptions{Screen: screen})
	}}
	for {
		a := m.start()
		result, err := m.runWithout(a, s.crashes, limit)
		if a.crash == nil || a.Context.Err() != nil || limit == 0 && !conf.FindBad.Get(m.properties) {
			return result, err
		}
		fmt.Fprintln(a.Log, "muster: the mapper has failed, and runs again on parts of its input to find the bad record")
		if len(s.crashes) == 0 && !format.HasWholeFiles(a.Task.Split, m.properties) && m.isBroken(&s) {
			fmt.Fprintln(a.Log, "muster: it fails in the same way without any input, so no record is to blame")
			return result, err
		}
		if !s.extend(a.crash, limit) {
			fmt.Fprintln(a.Log, "muster: no record makes it fail again")
			return result, cmp.Or(s.err, err)
		}
		if err := a.RenewFolder(); err != nil {
			return mr.Result{}, err
		}
	}
}

// isBroken reports whether the mapper fails on its first record just as it does on none, as one does that lacks a module.
// The search would blame every record for that, one by one. This says nothing about a mapper of whole files, for which
// an empty file is just another bad one.
func (m *mapTask) isBroken(s *search) bool {
	onFirst := s.try(0, 1)
	if onFirst == nil {
		return false
	}
	onNone, _ := m.trial(format.ReadOptions{Screen: func(int64) error { return io.EOF }, KeepEmpty: true}) // The search meets an error again.
	return onNone != nil && onNone.cause == onFirst.cause
}

// runWithout runs the map in earnest. It takes the records in crashes for bad.
func (m *mapTask) runWithout(a *Attempt, crashes map[int64]*crash, limit int) (mr.Result, error) {
	rejected := rejects{attempt: a, limit: limit}
	if limit > 0 {
		a.read.SetAside = rejected.add
	}
	if len(crashes) > 0 {
		a.read.Screen = func(number int64) error {
			if crash := crashes[number]; crash != nil {
				return errors.New(crash.cause)
			}
			return nil
		}
	}
	return a.run(m.prepare, func(stages *Stages) (mr.Result, error) {
		result, err := a.runMap(stages)
		if err == nil {
			err = cmp.Or(rejected.flush(), a.inheritGaps())
		}
		return result, err
	})
}

// trial runs the mapper on some records, and keeps nothing of it: no records, counters, files or log.
func (m *mapTask) trial(read format.ReadOptions) (*crash, error) {
	a, log := m.start(), new(logTail)
	defer a.close()
	a.Log, a.isTrial = log, true
	a.read = read
	a.read.IgnoreBad = true
	if err := a.RenewFolder(); err != nil {
		return nil, err
	}
	stages, err := m.prepare(a)
	if err == nil {
		err = a.mapInto(&stages, fixedSink{})
	}
	if a.crash == nil || a.Context.Err() != nil {
		return nil, err
	}
	if line := log.lastLine(); line != "" && stages.ReadsAhead {
		a.crash.cause += ": " + line
	}
	return a.crash, nil
}

// isCrash reports whether the job's own code has failed, and not its input, its output or its host.
func isCrash(err error) bool {
	failure, ok := errors.AsType[*mr.Failure](err)
	if !ok {
		return err != nil
	}
	return !failure.Permanent && (failure.Cause == mr.CauseExit || failure.Cause == mr.CauseError)
}

// nameRecord adds to a crash the record that the map was working on, if any.
func nameRecord(err error, in *format.Reader) error {
	current, ok := in.Current()
	if !ok {
		return err
	}
	current.Cause = err.Error()
	failure := mr.Failure{Cause: mr.CauseError}
	if own, ok := errors.AsType[*mr.Failure](err); ok {
		failure = *own
	}
	failure.Message = current.String()
	return namedCrash{&failure, err}
}

// namedCrash is a failure that still matches the error which the job's code returned.
type namedCrash struct {
	*mr.Failure
	original error
}

func (c namedCrash) Unwrap() []error { return []error{c.Failure, c.original} }

// logTail keeps the end of a trial's log.
type logTail struct{ text []byte }

func (l *logTail) Write(p []byte) (int, error) {
	const kept = 1 << 10
	l.text = append(l.text, p[max(len(p)-kept, 0):]...)
	l.text = l.text[max(len(l.text)-kept, 0):]
	return len(p), nil
}

// lastLine returns the line in which most interpreters name their exception.
func (l *logTail) lastLine() string {
	text := bytes.TrimSpace(l.text)
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}
