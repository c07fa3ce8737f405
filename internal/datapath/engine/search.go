package engine

import (
	"io"
	"math"
	"sort"

	"github.com/muster-mr/muster/internal/format"
)

// A mapper that crashes has lost its state and some of its output, and a command may have read far ahead of the record
// that it crashed on. So the records are found by trials, which run the mapper on a range of the split and drop what it
// emits. The map then runs once more, without those records.
//
// A record is bad if the mapper gets through all good records before it, and crashes once that one is added. Testing
// this costs a run over the split for each step of a bisection. But most mappers carry nothing from record to record, so
// the search first bisects without the records that have passed, which costs one run in all. It falls back to the slow
// way if the record that it finds does not behave as if that were so, as with a mapper that reads a header.

// crash is a failure of the job's own map.
type crash struct {
	cause string
	// met is how many records of the split had been met. isExact means that the map was working on the last of them.
	met     int64
	isExact bool
}

// search finds the records of a split that crash a mapper.
type search struct {
	// run is one trial, on the records that screen lets through. It returns a crash, an error or neither.
	run func(screen func(number int64) error) (*crash, error)
	// crashes holds the cause for each bad record, by its number.
	crashes map[int64]*crash
	// isStateful means that every trial must start at the first record.
	isStateful bool
	// err is what has kept a trial from running. All later trials seem to pass.
	err error
}

// extend adds to the crashes until it has found all, or more than most. The mapper has just crashed on the whole split.
// It reports whether it has found any.
func (s *search) extend(latest *crash, most int) (found bool) {
	for from := int64(0); latest != nil; latest = s.try(from, math.MaxInt64) {
		number, cause := s.first(from, latest)
		if cause == nil || s.err != nil {
			break
		}
		s.crashes[number], found = cause, true
		if len(s.crashes) > most {
			break
		}
		from = number + 1
		if s.isStateful {
			from = 0
		}
	}
	return found
}

// try runs the mapper on the records from from to before to, less the bad ones.
func (s *search) try(from, to int64) (result *crash) {
	if s.err != nil {
		return nil
	}
	result, s.err = s.run(func(number int64) error {
		switch {
		case number >= to:
			return io.EOF
		case number < from || s.crashes[number] != nil:
			return format.ErrPass
		}
		return nil
	})
	return result
}

// first returns the bad record behind a trial that began at from. The cause is nil if no record is to blame.
func (s *search) first(from int64, latest *crash) (number int64, cause *crash) {
	to := latest.met
	if !s.isStateful && from < to {
		// Bad records often follow each other, which saves the bisection.
		number = from
		if latest.isExact {
			number = to - 1
		}
		cause = s.crashesAlone(number)
		if cause == nil {
			number = s.halve(from, to)
			cause = s.crashesAlone(number)
		}
		if cause != nil {
			return number, cause
		}
	}
	s.isStateful = true
	if s.try(0, to) == nil {
		return 0, nil
	}
	number = int64(sort.Search(int(to), func(last int) bool { return s.try(0, int64(last)+1) != nil }))
	if s.crashes[number] != nil || s.try(0, number) != nil {
		return 0, nil
	}
	return number, s.try(0, number+1)
}

// halve narrows a range on which the mapper crashes down to one record.
func (s *search) halve(from, to int64) int64 {
	for to-from > 1 {
		if middle := from + (to-from)/2; s.try(from, middle) != nil {
			to = middle
		} else {
			from = middle
		}
	}
	return from
}

// crashesAlone returns the cause if a record crashes the mapper by itself and after the good record before it, while
// that one alone passes.
func (s *search) crashesAlone(number int64) *crash {
	before := number - 1
	for s.crashes[before] != nil {
		before--
	}
	cause := s.try(number, number+1)
	if cause == nil || s.try(before, number) != nil || s.try(before, number+1) == nil {
		return nil
	}
	return cause
}
