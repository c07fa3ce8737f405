// Package groupby counts the rows of a table for each value of one column, and adds up another column. It shows typed
// rows in and out, columns that are named at run time, and a struct as a value.
package groupby

import (
	"iter"
	"strings"

	"github.com/muster-mr/muster/mapreduce"
	"github.com/muster-mr/muster/mapreduce/decimal"
)

const (
	keyProperty = "groupby.key"
	sumProperty = "groupby.sum"
)

// Program writes a row for each value of the column KEY: that value, its number of rows, and the sum of their column SUM.
var Program = mapreduce.Program{
	Usage: "INPUT OUTPUT KEY SUM",
	Jobs:  mapreduce.Jobs{job},
	Drive: func(d *mapreduce.Driver, args []string) error {
		if len(args) != 4 || args[2] == "" || args[3] == "" {
			return mapreduce.ErrUsage
		}
		_, err := d.Run(mapreduce.Spec{
			Inputs: args[:1], Output: args[1], Properties: map[string]string{keyProperty: args[2], sumProperty: args[3]},
		}, job)
		return err
	},
}

// input is a row of the table. Rows without a key form one group, and a row without an amount adds nothing.
type input struct {
	Key    []byte
	Amount decimal.Number `muster:",nullzero"`
}

type total struct {
	Rows int64
	Sum  decimal.Number
}

func add(a, b total) total { return total{a.Rows + b.Rows, a.Sum.Add(b.Sum)} }

type result struct {
	Key string
	total
}

var job = &mapreduce.Job[[]byte, total]{
	Name: "groupby",
	Map: func(t *mapreduce.Task, _ iter.Seq[[]byte], emit func([]byte, total)) error {
		for row := range mapreduce.Rows[input](t, t.Property(keyProperty), t.Property(sumProperty)) {
			emit(row.Key, total{1, row.Amount})
		}
		return nil
	},
	Combine: add,
	Reduce: func(t *mapreduce.Task, groups iter.Seq[*mapreduce.Group[[]byte, total]], _ func([]byte, total)) error {
		key, count := t.Property(keyProperty), "count"
		if strings.EqualFold(key, count) {
			count = "rows"
		}
		write := mapreduce.Output[result](t, key, count, "sum_"+t.Property(sumProperty))
		for g := range groups {
			var all total
			for part := range g.Values() {
				all = add(all, part)
			}
			write(result{string(g.Key), all})
		}
		return nil
	},
	Reduces: mapreduce.FitCluster,
}
