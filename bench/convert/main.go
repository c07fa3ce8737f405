// Convert copies the benchmarks' table of web events through typed rows, into whichever format its properties name.
package main

import (
	"iter"

	"github.com/muster-mr/muster/mapreduce"
)

type event struct {
	Time   int64  `muster:"time"`
	User   string `muster:"user"`
	URL    string `muster:"url"`
	Status int64  `muster:"status"`
	Bytes  int64  `muster:"bytes"`
	Agent  string `muster:"agent"`
}

var job = &mapreduce.Job[string, mapreduce.Nothing]{
	Name: "convert",
	Map: func(t *mapreduce.Task, _ iter.Seq[[]byte], _ func(string, mapreduce.Nothing)) error {
		write := mapreduce.Output[event](t)
		for e := range mapreduce.Rows[event](t) {
			write(e)
		}
		return nil
	},
	Reduces: mapreduce.MapOnly,
}

func main() { mapreduce.Program{Jobs: mapreduce.Jobs{job}}.Main() }
