package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

// smallDisk returns a folder on a tmpfs in a mount namespace of the test's own.
func smallDisk(t *testing.T, megabytes int) string {
	dir := t.TempDir()
	mount := fmt.Sprintf(`mount -t tmpfs -o size=%dm small "$0"`, megabytes)
	need.Command(t, "unshare", "-Urm", "sh", "-c", mount, dir)
	holder := harness.New(t).StartCommand(exec.Command("unshare", "-Urm", "sh", "-c", mount+" && echo mounted && exec tail -f /dev/null", dir))
	holder.Await("mounted")
	return fmt.Sprintf("/proc/%d/root%s", holder.PID(), dir)
}

// shipping returns the arguments of a job that needs a new file of some size.
func shipping(u *harness.User, megabytes int, more ...string) []string {
	name := rand.Text()
	u.Write(name, name+strings.Repeat("x", megabytes<<20))
	return append([]string{"streaming", "-files", name, "-input", "in", "-output", name + ".out", "-mapper", "test -s " + name, "-numReduceTasks", "0"}, more...)
}

func TestShippedFilesNeverStopTheJobTracker(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Home = smallDisk(t, 16)
	jt := u.JobTracker()
	jt.TaskTracker("worker", "")
	u.Write("in", "line\n")
	// This job waits for a tracker with a label, and must keep its file through all that follows.
	held := strings.TrimSpace(u.Run(shipping(u, 3, "--detach", "-D", "mapreduce.job.node-label-expression=late", "-D", "muster.job.wait.for.trackers=true")...).Stdout)
	for range 3 {
		u.Run(shipping(u, 6)...)
	}
	if refused := u.Try(shipping(u, 12)...); refused.Code == 0 || !strings.Contains(refused.Stderr, "disk is too full for this file") {
		t.Errorf("a file that cannot fit gave %+v", refused)
	}

	// Something else takes the rest, while the JobTracker runs and again while it is down.
	fill := func() { _ = os.WriteFile(filepath.Join(u.Home, "filler"+rand.Text()), make([]byte, 16<<20), 0o600) }
	fill()
	groups := strings.Repeat("x", 50)
	for i := range 49 {
		groups += fmt.Sprint(",", groups[:50], i)
	}
	for range 20 {
		u.Token("--user", "ana", "--groups", groups)
	}
	jt.Kill()
	fill()
	jt = u.JobTracker()
	if refused := u.Try(shipping(u, 0)...); refused.Code == 0 || !strings.Contains(refused.Stderr, "disk is too full") {
		t.Errorf("a job on a full disk gave %+v", refused)
	}
	for _, filler := range got(filepath.Glob(filepath.Join(u.Home, "filler*")))(t) {
		_ = os.Remove(filler)
	}
	jt.TaskTracker("late", "labels = ['late']")
	u.Run("job", "wait", held)
	if jobs := harness.JSON[[]api.JobSummary](u, "job", "list"); len(jobs) != 4 {
		t.Errorf("there are %d jobs", len(jobs))
	}
}

func TestEmbeddedRunsMakeRoomAndSpareAStoppedDaemonsFiles(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Home = smallDisk(t, 16)
	u.Write(u.Home+"/muster.toml", "[tasktracker]\nwork_dir = '"+u.Path("work")+"'\n")
	u.Write("in", "line\n")
	dev := u.Dev("--trackers", "0")
	held := strings.TrimSpace(u.Run(shipping(u, 3, "--detach")...).Stdout)
	dev.Stop()
	for range 3 {
		u.Run(shipping(u, 6)...)
	}
	u.Dev()
	u.Run("job", "wait", held)
}
