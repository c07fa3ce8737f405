package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	// Five times the input may take this much more memory, and no process more than slotLimitMB.
	growthLimit = 1.2
	slotLimitMB = 512
)

// peak is the most resident memory, in MB, of a command's processes together and of any one.
type peak struct{ total, largest float64 }

// compareMemory sorts two sizes on an embedded cluster and prints their peaks.
func (b *bench) compareMemory(ctx context.Context) error {
	var peaks [2]peak
	for i, times := range []int64{1, 5} {
		r := sorting("memory", input{records.kind, times * records.bytes}, 0, 0)
		if err := b.makeInput(ctx, r); err != nil {
			return err
		}
		want, err := b.checksum(ctx, r, r.want, b.run)
		if err != nil {
			return err
		}
		if peaks[i], err = watch(b.command(ctx, r, "exec "+r.muster)); err != nil {
			return err
		}
		if err := errors.Join(b.check(ctx, r, want), os.RemoveAll(filepath.Join(b.dir, "out")), os.Remove(b.path(r.input))); err != nil {
			return err
		}
		fmt.Printf("memory, sort of %d MB: %.0f MB in all, %.0f MB in the largest process\n", b.size(r.input)/mb, peaks[i].total, peaks[i].largest)
	}
	growth, verdict := peaks[1].total/peaks[0].total, ""
	if growth > growthLimit || peaks[1].largest > slotLimitMB {
		verdict = "  MISSED"
	}
	fmt.Printf("memory grows %.2fx; the target is at most %.2fx, and %d MB a slot%s\n", growth, growthLimit, slotLimitMB, verdict)
	return nil
}

// watch runs a command and samples the memory of it and its descendants.
func watch(cmd *exec.Cmd) (most peak, _ error) {
	if err := cmd.Start(); err != nil {
		return most, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case err := <-ended:
			return most, err
		case <-ticks:
			now, err := resident(cmd.Process.Pid)
			if err != nil {
				return most, errors.Join(err, <-ended)
			}
			most = peak{max(most.total, now.total), max(most.largest, now.largest)}
		}
	}
}

func resident(root int) (now peak, _ error) {
	listing, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,rss=").Output()
	children, megabytes := map[int][]int{}, map[int]float64{}
	for line := range strings.Lines(string(listing)) {
		var pid, parent, kilobytes int
		if _, err := fmt.Sscan(line, &pid, &parent, &kilobytes); err == nil {
			children[parent], megabytes[pid] = append(children[parent], pid), float64(kilobytes)*1024/mb
		}
	}
	for tree := []int{root}; len(tree) > 0; tree = append(tree[1:], children[tree[0]]...) {
		now = peak{now.total + megabytes[tree[0]], max(now.largest, megabytes[tree[0]])}
	}
	return now, err
}
