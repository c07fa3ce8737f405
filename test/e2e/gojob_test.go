package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestScaffoldedJobBuildsOfflineAndRuns(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Run("job", "new", "my job")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-w")
	build.Dir, build.Env = filepath.Join(u.Dir, "my job"), append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	u.Write("in", "b a\n\nb\n")
	result := u.Try("run", "my job/my-job", "-D", "mapred.reduce.tasks=2", "in", "out")
	if result.Code != 0 || !strings.Contains(result.Stderr, "Empty lines=1") {
		t.Fatalf("%+v", result)
	}
	if got := u.Read("out/part-00000") + u.Read("out/part-00001"); got != "a\t1\nb\t2\n" {
		t.Errorf("got %q", got)
	}

	for want, args := range map[string][]string{
		"already exists":           {"run", "my job/my-job", "in", "out"},
		"usage: muster run my job": {"run", "my job/my-job", "in"},
		"build it with 'go build'": {"run", "my job", "in", "new"},
		"is not empty":             {"job", "new", "my job"},
	} {
		if result := u.Try(args...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q: %+v", args, result)
		}
	}
	if said, err := exec.Command(filepath.Join(build.Dir, "my-job")).CombinedOutput(); err == nil || !strings.Contains(string(said), "muster run") {
		t.Errorf("started by hand it said %q, %v", said, err)
	}
}
