package tera

import (
	"iter"

	"github.com/muster-mr/muster/mapreduce"
)

// Sort orders rows by their keys, across all parts.
var Sort = mapreduce.Program{
	Usage: "INPUT OUTPUT",
	Jobs:  mapreduce.Jobs{sort},
	Drive: func(d *mapreduce.Driver, args []string) error {
		if len(args) != 2 {
			return mapreduce.ErrUsage
		}
		// Without a separator, key and value are the row again.
		properties := map[string]string{"mapreduce.output.textoutputformat.separator": ""}
		_, err := d.Run(mapreduce.Spec{Inputs: args[:1], Output: args[1], Properties: properties}, sort)
		return err
	},
}

var sort = &mapreduce.Job[[]byte, []byte]{
	Name: "terasort",
	Map: func(_ *mapreduce.Task, rows iter.Seq[[]byte], emit func(key, rest []byte)) error {
		for row := range rows {
			key := keyOf(row)
			emit(key, row[len(key):])
		}
		return nil
	},
	TotalOrder: true,
	Reduces:    mapreduce.FitCluster,
}

func keyOf(row []byte) []byte { return row[:min(len(row), keyBytes)] }
