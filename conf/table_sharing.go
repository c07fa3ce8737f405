package conf

// Properties that the Fair and Capacity schedulers read.
var (
	Pool = define("mapred.fairscheduler.pool", text, "",
		"The queue that the job asks of the Fair scheduler; it wins over mapreduce.job.queuename.")
	StrictLocality = define("muster.job.locality", choice("node", "rack", "any"), "any",
		"Under Fair and Capacity, how far from its input a map may run, however long it has to wait.")
)
