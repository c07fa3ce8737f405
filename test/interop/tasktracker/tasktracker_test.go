//go:build interop && linux

// Package tasktracker_test tries what a TaskTracker does on small disks, and with pip.
package tasktracker_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

func TestMain(m *testing.M) { harness.Main(m) }

func expectWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

// join starts a tracker on a host. settings continues its [tasktracker] table.
func join(h *servers.Host, jt *harness.JobTracker, name, settings string) {
	h.Write(h.Home+"/muster.toml", "[tasktracker]\n"+settings+"\n")
	h.Start("tasktracker", "--join", jt.JoinToken, "--name", name, "--host", name, "--work-dir", "work", "--allow-root").Await("joined")
}

// bigJob has about 16 MB of map output.
func bigJob(u *harness.User, output string) []string {
	for file := range 4 {
		u.Write(fmt.Sprint("in/", file), fmt.Sprintln(file))
	}
	return []string{
		"streaming", "-input", "in", "-output", output, "-D", "mapreduce.job.maps=4", "-numReduceTasks", "2",
		"-mapper", `awk '{ for (i = 0; i < 40000; i++) printf "%d\t%s %090d\n", i * 7919 % 10007, $1, i }'`,
	}
}

func TestAFullDiskEndsInTheRightOutputOrANamedCause(t *testing.T) {
	u := harness.New(t)
	u.Run(bigJob(u, "undisturbed")...)
	jt, small, mixed := u.JobTracker(), servers.NewHost(t), servers.NewHost(t)
	join(small, jt, "small", fmt.Sprintf("min_free_mb = 2\ncheck_interval = '100ms'\nscratch_dirs = [%q]", small.AddDisk(9).Dir))
	alone := u.Try(bigJob(u, "failed")...)
	if _, err := os.Stat(u.Path("failed")); alone.Code != 1 || err == nil {
		t.Errorf("exit code %d, and the output: %v", alone.Code, err)
	}
	expectWords(t, alone.Stderr, "no space left on device", "small")

	join(mixed, jt, "mixed", fmt.Sprintf("min_free_mb = 0\nscratch_dirs = [%q, %q]", mixed.AddDisk(1).Dir, t.TempDir()))
	u.Run(bigJob(u, "out")...)
	if u.Read("out/part-*") != u.Read("undisturbed/part-*") {
		t.Error("the output differs from that of an undisturbed run")
	}
}

func TestOldLogsAndShippedFilesNeverStopATracker(t *testing.T) {
	u := servers.NewHost(t)
	u.Write(u.Home+"/muster.toml", "[tasktracker]\nmin_free_mb = 12\ncheck_interval = '100ms'\n")
	u.Write("in", "word\n")
	u.JobTracker()
	u.Start("tasktracker", "--work-dir", u.AddDisk(20).Dir)
	// The last file does not fit beside what is left of the others, and leaves less than min_free_mb by itself.
	for i, megabytes := range []int{4, 5, 6, 7, 16} {
		u.Write("shipped", strings.Repeat("x", megabytes<<20))
		u.Run("streaming", "-input", "in", "-output", fmt.Sprint("out", i), "-files", "shipped", "-mapper", "sh -c 'seq 400000 >&2; sleep 0.2'")
	}
}

func TestRequirementsBecomeAVirtualenv(t *testing.T) {
	u := harness.New(t)
	u.Write(u.Home+"/muster.toml", "[tasktracker]\npass_env = ['PIP_*', '*_proxy', '*_PROXY']\n")
	u.Write("requirements.txt", "inflection==0.5.1\n")
	u.Write("in/words", "mouse\n")
	for i, function := range []string{"pluralize", "camelize"} {
		u.Write("map.py", "#!/usr/bin/env python3\nimport inflection\nprint(inflection."+function+"(input()))\n")
		u.Run("streaming", "-input", "in", "-output", fmt.Sprint("out", i), "-numReduceTasks", "0", "-mapper", "map.py",
			"-files", "map.py,requirements.txt", "-D", "muster.job.setup.files=requirements.txt",
			"-D", "muster.job.setup=python3 -m venv venv && venv/bin/pip install -r requirements.txt; printf x >> "+u.Path("installs"))
	}
	if got := strings.Fields(u.Read("out?/part-*") + u.Read("installs")); fmt.Sprint(got) != "[mice Mouse x]" {
		t.Errorf("outputs and installs: %q", got)
	}
}
