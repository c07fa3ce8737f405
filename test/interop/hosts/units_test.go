//go:build interop && linux

package hosts_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
	"github.com/muster-mr/muster/test/servers"
)

func unitPath(daemon string) string {
	return "../../../packaging/systemd/muster-" + daemon + ".service"
}

func unitSetting(t *testing.T, daemon, name string) string {
	text, err := os.ReadFile(unitPath(daemon))
	check(t, err)
	return regexp.MustCompile(`(?m)^` + name + `=(.*)`).FindStringSubmatch(string(text))[1]
}

// startUnit runs the command line of one of the package's systemd units, with settings in another place.
func startUnit(t *testing.T, u *harness.User, daemon string) *harness.Process {
	return u.Start(strings.Fields(strings.ReplaceAll(unitSetting(t, daemon, "ExecStart"), "/etc/muster", u.Dir))[1:]...)
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	need.Debian(t, "systemd")
	h := servers.NewHost(t)
	for _, daemon := range []string{"jobtracker", "tasktracker"} {
		check(t, exec.Command("cp", unitPath(daemon), h.Dir).Run())
	}
	// Only this host sees muster installed.
	if complaints := h.Shell(`mount -t tmpfs bin /usr/local/bin; cp "$1" /usr/local/bin; systemd-analyze verify ./*.service`, harness.Binary()); complaints != "" {
		t.Error(complaints)
	}
}

// The units restart a daemon after any failure but one exit code.
func TestOnlyARefusalKeepsADaemonDown(t *testing.T) {
	expectRestart := func(daemon string, p *harness.Process, want bool) {
		t.Helper()
		if code := p.Wait(); code == 0 || (fmt.Sprint(code) != unitSetting(t, daemon, "RestartPreventExitStatus")) != want {
			t.Errorf("%s ended with %d after:\n%.500s", daemon, code, p.Output())
		}
	}
	admin, operator := servers.NewHost(t), harness.New(t)
	const listen = "[jobtracker]\nlisten = '" + harness.AnyPort + "'\n"
	admin.Write("muster.toml", listen)
	jt := startUnit(t, admin.User, "jobtracker")
	operator.Write("muster.toml", "[tasktracker]\nwork_dir = 'work'\n")
	operator.Env = []string{"MUSTER_JOIN=" + jt.AwaitJoinToken()}
	tracker := startUnit(t, operator, "tasktracker")
	tracker.Await("joined")
	for daemon, p := range map[string]*harness.Process{"jobtracker": jt, "tasktracker": tracker} {
		p.Signal(syscall.SIGABRT) // Go's runtime takes this for a fatal error.
		expectRestart(daemon, p, true)
		operator.Write("muster.toml", "nonsense")
		expectRestart(daemon, startUnit(t, operator, daemon), false)
	}

	disk := admin.AddDisk(1)
	disk.Fill()
	admin.Home = disk.Dir
	expectRestart("jobtracker", startUnit(t, admin.User, "jobtracker"), true)

	// The host's network is not up yet.
	early := servers.NewNetwork(t).AddHost("early")
	early.Shell("ip address flush dev eth0")
	early.Write("muster.toml", "[jobtracker]\nlisten = '"+early.Address+":8021'\n")
	expectRestart("jobtracker", startUnit(t, early.User, "jobtracker"), true)
}

func TestTheUnitsDaemonsReloadAndStopBySignal(t *testing.T) {
	admin, operator := harness.New(t), harness.New(t)
	const listen = "[jobtracker]\nlisten = '" + harness.AnyPort + "'\n"
	admin.Write("muster.toml", listen)
	jt := startUnit(t, admin, "jobtracker")
	operator.Write("muster.toml", "[tasktracker]\nwork_dir = 'work'\n")
	operator.Env = []string{"MUSTER_JOIN=" + jt.AwaitJoinToken()}
	tracker := startUnit(t, operator, "tasktracker")
	tracker.Await("joined")

	reload := func(daemon string, p *harness.Process) {
		check(t, exec.Command("sh", "-c", strings.ReplaceAll(unitSetting(t, daemon, "ExecReload"), "${MAINPID}", fmt.Sprint(p.PID()))).Run())
	}
	for _, c := range []struct {
		u                    *harness.User
		daemon               *harness.Process
		name, settings, list string
	}{
		{admin, jt, "jobtracker", listen + "[queues.reloaded]\nstate = 'running'\n", "queue"},
		{operator, tracker, "tasktracker", "[tasktracker]\nwork_dir = 'work'\nlabels = ['reloaded']\n", "tracker"},
	} {
		c.u.Write("muster.toml", "nonsense")
		reload(c.name, c.daemon)
		c.daemon.Await("old settings")
		c.u.Write("muster.toml", c.settings)
		reload(c.name, c.daemon)
		harness.Eventually(t, "the new settings", func() bool { return strings.Contains(admin.Run(c.list, "list").Stdout, "reloaded") })
	}
	stop(t, tracker)
	stop(t, jt)
}
