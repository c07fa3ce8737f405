package conf

import "math"

// Properties of the files that a job ships, and of their setup on each tracker.
var (
	ShipLimitMB = define("muster.job.ship.max.mb", integer(1, math.MaxInt32), "2048",
		"The most that a job's shipped files, archives and program may hold together.")
	SetupCommand = define("muster.job.setup", text, "",
		"A shell command that runs once on each tracker, beside the shipped files. What it creates appears in each task's folder, with its bin folders on PATH.")
	SetupFiles = define("muster.job.setup.files", list, "",
		"The shipped files that the setup command needs; by default all. It runs again only when one of them changes.")
	SetupTimeout = define("muster.job.setup.timeout", duration, "30m",
		"How long the setup command may take; 0 means no limit.")
)
