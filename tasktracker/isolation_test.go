package tasktracker

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/shuffle"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

func newJoinedRig(t *testing.T, access Access) *rig {
	if access == Isolated {
		need.Root(t)
	}
	t.Parallel()
	r := prepareRig(t)
	r.options.Access, r.options.Settings.Users = access, []string{"ana"}
	r.check(os.Chmod(filepath.Dir(r.options.Dir), 0o711))
	r.check(os.Chmod(r.options.Dir, 0o711))
	r.start()
	r.accept()
	return r
}

func TestARestrictedTrackerAsksForItsOwnUsersOnly(t *testing.T) {
	r := newJoinedRig(t, Restricted)
	expect(t, "restriction", fmt.Sprint(r.hello.Tracker.Restricted, r.hello.Tracker.Users), "true [ana]")
	expect(t, "uid", r.succeed(mapOf(r.script("id -u", "user.name=ana"), 0)), fmt.Sprint(os.Geteuid()))
}

func TestARootTrackerRefusesRootAndUsersWithoutAccounts(t *testing.T) {
	r := newJoinedRig(t, Isolated)
	expect(t, "restricted", r.hello.Tracker.Restricted, false)
	j := r.script("true", "user.name=root")
	r.fail(mapOf(j, 0), mr.CauseSetup, "--allow-root")
	r.fail(attemptOf(j, mr.Commit, 0), mr.CauseSetup, "--allow-root")
	for _, name := range []string{"no-such-user", "0", "1", "", "--help"} {
		r.fail(mapOf(r.script("true", "user.name="+name), 0), mr.CauseSetup, "has no account")
	}
	r.check(os.Chmod(r.options.Dir, 0o700))
	r.fail(mapOf(r.script("true", "user.name=daemon"), 0), mr.CauseSetup, "chmod o+x", r.options.Dir)
}

func TestARootTrackerKeepsUsersApart(t *testing.T) {
	r := newJoinedRig(t, Isolated)
	spec := job.Spec{
		Files: []job.File{r.file("in", ""), r.archive("word", "secret")},
		Entry: `cat made; id -un; echo $USER; id -G | tr ' ' '\n' | grep -cx 0
			echo data > $OUT; echo $OUT $PWD/in $(readlink lib)/word >&2`,
	}
	j := r.job(spec, "user.name=daemon", "muster.job.setup=id -un > made", "muster.job.setup.files=in")
	expect(t, "accounts, and root groups", r.succeed(mapOf(j, 0)), "daemon\ndaemon\ndaemon\n0")
	expect(t, "account of a commit", r.succeed(attemptOf(r.script("id -un", "user.name=daemon"), mr.Commit, 0)), "daemon")
	paths := strings.TrimSpace(r.log(mapOf(j, 0)))
	const count = " 2>&1 | grep -c 'Permission denied' || true"
	expect(t, "files closed to their user", r.succeed(mapOf(r.script("cat "+paths+count, "user.name=daemon"), 0)), "0")
	expect(t, "files closed to others", r.succeed(mapOf(r.script("cat "+paths+" "+r.options.Dir+"/logs/."+count, "user.name=nobody"), 0)), "4")
}

func TestARootTrackerFollowsNoSymlinkOfATask(t *testing.T) {
	r := newJoinedRig(t, Isolated)
	private := filepath.Join(t.TempDir(), "private")
	r.check(os.WriteFile(private, []byte("for root only"), 0o600))
	j := r.script(fmt.Sprintf(`ln -s %s $OUT; ln -s %s $SCRATCH; ln -s %[2]s link; test $INDEX = 0`, private, filepath.Dir(private)), "user.name=daemon")
	r.succeed(mapOf(j, 0))
	r.fail(mapOf(j, 1), mr.CauseError)
	_, answer := r.call(http.MethodPost, shuffle.Path, "secret of "+j.String(), fmt.Sprintf(`{"outputs": [{"attempt": %q}]}`, mapOf(j, 0)))
	expectWords(t, answer, "symbolic link")
	r.order(wire.Orders{Purge: []mr.JobID{j}})
	harness.Eventually(t, "the job's folder to go", func() bool { return r.glob("muster-scratch-*/job_*") == nil })
	content, _ := os.ReadFile(private)
	expect(t, "root's file", string(content), "for root only")
}
