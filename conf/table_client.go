package conf

import "math"

// Properties that the submitting command reads or sets.
var (
	MaxMaps = define("mapreduce.job.max.map", integer(-1, math.MaxInt), "-1",
		"A job with more maps than this is refused. -1 means no limit.")
	redactedProperties = define("mapreduce.job.redacted-properties", list, "",
		"Names more properties and -cmdenv variables as secret. Their values are masked wherever they are shown or stored.")
	FittedReduces = define("muster.job.reduces.fitted", boolean, "false",
		"A Go driver sets this when it has chosen the number of reduces to suit the cluster and the input. --key then ignores that number when it compares two jobs.")
	ChainLink = define("muster.job.chain.link", boolean, "false",
		"A Go driver sets this for each job of a chain but the last. Typed rows are then written as JSON lines, for the next job to read.")
	Fingerprint = define("muster.job.fingerprint", text, "",
		"--key sets this to digests of the job's command, files and properties, in order to recognise the same job later.")
)
