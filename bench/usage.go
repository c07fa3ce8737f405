package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// usage is what runs took besides time.
type usage struct {
	// total and largest are the most resident memory, in MB, that this program's descendants have had together, and any one of them.
	total, largest float64
	// userSeconds is the whole machine's processor time outside the kernel, in the last run.
	userSeconds float64
}

func (u *usage) memory() string { return fmt.Sprintf("%.0f (%.0f) MB", u.total, u.largest) }

// watch measures a run, unless u is nil, until stop is called.
func (u *usage) watch() (stop func() error) {
	if u == nil {
		return func() error { return nil }
	}
	before, beforeErr := userSeconds()
	stopped, outcome := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for ticks := time.Tick(200 * time.Millisecond); err == nil; {
			select {
			case <-stopped:
				outcome <- u.sample()
				return
			case <-ticks:
				err = u.sample()
			}
		}
		outcome <- err
	}()
	return func() error {
		close(stopped)
		after, err := userSeconds()
		u.userSeconds = after - before
		return errors.Join(beforeErr, err, <-outcome)
	}
}

func userSeconds() (seconds float64, _ error) {
	times, err := cpu.Times(false)
	for _, t := range times {
		seconds += t.User + t.Nice
	}
	return seconds, err
}

func (u *usage) sample() error {
	listing, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,rss=").Output()
	children, megabytes := map[int][]int{}, map[int]float64{}
	for line := range strings.Lines(string(listing)) {
		var pid, parent, kilobytes int
		if _, err := fmt.Sscan(line, &pid, &parent, &kilobytes); err == nil {
			children[parent], megabytes[pid] = append(children[parent], pid), float64(kilobytes)*1024/mb
		}
	}
	total := 0.0
	for tree := children[os.Getpid()]; len(tree) > 0; tree = append(tree[1:], children[tree[0]]...) {
		total, u.largest = total+megabytes[tree[0]], max(u.largest, megabytes[tree[0]])
	}
	u.total = max(u.total, total)
	return err
}
