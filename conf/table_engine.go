package conf

// Properties of the sort, the shuffle and the merge.
var (
	SortMB = define("mapreduce.task.io.sort.mb io.sort.mb", integer(1, 2047), "100",
		"Memory in which a map sorts its output and a reduce merges its input. Unless set, at most a sixth of a task's memory limit.")
	SortFactor = define("mapreduce.task.io.sort.factor io.sort.factor", integer(2, 100_000), "1000",
		"The most sorted runs that a reduce merges at once, if their buffers fit the sort memory.")
	CompressMapOutput = define("mapreduce.map.output.compress mapred.compress.map.output", boolean, "false",
		"Compress map output on disk and in the shuffle.")
	ParallelCopies = define("mapreduce.reduce.shuffle.parallelcopies mapred.reduce.parallel.copies", integer(1, 1000), "5",
		"The most trackers that a reduce fetches from at once.")
	CounterLimit = define("mapreduce.job.counters.max mapreduce.job.counters.limit", integer(1, 100_000), "1000",
		"The most counters that a task's own code may use.")
)
