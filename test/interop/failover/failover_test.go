//go:build interop

// Package failover_test runs JobTrackers that fail over, against real ZooKeeper servers on loopback.
package failover_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// exitUnreachable is the exit code of a command that finds no leader.
const exitUnreachable = 4

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// script records its attempt, and waits for a file named after its map. It needs a secret, which the job
// thus must keep through every change of leader.
const script = `#!/bin/sh
[ "$API_TOKEN" = opensesame ] || exit 1
touch "$DIR/seen/$mapreduce_task_attempt_id"
until [ -e "$DIR/go$mapreduce_task_partition" ]; do sleep 0.02; done
exec cat
`

// master is a JobTracker with a host of its own, as far as folders go.
type master struct {
	*harness.JobTracker
	host    *harness.User
	address string
}

func (m *master) start() { m.JobTracker = m.host.JobTracker("--listen", m.address) }

// cluster has a leader, a standby and a tracker with one map slot, all on TLS.
type cluster struct {
	*harness.User
	t               *testing.T
	leader, standby *master
	settings        string
	job             *harness.Process
}

func newCluster(t *testing.T, server *servers.ZooKeeper) *cluster {
	hosts := server.Failover(t, 2, "recovery_grace = '1h'\ntls.on_loopback = true")
	c := &cluster{User: harness.New(t), t: t, settings: hosts[0].Read(hosts[0].Home + "/muster.toml")}
	c.leader, c.standby = newMaster(hosts[0]), newMaster(hosts[1])
	c.standby.Await("as a standby")
	c.Write(c.Home+"/cluster.toml", c.leader.host.Read(c.leader.host.Home+"/cluster.toml"))
	c.leader.TaskTracker("worker", "map_slots = 1")
	c.Write("task.sh", script)
	c.Write("seen/.keep", "")
	for i := range 3 {
		c.Write(fmt.Sprint("in/", i), fmt.Sprintf("key%d\tvalue\n", i))
	}
	return c
}

func newMaster(host servers.Master) *master {
	m := &master{host: host.User, address: host.Listen}
	m.start()
	return m
}

func (c *cluster) attempts() []string {
	seen, _ := filepath.Glob(c.Path("seen/attempt*"))
	return seen
}

func (c *cluster) untilMapsStarted(n int) {
	c.t.Helper()
	harness.Eventually(c.t, fmt.Sprint(n, " maps to start"), func() bool { return len(c.attempts()) >= n })
}

// startJob leaves a job with one map done, one running and one pending.
func (c *cluster) startJob() {
	c.Write("go0", "")
	c.job = c.Start("streaming", "-input", "in", "-output", "out", "-files", "task.sh", "-mapper", "task.sh", "-cmdenv", "DIR="+c.Dir,
		"-cmdenv", "API_TOKEN=opensesame", "-D", "mapreduce.job.maps=3", "-D", "mapreduce.map.speculative=false")
	c.job.Await("Running job")
	c.untilMapsStarted(2)
}

// expectTakeover lets the running map end, so that the next one shows when work resumes.
func (c *cluster) expectTakeover() {
	struck := time.Now()
	c.Write("go1", "")
	c.standby.Await("elected leader")
	elected := time.Now()
	c.untilMapsStarted(3)
	c.t.Logf("the standby led after %v, and a new task ran %v later", elected.Sub(struck), time.Since(elected))
}

func (c *cluster) finishJob() {
	c.t.Helper()
	c.Write("go1", "")
	c.Write("go2", "")
	if code := c.job.Wait(); code != 0 {
		c.t.Fatalf("the attached client ended with %d", code)
	}
	if got := c.Read("out/part-*"); got != "key0\tvalue\nkey1\tvalue\nkey2\tvalue\n" || len(c.attempts()) != 3 {
		c.t.Errorf("the attempts %q wrote %q", c.attempts(), got)
	}
}

func (c *cluster) expectJobs(want int) {
	c.t.Helper()
	if jobs := harness.JSON[[]api.JobSummary](c.User, "job", "list"); len(jobs) != want {
		c.t.Errorf("want %d jobs, got %+v", want, jobs)
	}
}

