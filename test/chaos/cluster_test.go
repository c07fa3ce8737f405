//go:build chaos && linux

package chaos

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// The timings are short, so that faults fall on both sides of each.
const (
	jobTrackerSettings = `heartbeat_interval = "100ms"
tracker_expiry = "2s"
reconnect_grace = "500ms"
recovery_grace = "1500ms"
[scheduler]
name = "fair"
round_timeout = "1s"
max_failures = 1000`
	trackerSettings = `[tasktracker]
name = %[1]q
host = %[1]q
work_dir = "work"
scratch_dirs = [%[2]q]
min_free_mb = 4
check_interval = "1s"
allow_root = true
map_slots = 2
reduce_slots = 2
`
	// A connection to HDFS or S3 may then stall for 4 s, and a task waits 80 s.
	patience = 16 * time.Second
)

var (
	jobsName      = regexp.MustCompile(`job_|attempt_`)
	sharedSetting = regexp.MustCompile(`(?m)^shared = .*`)
)

// daemon is a JobTracker or a tracker, through all its restarts.
type daemon struct {
	*harness.Process
	t    *testing.T
	host *harness.User
	args []string
	// struck means that it is dead or frozen.
	struck bool
}

func (d *daemon) start() { d.Process = d.host.Start(d.args...) }

type cluster struct {
	rigs
	t                     *testing.T
	user                  *harness.User
	jobTrackers, trackers []*daemon
	// scratch lists the trackers' scratch folders, and temp is everybody's $TMPDIR.
	scratch []string
	temp    string
	// struck holds the parts of the rigs that a fault has, and healing counts those that are starting again.
	struck  sync.Map
	healing sync.WaitGroup
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, temp: t.TempDir()}
	c.startRigs()
	c.startJobTrackers()
	first := c.jobTrackers[0]
	token := first.AwaitJoinToken()
	for i := range 3 {
		name := fmt.Sprint("tracker", i)
		host, scratch := c.newTrackerHost(name)
		host.Write(host.Home+"/muster.toml", fmt.Sprintf(trackerSettings, name, scratch))
		c.trackers = append(c.trackers, c.newDaemon(host, "tasktracker", "--join", token))
		c.trackers[i].Await("joined")
	}
	c.user = c.newHost("laptop")
	c.user.Env = []string{"TMPDIR=" + c.temp}
	c.user.Run("login", first.host.Token("--user", "root", "--role", "admin"))
	return c
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) newDaemon(host *harness.User, args ...string) *daemon {
	host.Env = []string{"TMPDIR=" + c.temp}
	d := &daemon{t: c.t, host: host, args: args}
	d.start()
	return d
}

// descendants returns the living processes below one.
func descendants(pid int) (found []*process.Process) {
	all, _ := process.Processes()
	children := map[int32][]*process.Process{}
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p)
		}
	}
	found = children[int32(pid)]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].Pid]...)
	}
	return slices.DeleteFunc(found, func(p *process.Process) bool {
		status, err := p.Status()
		return err != nil || slices.Contains(status, process.Zombie)
	})
}

// expectNone waits until find, which lists what has been left behind, finds nothing.
func (c *cluster) expectNone(what string, find func() []string) {
	deadline := time.Now().Add(harness.Timeout / 3)
	for left := find(); len(left) > 0; left = find() {
		if time.Now().After(deadline) {
			c.t.Errorf("%s left behind: %q", what, left)
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func filesBelow(dir string, wanted func(name string) bool) func() []string {
	return func() (found []string) {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && path != dir && wanted(entry.Name()) {
				found = append(found, path)
			}
			return nil
		})
		return found
	}
}

func (c *cluster) expectNothingLeft() {
	for _, dir := range c.scratch {
		c.expectNone("jobs' scratch files", filesBelow(dir, jobsName.MatchString))
	}
	for _, d := range slices.Concat(c.trackers, c.jobTrackers) {
		if code := d.Stop(); code != 0 && !d.turnedAway() {
			c.t.Errorf("%s ended with %d", d.args[0], code)
		}
	}
	c.stopRigs()
	c.expectNone("processes", func() (left []string) {
		for _, p := range descendants(os.Getpid()) {
			if command, _ := p.Cmdline(); command != servers.HolderCommand {
				left = append(left, fmt.Sprint(p.Pid, " ", command))
			}
		}
		return left
	})
	for _, leaked := range descendants(os.Getpid()) {
		_ = leaked.Kill()
	}
	c.expectNone("temporary files", filesBelow(c.temp, func(string) bool { return true }))
}
