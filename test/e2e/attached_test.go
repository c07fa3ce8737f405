package e2e

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
)

// heldJob returns the arguments of a job whose one map records its process id in "pid" and waits for the file "gate".
func heldJob(u *harness.User, more ...string) []string {
	u.Write("in/line", "one\n")
	u.Write("hold.sh", "#!/bin/sh\necho $$ > \"$DIR/pid\"\nuntil [ -e \"$DIR/gate\" ]; do sleep 0.02; done\ncat\n")
	return append([]string{"streaming", "-input", "in", "-output", "out", "-mapper", "hold.sh", "-files", "hold.sh", "-cmdenv", "DIR=" + u.Dir}, more...)
}

// heldMapper waits until the mapper of a heldJob runs, and returns its process id.
func heldMapper(t *testing.T, u *harness.User) (pid int) {
	harness.Eventually(t, "the mapper to start", func() bool {
		text, _ := os.ReadFile(u.Path("pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

func expectExit(t *testing.T, p *harness.Process, want int) {
	t.Helper()
	if code := p.Wait(); code != want {
		t.Fatalf("exit code %d, want %d", code, want)
	}
}

func expectNoOutput(t *testing.T, u *harness.User) {
	t.Helper()
	entries, _ := os.ReadDir(u.Dir)
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "in" {
			t.Errorf("%s was left behind", entry.Name())
		}
	}
}

// onBothClusters runs a test with an embedded cluster and with "muster dev".
func onBothClusters(t *testing.T, test func(*testing.T, *harness.User)) {
	t.Parallel()
	for _, name := range []string{"embedded", "dev"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.New(t)
			if name == "dev" {
				u.Dev()
			}
			test(t, u)
		})
	}
}

func TestHangUpEndsAnEmbeddedJobCleanly(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	client := u.Start(heldJob(u)...)
	heldMapper(t, u)
	client.Signal(syscall.SIGHUP)
	expectExit(t, client, 130)
	expectNoOutput(t, u)
}

func TestInterruptKillsTheJobAndItsProcesses(t *testing.T) {
	onBothClusters(t, func(t *testing.T, u *harness.User) {
		client := u.Start(heldJob(u)...)
		mapper := heldMapper(t, u)
		client.Signal(syscall.SIGINT)
		expectExit(t, client, 130)
		harness.Eventually(t, "the mapper to end", func() bool { return syscall.Kill(mapper, 0) != nil })
		expectNoOutput(t, u)
		expectExit(t, u.Start("job", "wait", "last"), 3)
	})
}

func TestTimeoutKillsTheJob(t *testing.T) {
	onBothClusters(t, func(t *testing.T, u *harness.User) {
		expectExit(t, u.Start(heldJob(u, "--timeout", "300ms")...), 124)
		expectNoOutput(t, u)
		if active := harness.JSON[[]api.JobSummary](u, "job", "list", "--state", "active"); len(active) > 0 {
			t.Errorf("still active: %+v", active)
		}
	})
}

func TestARetryWithTheKeyJoinsTheRunningJob(t *testing.T) {
	onBothClusters(t, func(t *testing.T, u *harness.User) {
		args := heldJob(u, "--key", "nightly")
		first := u.Start(args...)
		heldMapper(t, u)
		retry := u.Start(args...)
		retry.Await(`key "nightly"`)
		u.Write("gate", "")
		expectExit(t, first, 0)
		expectExit(t, retry, 0)
		if jobs := harness.JSON[[]api.JobSummary](u, "job", "list"); len(jobs) != 1 {
			t.Errorf("got %d jobs", len(jobs))
		}
	})
}

func TestEndingAttemptsByHand(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Dev()
	client := u.Start(heldJob(u)...)
	task := "task" + client.Await(`Running job: job(\S+)\n`) + "_m_000000"
	for _, command := range []string{"kill-task", "fail-task"} {
		mapper := heldMapper(t, u)
		u.Run("job", command, task)
		harness.Eventually(t, "another attempt", func() bool { return heldMapper(t, u) != mapper })
	}
	u.Write("gate", "")
	expectExit(t, client, 0)
	if maps := harness.JSON[api.JobDetail](u, "job", "status").Maps; maps.KilledAttempts != 1 || maps.FailedAttempts != 1 {
		t.Errorf("got %+v", maps)
	}
}

func TestAWaitingJobSaysWhy(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	jobtracker := u.JobTracker()
	u.Write("gate", "")
	client := u.Start(heldJob(u)...)
	client.Await(`(?i)Waiting: .*tracker`)
	jobtracker.TaskTracker("late", "")
	expectExit(t, client, 0)
	if out := u.Run("tracker", "drain", "--wait", "late").Stdout; out != "late is DRAINED\n" {
		t.Errorf("drain printed %q", out)
	}
	if out := u.Run("tracker", "resume", "late").Stdout; out != "late is ACTIVE\n" {
		t.Errorf("resume printed %q", out)
	}
}
