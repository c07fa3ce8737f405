package main

// row is one piece of work. Its commands are for bash, which finds the input in $IN, a path to create in
// $OUT, the scripts in $SCRIPTS and $AWK, and the scaled count in $N.
type row struct {
	name  string
	input input
	// count is the number of tasks or jobs at full scale.
	count int
	// trackers is the size of the "muster dev" that the row runs on; 0 means an embedded cluster.
	trackers int
	// tls puts that cluster's shuffle and API behind TLS, as on several hosts.
	tls bool
	// store is "hdfs" or "s3" for a row that needs the input there too, below $STORE.
	store string
	// setUp runs once before the command is timed.
	setUp  string
	muster string
	// got prints Muster's result, and want prints the same from standard tools. Both are empty if there is no output.
	got, want string
	// peers are commands to time, by name. selfTimed times others itself, and prints a name and seconds for each.
	peers     map[string]string
	selfTimed string
	// target is how many times faster than the peer named by against, or else the fastest, Muster must be.
	target  float64
	against string
}

// input is a kind that scripts/input makes, and its size at full scale.
type input struct {
	kind  string
	bytes int64
}

const (
	mb = 1_000_000

	gnuSort     = `sort --parallel=2 -S 4G`
	parts       = `cat "$OUT"/part-*`
	sortedParts = parts + ` | ` + gnuSort
	countWords  = ` | tr -s '[:space:]' '\n' | sed '/^$/d' | ` + gnuSort + ` | uniq -c | awk '{ print $2 "\t" $1 }'`
	awkCount    = ` | awk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w "\t" n[w] }'`
	streaming   = `muster streaming -input "$IN" -output "$OUT" `
	// wantCounts splits each distinct line once, since sorting every word of gigabytes would take far longer than the rows do.
	wantCounts = ` | awk '{ seen[$0]++ } END { for (line in seen) for (i = split(line, words); i > 0; i--) n[words[i]] += seen[line];
		for (w in n) printf "%s\t%.0f\n", w, n[w] }' | ` + gnuSort
	sparkSQL = "spark-sql-warm"
)

// shared runs a workload of the peers script, if there is one.
func shared(workload string) string { return `[ -z "$PEERS" ] || "$PEERS" ` + workload }

func wordcount(name string, in input, trackers int, workload string, target float64, against string) row {
	return row{
		name: name, input: in, trackers: trackers, muster: `muster example wordcount "$IN" "$OUT"`,
		got: sortedParts, want: `cat "$IN"` + wantCounts, selfTimed: shared(workload + ` "$IN"`), target: target, against: against,
	}
}

func sorting(name string, in input, trackers int, target float64) row {
	return row{
		name: name, input: in, trackers: trackers, muster: `muster example sort "$IN" "$OUT"`, got: parts, want: gnuSort + ` "$IN"`,
		peers: map[string]string{"gnu-sort": gnuSort + ` -o "$OUT" "$IN"`}, target: target,
	}
}

func awkStreaming(name string, trackers int, target float64) row {
	return row{
		name: name, input: input{"text", 100 * mb}, trackers: trackers,
		muster: streaming + `-files "$AWK/map.awk,$AWK/reduce.awk" -mapper 'awk -f map.awk' -reducer 'awk -f reduce.awk' -numReduceTasks 2`,
		got:    sortedParts, want: `cat "$IN"` + wantCounts, target: target,
		peers: map[string]string{"pipeline": `awk -f "$AWK/map.awk" "$IN" | ` + gnuSort + ` | awk -f "$AWK/reduce.awk" >"$OUT"`},
	}
}

// with returns the row after a change.
func (r row) with(change func(*row)) row {
	change(&r)
	return r
}

func alsoSpark(r *row) { r.selfTimed, r.against = shared(`sort "$IN"`), "gnu-sort" }

var (
	text    = input{"text", 500 * mb}
	records = input{"records", 1000 * mb}
	tiny    = input{"text", 2000}
)

var headlineRows = []row{
	wordcount("wordcount", text, 1, "wordcount", 3, sparkSQL),
	sorting("sort", records, 1, 2).with(alsoSpark),
	groupBy("groupby", "csv"),
	awkStreaming("streaming", 1, 2),
	wordcount("tiny", tiny, 1, "tiny", 3, ""),
	{name: "tasks", count: 10_000, trackers: 1, muster: `muster example sleep -m "$N" -r 0 -mt 0`, selfTimed: shared(`tasks "$N"`), target: 3},
	{
		name: "spawn", count: 2000, input: input{"numbers", 2000}, trackers: 1, target: 1.0 / 3, against: "xargs",
		selfTimed: `bench/hyperqueue/spawn "$N"`,
		muster:    streaming + `-inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -mapper true -numReduceTasks 0`,
		got:       `ls "$OUT" | grep -c part-`, want: `echo "$N"`, peers: map[string]string{"xargs": `seq "$N" | xargs -P2 -n1 /bin/true`},
	},
	wordcount("wordcount-embedded", text, 0, "wordcount", 2, sparkSQL),
	sorting("sort-embedded", records, 0, 1.5).with(alsoSpark),
	awkStreaming("streaming-embedded", 0, 1.5),
	wordcount("tiny-embedded", tiny, 0, "tiny", 1, ""),
}
