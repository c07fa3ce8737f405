package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
)

const growthFactor = 10

var growthHeading = fmt.Sprintf("%-19s %9s %9s %7s %7s %9s  %s", "work", "muster", "ten times", "growth", "n log n", "user time", "memory: all processes (the largest)")

// grow times a row at two sizes and prints its line. The larger is run once.
func (b *bench) grow(ctx context.Context, r row) error {
	small, large := *b, *b
	large.scale, large.runs = growthFactor*b.scale, 1
	var seconds [2]float64
	for i, sized := range []*bench{&small, &large} {
		sized.usage = new(usage)
		stop, err := sized.prepare(ctx, r)
		if err != nil {
			return err
		}
		seconds[i], err = sized.timeMuster(ctx, r)
		stop()
		if err := errors.Join(err, os.RemoveAll(b.path(r.input))); err != nil {
			return err
		}
	}
	// n is the number of tasks or jobs, or else of records, which are taken to have a hundred bytes.
	n := float64(b.size(r.input)) / 100
	if r.count > 0 && r.input.bytes < mb {
		n = float64(b.count(r))
	}
	growth, allowed, verdict := seconds[1]/seconds[0], growthFactor*math.Log(growthFactor*n)/math.Log(n), ""
	if growth > allowed {
		verdict = "  MISSED"
	}
	fmt.Printf("%-19s %7.2f s %7.2f s %6.1fx %6.1fx %8.1fx  %s, then %s%s\n", r.name, seconds[0], seconds[1], growth, allowed,
		large.usage.userSeconds/small.usage.userSeconds, small.usage.memory(), large.usage.memory(), verdict)
	return nil
}
