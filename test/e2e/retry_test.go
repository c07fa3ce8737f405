package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
)

// retrier repeats a command with a key.
type retrier struct {
	*harness.User
	t    *testing.T
	args []string
	jobs int
}

// expect runs the command with more arguments, and checks its exit code, its message and how many jobs it started.
func (r *retrier) expect(code, started int, message string, more ...string) {
	r.t.Helper()
	result := r.Try(slices.Concat(r.args, more)...)
	before := r.jobs
	r.jobs = len(harness.JSON[[]api.JobSummary](r.User, "job", "list"))
	if result.Code != code || r.jobs-before != started || !strings.Contains(result.Stderr, message) {
		r.t.Fatalf("with %q: exit code %d and %d jobs, want %d, %d and %q:\n%s", more, result.Code, r.jobs-before, code, started, message, result.Stderr)
	}
}

func (r *retrier) remove(pattern string) {
	r.t.Helper()
	paths, _ := filepath.Glob(r.Path(pattern))
	if len(paths) == 0 {
		r.t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			r.t.Fatal(err)
		}
	}
}

func TestAKeyStandsOnlyForTheSameWorkAndItsOutput(t *testing.T) {
	onBothClusters(t, func(t *testing.T, u *harness.User) {
		u.Write("in", "a\n")
		u.Write("map.sh", "cat")
		plain := []string{"streaming", "-input", "in", "-output", "out", "-files", "map.sh", "-mapper", "sh map.sh", "-cmdenv", "MY_KEY=1"}
		r := &retrier{User: u, t: t, args: append(slices.Clone(plain), "--key", "k")}
		r.expect(0, 1, "")
		r.expect(0, 0, "no new job", "--timeout", "1h")
		r.expect(2, 0, "ran another command", "-reducer", "uniq")
		r.expect(2, 0, "read other input", "-input", "map.sh")
		r.expect(2, 0, "had other properties", "-cmdenv", "MY_KEY=2")
		u.Write("map.sh", "sed p")
		r.expect(2, 0, "shipped other files")
		u.Write("map.sh", "cat")

		r.remove("out/part-*")
		r.expect(2, 0, "already exists")
		r.remove("out")
		u.Run(plain...)
		r.expect(2, 1, "already exists") // The one job is the other command's, whose output only looks the same.
		r.remove("out")
		r.expect(0, 1, "runs again")
		r.expect(0, 0, "no new job")
	})
}

func TestARetryResumesAChain(t *testing.T) {
	onBothClusters(t, func(t *testing.T, u *harness.User) {
		u.Write("in", "a 1\nb 1\n")
		r := &retrier{User: u, t: t, args: []string{"example", "grep", "--key", "k", "in", "table/out"}}
		// The second job is refused while its output is in the way.
		u.Write("table/out/other", "")
		r.expect(2, 1, "already exists", "[a-z]")
		if entries, _ := os.ReadDir(u.Path("table")); len(entries) != 2 || !strings.HasPrefix(entries[0].Name(), ".") {
			t.Fatalf("the folder between the jobs is not hidden: %v", entries)
		}
		r.expect(2, 0, "already exists", "[a-z]")
		r.expect(2, 1, "already exists", "[0-9]")
		r.remove("table/.muster-tmp-*")
		r.expect(2, 1, "runs again", "[0-9]")
		r.remove("table/out")
		r.expect(0, 1, "no new job", "[0-9]")

		r.remove("in")
		r.expect(0, 0, "no new job", "[0-9]")
		r.expect(2, 0, "had other properties", "[a-z]")
		u.Write("in", "c 2\n")
		r.remove("table/out")
		r.expect(0, 2, "runs again", "[0-9]")
		if entries, _ := os.ReadDir(u.Path("table")); len(entries) != 1 || u.Read("table/out/part-*") != "1\t2\n" {
			t.Errorf("got %q in %v", u.Read("table/out/part-*"), entries)
		}
	})
}

func TestTheJobTrackerKeepsATimeoutWithoutTheCommand(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Dev()
	u.Run(heldJob(u, "--detach", "--timeout", "1s")...)
	expectExit(t, u.Start("job", "wait", "last"), 124)
	expectNoOutput(t, u)
}

func TestAClosedTerminalSaysHowToKillTheJob(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Dev()
	client := u.Start(heldJob(u)...)
	heldMapper(t, u)
	client.Signal(syscall.SIGHUP)
	client.Await(`runs on: 'muster job kill job_`)
	expectExit(t, client, 130)
	u.Write("gate", "")
	expectExit(t, u.Start("job", "wait", "last"), 0)
}

func TestTheNextEmbeddedJobRemovesWhatAKilledOneStaged(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	staging := func() []string { return got(filepath.Glob(u.Path(".muster-*")))(t) }
	held := u.Start(heldJob(u)...)
	heldMapper(t, u)
	u.Run("example", "sleep", "-m", "0", "-r", "0")
	if len(staging()) != 1 {
		t.Fatalf("a living command has the staging folders %q", staging())
	}
	held.Kill()
	u.Run("example", "sleep", "-m", "0", "-r", "0")
	if left := staging(); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}
