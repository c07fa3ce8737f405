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
	tls    bool
	muster string
	// got prints Muster's result, and want prints the same from standard tools. Both are empty if there is no output.
	got, want string
	// shared is the workload of the peers script, and peers are commands by name.
	shared string
	peers  map[string]string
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
	countWords  = ` | tr -s '[:space:]' '\n' | sed '/^$/d' | ` + gnuSort + ` | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\2\t\1/'`
	wantCounts  = countWords + ` | ` + gnuSort
	awkCount    = ` | awk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w "\t" n[w] }'`
	streaming   = `muster streaming -input "$IN" -output "$OUT" `
	sparkSQL    = "spark-sql-warm"
)

func wordcount(name string, in input, trackers int, shared string, target float64, against string) row {
	return row{
		name: name, input: in, trackers: trackers, muster: `muster example wordcount "$IN" "$OUT"`,
		got: sortedParts, want: `cat "$IN"` + wantCounts, shared: shared, target: target, against: against,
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

func compressed(tool, codec string) row {
	return row{
		name: tool, input: input{tool, 300 * mb}, trackers: 1,
		muster: `muster example sort -D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.` + codec + ` "$IN" "$OUT"`,
		got:    parts + ` | ` + tool + ` -dc`, want: tool + ` -dc "$IN"/* | ` + gnuSort, target: 1,
		peers: map[string]string{"pipeline": tool + ` -dc "$IN"/* | ` + gnuSort + ` | ` + tool + ` >"$OUT"`},
	}
}

// with returns the row after a change.
func (r row) with(change func(*row)) row {
	change(&r)
	return r
}

func alsoSpark(r *row) { r.shared, r.against = "sort", "gnu-sort" }

var (
	text    = input{"text", 500 * mb}
	records = input{"records", 1000 * mb}
	tiny    = input{"text", 2000}
)

var headlineRows = []row{
	wordcount("wordcount", text, 1, "wordcount", 3, sparkSQL),
	sorting("sort", records, 1, 2).with(alsoSpark),
	awkStreaming("streaming", 1, 2),
	wordcount("tiny", tiny, 1, "tiny", 3, ""),
	{name: "tasks", count: 10_000, trackers: 1, muster: `muster example sleep -m "$N" -r 0 -mt 0`, shared: "tasks", target: 3},
	{
		name: "spawn", count: 2000, input: input{"numbers", 2000}, trackers: 1, target: 1.0 / 3,
		muster: streaming + `-inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -mapper true -numReduceTasks 0`,
		got:    `ls "$OUT" | grep -c part-`, want: `echo "$N"`, peers: map[string]string{"xargs": `seq "$N" | xargs -P2 -n1 /bin/true`},
	},
	wordcount("wordcount-embedded", text, 0, "wordcount", 2, sparkSQL),
	sorting("sort-embedded", records, 0, 1.5).with(alsoSpark),
	awkStreaming("streaming-embedded", 0, 1.5),
	wordcount("tiny-embedded", tiny, 0, "tiny", 1, ""),
}

// In the wide rows, Muster must be no slower than the best peer.
var wideRows = []row{
	sorting("urls", input{"urls", 500 * mb}, 1, 1),
	sorting("logs", input{"logs", 500 * mb}, 1, 1),
	sorting("sorted", input{"sorted", 1000 * mb}, 1, 1),
	sorting("reversed", input{"reversed", 1000 * mb}, 1, 1),
	sorting("large-records", input{"large", 1000 * mb}, 1, 1),
	sorting("three-trackers", records, 3, 1),
	sorting("three-trackers-tls", records, 3, 1).with(func(r *row) { r.tls = true }),
	sorting("wide-shuffle", records, 1, 1).with(func(r *row) {
		r.count, r.muster = 500, `muster example sort -D mapred.map.tasks=$((2 * N)) -D mapred.reduce.tasks="$N" "$IN" "$OUT"`
	}),
	wordcount("distinct", input{"records", 500 * mb}, 1, "wordcount", 1, "").with(func(r *row) {
		r.peers = map[string]string{"pipeline": gnuSort + ` "$IN" | uniq -c >"$OUT"`}
	}),
	wordcount("small-files", input{"small", 40 * mb}, 1, "", 1, "").with(func(r *row) {
		all := `find "$IN" -type f -exec cat {} +`
		r.want, r.peers = all+wantCounts, map[string]string{"awk": all + awkCount + ` >"$OUT"`, "pipeline": all + countWords + ` >"$OUT"`}
	}),
	compressed("gzip", "GzipCodec"),
	compressed("zstd", "ZStandardCodec"),
	{
		name: "hot-key", input: input{"hot", 2000 * mb}, trackers: 1, target: 1,
		muster: streaming + `-mapper cat -reducer 'wc -lc'`, got: parts + ` | xargs`, want: `wc -lc <"$IN" | xargs`,
		peers: map[string]string{"pipeline": `cat "$IN" | ` + gnuSort + ` -s -k1,1 | wc -lc >"$OUT"`},
	},
	{
		name: "secondary-sort", input: input{"readings", 200 * mb}, trackers: 1, target: 1,
		muster: streaming + `-mapper cat -reducer cat -D stream.num.map.output.key.fields=2 -D mapred.text.key.comparator.options='-k1,1 -k2,2nr' ` +
			`-D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator`,
		got: parts, want: gnuSort + ` -s -k1,1 -k2,2nr "$IN"`, peers: map[string]string{"gnu-sort": gnuSort + ` -s -k1,1 -k2,2nr -o "$OUT" "$IN"`},
	},
	{
		name: "aggregate", input: input{"text", 100 * mb}, trackers: 1, target: 1,
		muster: streaming + `-files "$SCRIPTS/aggregate.awk" -mapper 'awk -f aggregate.awk' -reducer aggregate`,
		got:    sortedParts, want: `cat "$IN"` + wantCounts,
		peers: map[string]string{"pipeline": `awk -f "$SCRIPTS/aggregate.awk" "$IN" | awk '{ n[$1] += $2 } END { for (w in n) print w "\t" n[w] }' >"$OUT"`},
	},
	{
		name: "python", input: input{"text", 100 * mb}, trackers: 1, target: 1,
		muster: streaming + `-files "$SCRIPTS/count.py" -mapper 'python3 count.py map' -reducer 'python3 count.py reduce' -numReduceTasks 2`,
		got:    sortedParts, want: `cat "$IN"` + wantCounts,
		peers: map[string]string{"pipeline": `python3 "$SCRIPTS/count.py" map <"$IN" | ` + gnuSort + ` | python3 "$SCRIPTS/count.py" reduce >"$OUT"`},
	},
	{
		name: "map-only", input: text, trackers: 1, target: 1,
		muster: streaming + `-mapper 'awk "NF > 5 { print \$2 \"\\t\" NF }"' -numReduceTasks 0`,
		got:    sortedParts, want: `awk 'NF > 5 { print $2 "\t" NF }' "$IN" | ` + gnuSort,
		peers: map[string]string{"awk": `awk 'NF > 5 { print $2 "\t" NF }' "$IN" >"$OUT"`},
	},
	{
		name: "many-jobs", input: tiny, count: 500, trackers: 1,
		muster: `seq "$N" | xargs -P "$N" -I{} muster example wordcount "$IN" "$OUT/{}"`,
		got:    `cat "$OUT"/*/part-*`, want: `for _ in $(seq "$N"); do cat "$IN"` + countWords + `; done`,
	},
}
