package conf

import "math"

// Properties that submission reads.
var (
	ShipLimitMB = define("muster.job.ship.max.mb", integer(1, math.MaxInt32), "2048",
		"The most that a job's shipped files, archives and program may hold together.")
)
