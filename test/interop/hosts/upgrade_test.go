//go:build interop && linux

package hosts_test

import (
	"encoding/json"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

// buildWith builds muster as if one line of a source file were different.
func buildWith(t *testing.T, file, line, replacement string) string {
	path, err := filepath.Abs("../../../" + file)
	check(t, err)
	source, err := os.ReadFile(path)
	check(t, err)
	scratch := harness.New(t)
	scratch.Write("changed.go", regexp.MustCompile(line).ReplaceAllString(string(source), replacement))
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: scratch.Path("changed.go")}})
	scratch.Write("overlay.json", string(overlay))
	return harness.Build(t, "github.com/muster-mr/muster/cmd/muster", "GOFLAGS="+os.Getenv("GOFLAGS")+" -overlay="+scratch.Path("overlay.json"))
}

func stop(t *testing.T, daemon *harness.Process) {
	t.Helper()
	if code := daemon.Stop(); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}
}

func TestARollingUpgradeLosesNoJob(t *testing.T) {
	next := buildWith(t, "internal/base/mr/version.go", `Release = ".*"`, `Release = "99.0.0"`)
	admin := harness.New(t)
	admin.Write(admin.Home+"/muster.toml", "[jobtracker.tls]\non_loopback = true\n")
	jt := admin.JobTracker()
	me, err := user.Current()
	check(t, err)
	names, hosts, trackers := []string{"one", "two", "three"}, map[string]*harness.User{}, map[string]*harness.Process{}
	join := func(name string) {
		trackers[name] = hosts[name].Start(joinCommand(jt.JoinToken, name, "--users", me.Username)...)
		trackers[name].Await("joined")
	}
	for _, name := range names {
		hosts[name] = harness.New(t)
		join(name)
	}
	sort := newSorter(t, admin.Invite(me.Username), 1000)

	job := sort.start("before")
	stop(t, jt.Process)
	admin.Binary = next
	admin.JobTracker()
	sort.finish(job, "before")
	if maps := sort.status().Maps; maps.KilledAttempts+maps.FailedAttempts > 0 {
		t.Errorf("the JobTracker's restart cost work: %+v", maps)
	}

	for i, name := range names {
		job := sort.start(name)
		admin.Run("tracker", "drain", name)
		drained := admin.Start("tracker", "drain", "--wait", name)
		sort.finish(job, name)
		drained.Await("DRAINED")
		job = sort.start(name + "-meanwhile")
		stop(t, trackers[name])
		hosts[name].Binary = next
		join(name)
		admin.Run("tracker", "resume", name)
		sort.finish(job, name+"-meanwhile")
		if list := admin.Run("tracker", "list").Stdout; strings.Count(list, "99.0.0") != i+1 || strings.Count(list, "ACTIVE") != len(names) {
			t.Errorf("after the upgrade of %s:\n%s", name, list)
		}
	}

	alien := harness.New(t)
	alien.Binary = buildWith(t, "internal/proto/wire/messages.go", `const Version = \d+`, "const Version = 999")
	expectRefusal(t, alien.Try(joinCommand(jt.JoinToken, "alien")...), "speaks protocol 999")
}
