package conf

// Settings is the content of a muster.toml. Each daemon reads its own tables.
type Settings struct {
	Log         Log              `toml:"log"`
	JobTracker  JobTracker       `toml:"jobtracker"`
	Failover    Failover         `toml:"failover"`
	Scheduler   Scheduler        `toml:"scheduler"`
	Slots       Slots            `toml:"slots"`
	Queues      map[string]Queue `toml:"queues"`
	TaskTracker TaskTracker      `toml:"tasktracker"`
	// Properties are defaults for the jobs that are submitted with these settings.
	Properties Properties `toml:"properties"`
}

// Log sets up a daemon's log.
type Log struct {
	Level string `toml:"level"`
	// Format is "text" or "json".
	Format string `toml:"format"`
}

// DefaultSettings returns what holds where the file says nothing.
func DefaultSettings() Settings {
	return Settings{
		Log:         Log{Level: "info", Format: "text"},
		JobTracker:  defaultJobTracker(),
		Failover:    defaultFailover(),
		Scheduler:   defaultScheduler(),
		Slots:       defaultSlots(),
		TaskTracker: defaultTaskTracker(),
	}
}
