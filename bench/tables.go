package main

import (
	"fmt"
	"slices"
)

// tables runs scripts/tables.py, which has DuckDB and Polars.
const tables = `"$SCRIPTS/tables" `

// events returns a table of web events in a format. Its size is that of the same rows as CSV.
func events(format string) input { return input{format, 500 * mb} }

func groupBy(name, format string) row {
	return row{
		name: name, input: events(format), trackers: 1, target: 1,
		muster: `muster example groupby "$IN" "$OUT" user bytes`, got: sortedParts, want: tables + `totals "$IN" | ` + gnuSort,
		selfTimed: tables + `time "$IN" groupby`,
	}
}

// converting returns the rows that copy a table into another format, through a command and through Go.
func converting(from, to string) []row {
	streamed := row{
		name: fmt.Sprintf("%s-%s", from, to), input: events(from), trackers: 1, target: 1,
		muster: streaming + fmt.Sprintf(`-inputformat %s -outputformat %s -mapper cat -numReduceTasks 0`, from, to),
		got:    tables + `digest "$OUT"/part-*`, want: tables + `digest "$IN"`, selfTimed: tables + `time "$IN" ` + to,
	}
	return []row{streamed, streamed.with(func(r *row) {
		r.name += "-go"
		r.setUp = `go build -o "$IN.convert" ./bench/convert`
		r.muster = `muster run "$IN.convert" -D mapreduce.job.outputformat.class=` + to + ` "$IN" "$OUT"`
	})}
}

// Each format is read once and written once.
var tableRows = slices.Concat(
	converting("csv", "parquet"),
	[]row{groupBy("groupby-parquet", "parquet")}, converting("parquet", "jsonl"),
	[]row{groupBy("groupby-jsonl", "jsonl")}, converting("jsonl", "csv"),
)
