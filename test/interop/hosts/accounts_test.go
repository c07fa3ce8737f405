//go:build interop && linux

package hosts_test

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

// person logs in under one of the accounts that every Debian host has.
func person(t *testing.T, admin *harness.User, name string) *harness.User {
	account, err := user.Lookup(name)
	check(t, err)
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	u := harness.New(t).Share()
	u.Account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	u.Run("login", admin.Token("--user", name))
	return u
}

func script(u *harness.User, text string, more ...string) []string {
	u.Write("in", "line\n")
	u.Write("task.sh", "#!/bin/sh\n"+text+"\n")
	return append([]string{"streaming", "-input", "in", "-output", "out", "-files", "task.sh", "-mapper", "task.sh"}, more...)
}

func TestARootTrackerRunsEachUsersTasksUnderTheirAccount(t *testing.T) {
	need.Root(t)
	admin, operator := harness.New(t), harness.New(t).Share()
	admin.Write(admin.Home+"/muster.toml", "[jobtracker.tls]\non_loopback = true\n")
	token := admin.JobTracker().JoinToken
	operator.Env = []string{"MUSTER_JOIN=" + token}
	tracker := operator.Start("tasktracker", "--join", token, "--work-dir", "work", "--map-slots", "2")
	tracker.Await("joined")
	first, second := person(t, admin, "daemon"), person(t, admin, "nobody")

	held := first.Start(script(first, `cd -P . && pwd > $DIR/at.new && mv $DIR/at.new $DIR/at
until [ -e $DIR/go ]; do sleep 0.05; done; id -un`, "-cmdenv", "DIR="+first.Dir, "-D", "user.name=root")...)
	harness.Eventually(t, "the first user's task", func() bool { _, err := os.Stat(first.Path("at")); return err == nil })
	second.Run(script(second, fmt.Sprintf(`id -un
cat %s/task.sh >/dev/null && echo reads the neighbour
{ env; cat /proc/%[2]d/environ /proc/%[2]d/cmdline; } | grep -qa muster1 && echo finds the join token
exit 0`, strings.TrimSpace(first.Read("at")), tracker.PID()))...)
	first.Write("go", "")
	if code := held.Wait(); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	for name, u := range map[string]*harness.User{"daemon": first, "nobody": second} {
		info, err := os.Stat(u.Path("out/part-00000"))
		check(t, err)
		if got, owner := strings.TrimSpace(u.Read("out/part-*")), info.Sys().(*syscall.Stat_t).Uid; got != name || owner != u.Account.Uid {
			t.Errorf("the task of %s says %q, and its output belongs to uid %d", name, got, owner)
		}
	}

	stranger := admin.Invite("no-such-account").Share()
	expectRefusal(t, stranger.Try(script(stranger, "true")...), "account")
	expectRefusal(t, admin.Try(script(admin, "true")...), "allow")
}
