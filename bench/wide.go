package main

func compressed(tool, codec string) row {
	return row{
		name: tool, input: input{tool, 300 * mb}, trackers: 1,
		muster: `muster example sort -D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.` + codec + ` "$IN" "$OUT"`,
		got:    parts + ` | ` + tool + ` -dc`, want: tool + ` -dc "$IN"/* | ` + gnuSort, target: 1,
		peers: map[string]string{"pipeline": tool + ` -dc "$IN"/* | ` + gnuSort + ` | ` + tool + ` >"$OUT"`},
	}
}

// sortingAgainstBoth has GNU sort and Spark for peers.
func sortingAgainstBoth(name string, in input) row {
	return sorting(name, in, 1, 1).with(func(r *row) { r.selfTimed = shared(`sort "$IN"`) })
}

// stored is a sort from a store into it. The pipeline's transfers are Muster's, which has no JVM or Python to start.
func stored(store string) row {
	return row{
		name: store, store: store, input: input{"records", 500 * mb}, trackers: 1, target: 1,
		muster: `muster example sort "$STORE$IN" "$STORE$OUT"`, want: gnuSort + ` "$IN"`,
		got:   `muster fs -cat "$STORE$OUT/part-*" && muster fs -rm -r -skipTrash "$STORE$OUT" >&2`,
		peers: map[string]string{"pipeline": `muster fs -cat "$STORE$IN" | ` + gnuSort + ` | muster fs -put -f - "$STORE$OUT.peer"`},
	}
}

// In the wide rows, Muster must be no slower than the best peer.
var wideRows = []row{
	sortingAgainstBoth("urls", input{"urls", 500 * mb}),
	sortingAgainstBoth("logs", input{"logs", 500 * mb}),
	sortingAgainstBoth("sorted", input{"sorted", 1000 * mb}),
	sortingAgainstBoth("reversed", input{"reversed", 1000 * mb}),
	sortingAgainstBoth("large-records", input{"large", 1000 * mb}).with(func(r *row) {
		r.peers["gnu-sort-synced"] = r.peers["gnu-sort"] + ` && sync "$OUT"`
	}),
	sorting("three-trackers", records, 3, 1),
	sorting("three-trackers-tls", records, 3, 1).with(func(r *row) { r.tls = true }),
	// Above full size only the bytes grow: ten times the maps and the reducers would be a hundred times the pairs.
	sorting("wide-shuffle", records, 1, 1).with(func(r *row) {
		r.count = 500
		r.muster = `N=$((N < 500 ? N : 500)); muster example sort -D mapred.map.tasks=$((2 * N)) -D mapred.reduce.tasks="$N" "$IN" "$OUT"`
	}),
	wordcount("distinct", input{"records", 500 * mb}, 1, "wordcount", 1, "").with(func(r *row) {
		r.want, r.peers = `cat "$IN"`+countWords, map[string]string{"pipeline": gnuSort + ` "$IN" | uniq -c >"$OUT"`}
	}),
	wordcount("small-files", input{"small", 40 * mb}, 1, "wordcount", 1, "").with(func(r *row) {
		all := `find "$IN" -type f -exec cat {} +`
		r.want, r.peers = all+wantCounts, map[string]string{"awk": all + awkCount + ` >"$OUT"`, "pipeline": all + countWords + ` >"$OUT"`}
	}),
	// HADOOP_CONF_DIR makes Spark's paths those of HDFS, but not GNU sort's.
	stored("hdfs").with(func(r *row) { r.selfTimed = shared(`sort "$IN" | grep ^spark`) }),
	stored("s3"),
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
		name: "many-jobs", input: tiny, count: 500, trackers: 1, target: 1, selfTimed: `bench/spark/many-jobs "$IN" "$N"`,
		muster: `seq "$N" | xargs -P 500 -I{} muster example wordcount "$IN" "$OUT/{}"`,
		got:    `cat "$OUT"/*/part-*`, want: `for _ in $(seq "$N"); do cat "$IN"` + countWords + `; done`,
	},
}
