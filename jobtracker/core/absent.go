package core

// GiveUpOn ends a recovery's wait for the trackers that the owner knows will not come back.
func (c *Core) GiveUpOn(gone func(name string) bool) {
	for _, t := range c.trackerList {
		if t.awaited && gone(t.Name) {
			c.lose(t, "ended with the JobTracker")
		}
	}
}
