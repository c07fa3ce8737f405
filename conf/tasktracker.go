package conf

// TaskTracker is the [tasktracker] table.
type TaskTracker struct {
	// Name is unique in the cluster and Host is what locality goes by. Both default to the host name.
	Name string `toml:"name"`
	Host string `toml:"host"`
	// MapSlots and ReduceSlots default to what the host's cores and memory allow.
	MapSlots    *int `toml:"map_slots"`
	ReduceSlots *int `toml:"reduce_slots"`
}

func defaultTaskTracker() TaskTracker { return TaskTracker{} }
