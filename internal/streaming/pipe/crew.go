package pipe

import (
	"sync"
	"time"
)

// soloTime is the longest that one of a command's duties may keep the others waiting.
const soloTime = 10 * time.Millisecond

// crew carries out a command's duties: its streams, then the wait for its exit.
//
// Waking a thread for each costs a good part of what starting a small program does, and a job may start one for
// each of many thousand files. So the caller takes them in turn, until the command proves slow or busy.
type crew struct {
	// waiting holds the duties not yet begun. Once a helper runs, it is empty and no longer written.
	waiting []func()
	soloEnd time.Time
	helpers sync.WaitGroup
}

// work returns when all duties are done.
func (c *crew) work(duties ...func()) {
	c.waiting, c.soloEnd = duties, time.Now().Add(soloTime)
	for c.solo() {
		duty := c.waiting[0]
		c.waiting = c.waiting[1:]
		duty()
	}
	c.helpers.Wait()
}

// solo reports whether other duties wait for the present one.
func (c *crew) solo() bool { return len(c.waiting) > 0 }

// spread begins all duties that wait.
func (c *crew) spread() {
	if !c.solo() {
		return
	}
	duties := c.waiting
	c.waiting = nil
	for _, duty := range duties {
		c.helpers.Go(duty)
	}
}
