package proctree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// DelegatedCgroup returns a folder in which supervisors may create memory cgroups, or "" if there is none.
// There is one if the service manager has delegated the caller's version 2 cgroup, as systemd does for
// Delegate=memory. The caller then moves into a leaf, since only a cgroup without processes can be divided.
var DelegatedCgroup = sync.OnceValue(func() string {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	own, unified := strings.CutPrefix(strings.TrimSpace(string(membership)), "0::")
	dir := filepath.Join("/sys/fs/cgroup", own)
	if unified && isDelegated(dir) && canStartIn(dir) && divide(dir) == nil {
		return dir
	}
	return ""
})

func isDelegated(dir string) bool {
	for _, mark := range []string{"user.delegate", "trusted.delegate"} {
		if _, err := unix.Getxattr(dir, mark, nil); err == nil {
			return true
		}
	}
	return false
}

// canStartIn reports whether a process can be started inside a cgroup. That needs Linux 5.7, and a container's
// filter of system calls may forbid it. The trial has no program, so at best it gets as far as looking for one.
func canStartIn(path string) bool {
	dir, err := os.Open(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	var attributes syscall.SysProcAttr
	(&cgroup{dir: dir}).enter(&attributes)
	_, err = syscall.ForkExec("", nil, &syscall.ProcAttr{Sys: &attributes})
	return errors.Is(err, syscall.ENOENT)
}

func divide(dir string) error {
	leaf := filepath.Join(dir, "daemon")
	if err := os.MkdirAll(leaf, 0o755); err != nil {
		return err
	}
	return errors.Join(writeControl(leaf, "cgroup.procs", os.Getpid()), writeControl(dir, "cgroup.subtree_control", "+memory"))
}

func writeControl(dir, name string, value any) error {
	return os.WriteFile(filepath.Join(dir, name), fmt.Append(nil, value), 0o644)
}

// cgroup limits the memory of one tree.
type cgroup struct {
	dir   *os.File
	limit int64
}

func newCgroup(parent string, limit int64) (*cgroup, error) {
	path, err := os.MkdirTemp(parent, "tree-")
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	// The folder is readable by all, because tasks under any account read their own limits.
	err = errors.Join(err, os.Chmod(path, 0o755), writeControl(path, "memory.max", limit), writeControl(path, "memory.oom.group", 1))
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	_ = writeControl(path, "memory.swap.max", 0) // It is absent on hosts without swap.
	return &cgroup{dir, limit}, nil
}

// peakIfKilled returns the most memory that the tree has used if the limit ended it, and otherwise 0.
func (g *cgroup) peakIfKilled() int64 {
	events := filepath.Join(g.dir.Name(), "memory.events")
	if numberAfter(events, "oom ") == 0 || numberAfter(events, "oom_kill ") == 0 {
		return 0
	}
	return max(g.limit, numberAfter(filepath.Join(g.dir.Name(), "memory.peak"), ""))
}

func (g *cgroup) remove() {
	_ = g.dir.Close()
	_ = os.Remove(g.dir.Name())
}

// numberAfter returns the number that follows label at the start of a line of a kernel's file, or 0.
func numberAfter(path, label string) int64 {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if rest, found := strings.CutPrefix(line, label); found {
			number, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimSuffix(rest, "kB\n")), 10, 64)
			return number
		}
	}
	return 0
}
