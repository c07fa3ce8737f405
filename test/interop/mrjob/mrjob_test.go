//go:build interop

// Package mrjob_test runs jobs of the real mrjob with muster as its hadoop command.
package mrjob_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestMain(m *testing.M) {
	if log, err := exec.Command("../../venv", "mrjob", "requirements.txt").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "installing mrjob: %v\n%s", err, log)
		os.Exit(1)
	}
	harness.Main(m)
}

// mrjob runs a job and returns its sorted output and its log.
func mrjob(u *harness.User, script string, args ...string) (output, log string, err error) {
	python, _ := filepath.Abs("../../../.cache/mrjob/bin/python")
	script, _ = filepath.Abs(script)
	cmd := exec.Command(python, append([]string{
		script, "--no-conf", "-r", "hadoop", "--hadoop-bin", harness.Binary(), "--hadoop-streaming-jar", "streaming.jar",
		"--hadoop-tmp-dir", "file://" + u.Path("tmp"), "--python-bin", python,
	}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = u.Dir, append(u.Command().Env, "TMPDIR="+u.Dir), &stderr
	stdout, err := cmd.Output()
	return strings.Join(slices.Sorted(strings.Lines(string(stdout))), ""), stderr.String(), err
}

func wantInLog(t *testing.T, log string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
}

func TestTwoSteps(t *testing.T) {
	for _, cluster := range []string{"embedded", "dev"} {
		t.Run(cluster, func(t *testing.T) {
			u := harness.New(t)
			if cluster == "dev" {
				u.Dev("--trackers", "2")
			}
			u.Write("in/a.txt", "pear fig pear\nyam apple date\n")
			u.Write("in/b.txt", "fig lime kiwi apple cherry\n")
			output, log, err := mrjob(u, "ranking.py", "in", "-D", "mapreduce.job.reduces=3")
			if want := "1\t\"cherry date kiwi lime yam\"\n2\t\"apple fig pear\"\n"; err != nil || output != want {
				t.Fatalf("got %q, %v\n%s", output, err, log)
			}
			wantInLog(t, log, "Running step 2 of 2", "\tRanking\n\t\tlines=3\n", "\tRanking\n\t\tranks=2\n", "Combine input records=11")
			if left, _ := filepath.Glob(u.Path("tmp/*")); len(left) > 0 {
				t.Errorf("mrjob could not remove %v", left)
			}
		})
	}
}

func TestFailureShowsTheTraceback(t *testing.T) {
	u := harness.New(t)
	u.Write("in/a.txt", "pear poison\n")
	_, log, err := mrjob(u, "ranking.py", "in")
	if err == nil {
		t.Fatalf("the job succeeded:\n%s", log)
	}
	_, cause, _ := strings.Cut(log, "Probable cause of failure:")
	wantInLog(t, cause, "Traceback (most recent call last):", "ValueError: cannot swallow poison")
}

func TestWholeFiles(t *testing.T) {
	u := harness.New(t)
	u.Write("in/a.txt", "four")
	u.Write("in/b.txt", "six...")
	if output, log, err := mrjob(u, "sizes.py", "in/a.txt", "in/b.txt"); err != nil || output != "\"a.txt\"\t4\n\"b.txt\"\t6\n" {
		t.Fatalf("got %q, %v\n%s", output, err, log)
	}
}