func TestFailover(t *testing.T) {
	server := servers.NewZooKeeper(t, 1)

	t.Run("the leader's host is lost", func(t *testing.T) {
		c := newCluster(t, server)
		c.Run("example", "wordcount", "in", "counts")
		c.Run("scheduler", "swap", "fair")
		ana, bob := c.Invite("ana"), c.Invite("bob")
		c.Run("token", "revoke", "--user", "bob")
		c.startJob()
		c.leader.Kill()
		must(t, os.RemoveAll(c.leader.host.Home))
		c.expectTakeover()
		// A new tracker joins by the lost leader's token.
		c.leader.host.Write(c.leader.host.Home+"/cluster.toml", c.Read(c.Home+"/cluster.toml"))
		c.leader.TaskTracker("late", "")
		c.finishJob()
		c.expectJobs(2)
		ana.Run("job", "list")
		c.standby.host.Run("token", "list")
		if refused := bob.Try("job", "list"); !strings.Contains(refused.Stderr, "revoked") {
			t.Errorf("a revoked token came back: %+v", refused)
		}
		if name := harness.JSON[api.Scheduler](c.User, "scheduler", "status").Name; name != "fair" {
			t.Errorf("the scheduler is %s", name)
		}
	})

	t.Run("the leader is frozen past its session", func(t *testing.T) {
		c := newCluster(t, server)
		c.startJob()
		c.leader.Signal(syscall.SIGSTOP)
		c.expectTakeover()
		c.Run("job", "set-priority", "last", "HIGH")
		c.leader.Signal(syscall.SIGCONT)
		if stale := c.Try("job", "list", "--cluster", "https://"+c.leader.address); stale.Code != exitUnreachable {
			t.Errorf("the deposed leader gave %+v", stale)
		}
		c.leader.Await(`standing by.*leader=`)
		// It is elected again, at once, when the other stops.
		c.standby.Stop()
		c.finishJob()
		if job := harness.JSON[api.JobDetail](c.User, "job", "status"); job.Priority.String() != "HIGH" {
			t.Errorf("the priority is %s", job.Priority)
		}
	})

	t.Run("a backup moves the cluster to a new path", func(t *testing.T) {
		c := newCluster(t, server)
		c.startJob()
		saved := c.Path("saved")
		c.Run("admin", "backup", saved)
		if refused := c.standby.host.Try("admin", "restore", "--force", saved); !strings.Contains(refused.Stderr, "stop every JobTracker") {
			t.Errorf("a restore beside a leader: %+v", refused)
		}
		c.standby.Stop()
		c.leader.Stop()
		host := c.standby.host
		host.Write(host.Home+"/muster.toml", strings.NewReplacer("/tests/", "/moved/", `/shared"`, `/moved"`).Replace(c.settings))
		host.Run("admin", "restore", saved)
		host.Run("admin", "restore", "--force", saved)
		c.standby.start()
		for i := range 3 {
			c.Write(fmt.Sprint("go", i), "")
		}
		if code := c.job.Wait(); code != 0 || strings.Count(c.Read("out/part-*"), "value") != 3 {
			t.Errorf("the attached client ended with %d", code)
		}
	})

	t.Run("a folder that is not shared is refused", func(t *testing.T) {
		c := newCluster(t, server)
		c.Prefix = c.standby.host.Prefix
		c.Write(c.Home+"/muster.toml", regexp.MustCompile(`shared = .*`).ReplaceAllString(c.settings, "shared = 'own'"))
		if refused := c.Try("jobtracker", "--listen", harness.FreeAddress(t)); refused.Code != 2 || !strings.Contains(refused.Stderr, "failover.shared is not the folder") {
			t.Errorf("got %+v", refused)
		}
	})

	t.Run("a shared folder that is away is no refusal", func(t *testing.T) {
		away := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
		defer away.Close()
		nameNode := harness.NewRelay(t, away.Listener.Addr().String())
		nameNode.Cut()
		for _, shared := range []string{"s3://data/muster", "hdfs://" + nameNode.Address + "/muster"} {
			host := server.Failover(t, 1, "[properties]\n'muster.storage.patience' = '1s'")[0]
			host.Env = []string{"AWS_ENDPOINT_URL=" + away.URL, "AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=secret",
				"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull}
			settings := host.Home + "/muster.toml"
			host.Write(settings, regexp.MustCompile(`shared = .*`).ReplaceAllString(host.Read(settings), "shared = '"+shared+"'"))
			if ended := host.Try("jobtracker", "--listen", host.Listen); ended.Code != 1 || !strings.Contains(ended.Stderr, "failover.shared") {
				t.Errorf("got %+v", ended)
			}
		}
	})

	t.Run("ZooKeeper is away for a while", func(t *testing.T) {
		c := newCluster(t, server)
		c.startJob()
		restart := server.Kill()
		c.leader.Await("no longer leads")
		if served := c.Try("job", "list"); served.Code == 0 {
			t.Errorf("with no leader, job list printed %s", served.Stdout)
		}
		c.Write("go1", "")
		restart()
		c.finishJob()
		c.expectJobs(1)
	})
}
