// Bench times whole muster commands beside their peers, checks every output against standard tools and
// prints the ratios. It needs bash and GNU coreutils, and runs from the root of the repository:
//
//	make bench                         every row
//	make bench BENCH='sort streaming'  rows by name, or the groups headline, tables, wide and yarn
//	make bench BENCH='-growth sort'    Muster's time and memory at the full size and at ten times that
//	make bench BENCH='-scale 0.01'     a quick trial, whose ratios mean little
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

func main() {
	b := &bench{}
	flag.StringVar(&b.binary, "muster", "bin/muster", "the binary to time")
	flag.StringVar(&b.peers, "peers", "", "a script that makes the standard inputs and times Spark")
	flag.Float64Var(&b.scale, "scale", 1, "the size of the inputs, where 1 is the full size")
	flag.IntVar(&b.runs, "runs", 3, "runs of each command, of which the median counts")
	flag.BoolVar(&b.growth, "growth", false, "compare Muster with itself at ten times the size, and not with peers")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.all(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// choose returns the rows that names stand for, and the names with the default filled in.
func choose(names []string) (rows []row, chosen []string, _ error) {
	groups, known := map[string][]row{"headline": headlineRows, "tables": tableRows, "wide": wideRows, "yarn": nil}, []string{"headline", "tables", "wide", "yarn"}
	if len(names) == 0 {
		names = slices.Clone(known)
	}
	for _, r := range slices.Concat(headlineRows, tableRows, wideRows) {
		groups[r.name], known = []row{r}, append(known, r.name)
	}
	for _, name := range names {
		group, ok := groups[name]
		if !ok {
			return nil, nil, fmt.Errorf("there is no row %q; choose from %s", name, strings.Join(known, " "))
		}
		rows = append(rows, group...)
	}
	return rows, names, nil
}

func (b *bench) all(ctx context.Context, names []string) error {
	rows, names, err := choose(names)
	if err != nil {
		return err
	}
	if err := b.open(); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	measure, heading := b.compare, fmt.Sprintf("%-19s %9s %7s %7s  %s", "work", "muster", "ratio", "target", "peers")
	if b.growth {
		measure, heading = b.grow, growthHeading
	}
	fmt.Println(heading)
	var failures []error
	for i, r := range rows {
		if err := measure(ctx, r); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !slices.ContainsFunc(rows[i+1:], func(later row) bool { return later.input == r.input }) {
			failures = append(failures, os.RemoveAll(b.path(r.input)))
		}
	}
	if slices.Contains(names, "yarn") {
		failures = append(failures, b.compareSchedulers(ctx))
	}
	return errors.Join(failures...)
}

// compare times a row and prints its line. A missed target is printed; only a failure or wrong output is an error.
func (b *bench) compare(ctx context.Context, r row) error {
	stop, err := b.prepare(ctx, r)
	if err != nil {
		return err
	}
	defer stop()
	peers, err := b.timePeers(ctx, r)
	if err != nil {
		return err
	}
	seconds, err := b.timeMuster(ctx, r)
	if err != nil {
		return err
	}
	ratio, target, listed := "", "", []string{}
	for _, name := range slices.SortedFunc(maps.Keys(peers), func(a, b string) int { return cmp.Compare(peers[a], peers[b]) }) {
		if ratio == "" && (r.against == "" || r.against == name) {
			ratio, target = fmt.Sprintf("%.2fx", peers[name]/seconds), fmt.Sprintf("%.2fx", r.target)
			if peers[name]/seconds < r.target {
				listed = slices.Insert(listed, 0, "MISSED")
			}
		}
		listed = append(listed, fmt.Sprintf("%s %.3f s", name, peers[name]))
	}
	fmt.Printf("%-19s %7.3f s %7s %7s  %s\n", r.name, seconds, ratio, target, strings.Join(listed, ", "))
	return nil
}
