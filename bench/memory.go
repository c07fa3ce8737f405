package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// peak is the most resident memory, in MB, that this program's descendants have had together, and any one of them.
type peak struct{ total, largest float64 }

func (p *peak) String() string { return fmt.Sprintf("%.0f (%.0f) MB", p.total, p.largest) }

// watch raises p, unless it is nil, until stop is called.
func (p *peak) watch() (stop func() error) {
	if p == nil {
		return func() error { return nil }
	}
	stopped, outcome := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for ticks := time.Tick(200 * time.Millisecond); err == nil; {
			select {
			case <-stopped:
				outcome <- p.sample()
				return
			case <-ticks:
				err = p.sample()
			}
		}
		outcome <- err
	}()
	return func() error {
		close(stopped)
		return <-outcome
	}
}

func (p *peak) sample() error {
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
		total, p.largest = total+megabytes[tree[0]], max(p.largest, megabytes[tree[0]])
	}
	p.total = max(p.total, total)
	return err
}
