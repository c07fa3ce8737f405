//go:build chaos && linux

package chaos

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
	trackerSettings = "[tasktracker]\nname = %[1]q\nhost = %[1]q\nwork_dir = 'work'\nscratch_dirs = [%[2]q]\nallow_root = true\nmap_slots = 2\nreduce_slots = 2\n"
)

var jobsName = regexp.MustCompile(`job_|attempt_`)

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
	t                     *testing.T
	user                  *harness.User
	jobTrackers, trackers []*daemon
	zooKeeper             *servers.ZooKeeper
	// scratch holds the trackers' scratch folders, and temp is everybody's $TMPDIR.
	scratch, temp string
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, scratch: t.TempDir(), temp: t.TempDir()}
	if *failover {
		c.zooKeeper = servers.NewZooKeeper(t, 3)
		for _, master := range c.zooKeeper.Failover(t, 2, jobTrackerSettings) {
			master.Env = c.newUser().Env
			d := &daemon{t: t, host: master.User, args: []string{"jobtracker", "--listen", master.Listen}}
			d.start()
			d.Await(`ready`)
			c.jobTrackers = append(c.jobTrackers, d)
		}
	} else {
		c.jobTrackers = []*daemon{c.newDaemon("[jobtracker]\n"+jobTrackerSettings, "jobtracker", "--listen", harness.FreeAddress(t))}
		c.jobTrackers[0].Await(`ready`)
	}
	first := c.jobTrackers[0]
	token := first.AwaitJoinToken()
	for i := range 3 {
		name := fmt.Sprint("tracker", i)
		c.trackers = append(c.trackers, c.newDaemon(fmt.Sprintf(trackerSettings, name, filepath.Join(c.scratch, name)), "tasktracker", "--join", token))
		c.trackers[i].Await("joined")
	}
	c.user = c.newUser()
	c.user.Write(c.user.Home+"/cluster.toml", first.host.Read(first.host.Home+"/cluster.toml"))
	return c
}

func (c *cluster) newUser() *harness.User {
	u := harness.New(c.t)
	u.Env = []string{"TMPDIR=" + c.temp}
	return u
}

func (c *cluster) newDaemon(settings string, args ...string) *daemon {
	d := &daemon{t: c.t, host: c.newUser(), args: args}
	d.host.Write(d.host.Home+"/muster.toml", settings)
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
	c.expectNone("jobs' scratch files", filesBelow(c.scratch, jobsName.MatchString))
	c.expectNone("files beside the outputs", filesBelow(c.user.Path("out"), func(name string) bool { return name != ".keep" }))
	for _, d := range slices.Concat(c.trackers, c.jobTrackers) {
		if code := d.Stop(); code != 0 {
			c.t.Errorf("%s ended with %d", d.args[0], code)
		}
	}
	if c.zooKeeper != nil {
		c.zooKeeper.Kill()
	}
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
