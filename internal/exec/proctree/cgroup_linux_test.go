//go:build interop

package proctree

import (
	"os"
	"regexp"
	"testing"

	"github.com/muster-mr/muster/test/need"
)

func TestTheTrialStartTellsWhetherTheKernelTakesACgroup(t *testing.T) {
	if canStartIn(t.TempDir()) {
		t.Error("a process started in a plain folder")
	}
	need.Root(t)
	mounts, _ := os.ReadFile("/proc/self/mounts")
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mount, own := regexp.MustCompile(`(\S+) cgroup2 rw`).FindSubmatch(mounts), regexp.MustCompile(`(?m)^0::(.*)`).FindSubmatch(membership)
	if mount == nil || own == nil {
		need.That(t, "a writable cgroup v2", os.ErrNotExist)
	}
	if !canStartIn(string(mount[1]) + string(own[1])) {
		t.Error("no process can start in the test's own cgroup")
	}
}
