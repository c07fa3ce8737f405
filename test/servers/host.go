package servers

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

// HolderCommand is the command line of the processes that keep the hosts' namespaces until the test ends.
const HolderCommand = "cat - -"

// Host is somebody at the shell of a machine that is made of Linux's namespaces. It has mounts of its own, and sees
// the rest of this machine's files. It looks names up in a hosts file alone, so it never asks a DNS server.
type Host struct {
	*harness.User
	// Name and Address are set if the host is on a [Network].
	Name, Address string

	t testing.TB
	// holder is the process that keeps the namespaces alive.
	holder int
	enter  []string
}

// NewHost returns a host that shares this machine's loopback. It needs root.
func NewHost(t testing.TB) *Host { return newHost(t, os.DevNull) }

// newHost takes the hosts file, and the flags for further namespaces.
func newHost(t testing.TB, hostsFile string, namespaces ...string) *Host {
	t.Helper()
	need.Root(t)
	namespaces = append(namespaces, "--mount")
	need.Command(t, slices.Concat([]string{"unshare"}, namespaces, []string{"true"})...)
	h, etc := &Host{User: harness.New(t), t: t}, harness.New(t)
	etc.Write("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
	// The holder reads a pipe from this process, so it never outlives the test.
	const hold = `mount --bind "$0" /etc/hosts && mount --bind "$1" /etc/nsswitch.conf && echo ready && exec ` + HolderCommand
	cmd := exec.Command("unshare", append(slices.Clone(namespaces), "sh", "-c", hold, hostsFile, etc.Path("nsswitch.conf"))...)
	_, err := cmd.StdinPipe()
	check(t, err)
	holder := h.StartCommand(cmd)
	holder.Await("ready")
	h.holder = holder.PID()
	h.enter = slices.Concat([]string{"nsenter", "--target", strconv.Itoa(h.holder)}, namespaces, []string{"env", "-C", h.Dir})
	h.Prefix = h.enter
	return h
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Shell runs a script that must succeed on the host, and returns its output.
func (h *Host) Shell(script string, args ...string) string {
	h.t.Helper()
	output, err := exec.Command(h.enter[0], slices.Concat(h.enter[1:], []string{"sh", "-ec", script, "sh"}, args)...).CombinedOutput()
	if err != nil {
		h.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Disk is a small file system that only its host sees.
type Disk struct {
	// Dir is where the host has mounted it, and Outside is the path by which the test reaches it.
	Dir, Outside string

	t testing.TB
}

// AddDisk mounts an empty disk.
func (h *Host) AddDisk(megabytes int) *Disk {
	h.t.Helper()
	dir := h.t.TempDir()
	h.Shell(fmt.Sprintf(`mount -t tmpfs -o size=%dm small "$1"`, megabytes), dir)
	return &Disk{Dir: dir, Outside: fmt.Sprintf("/proc/%d/root%s", h.holder, dir), t: h.t}
}

// Fill takes all the space that is free now, as another program might.
func (d *Disk) Fill() (heal func()) {
	d.t.Helper()
	filler, err := os.CreateTemp(d.Outside, "filler")
	check(d.t, err)
	defer filler.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
	return func() { check(d.t, os.Remove(filler.Name())) }
}

// Cgroup is a limit on the memory of a host's commands, all together.
type Cgroup struct {
	t   testing.TB
	dir string
}

// LimitMemory puts the commands that the host starts from now on under a limit. As under Slurm, the limit is on the
// parent of their cgroup. That lies inside the test's own cgroup, so only version 1 allows it.
func (h *Host) LimitMemory(megabytes int) *Cgroup {
	h.t.Helper()
	membership, err := os.ReadFile("/proc/self/cgroup")
	own := regexp.MustCompile(`(?m)^\d+:memory:(.*)`).FindSubmatch(membership)
	if err == nil && own == nil {
		err = errors.ErrUnsupported
	}
	need.That(h.t, "the memory controller of cgroup v1", err)
	g := &Cgroup{h.t, filepath.Join("/sys/fs/cgroup/memory", string(own[1]), "muster-test-"+rand.Text())}
	for _, dir := range []string{g.dir, g.dir + "/step"} {
		need.That(h.t, "a cgroup", os.Mkdir(dir, 0o755))
		h.t.Cleanup(func() { harness.Eventually(h.t, dir+" to be empty", func() bool { return os.Remove(dir) == nil }) })
	}
	check(h.t, os.WriteFile(g.dir+"/memory.limit_in_bytes", fmt.Append(nil, megabytes<<20), 0))
	check(h.t, os.WriteFile(g.dir+"/step/memory.swappiness", []byte("0"), 0))
	h.Prefix = slices.Concat([]string{"sh", "-c", `echo $$ >"$0" && exec "$@"`, g.dir + "/step/cgroup.procs"}, h.enter)
	return g
}

// Kills counts the processes that the kernel has killed under the limit.
func (g *Cgroup) Kills() int {
	g.t.Helper()
	control, err := os.ReadFile(g.dir + "/step/memory.oom_control")
	check(g.t, err)
	kills, err := strconv.Atoi(string(regexp.MustCompile(`oom_kill (\d+)`).FindSubmatch(control)[1]))
	check(g.t, err)
	return kills
}
