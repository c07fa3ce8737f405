//go:build interop && linux

package hosts_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

func TestASharedGroupServesEveryJob(t *testing.T) {
	need.Root(t)
	const submitter, service, team = 40001, 40002, 40003
	admin, operator, u := harness.New(t), harness.New(t).Share(), harness.New(t).Share()
	token := admin.JobTracker().JoinToken
	operator.Account = &syscall.Credential{Uid: service, Gid: service, Groups: []uint32{team}}
	operator.Start("tasktracker", "--join", token, "--work-dir", "work", "--users", "ann").Await("joined")
	u.Account = &syscall.Credential{Uid: submitter, Gid: team}
	u.Prefix = []string{"sh", "-c", `umask 002; exec "$@"`, "sh"}
	u.Run("login", admin.Token("--user", "ann"))
	u.Write("in", "line\n")
	for _, day := range []string{"hits/01", "hits/02"} {
		u.Run("streaming", "-input", "in", "-output", day, "-mapper", `sh -c 'cat; cd $mapreduce_task_output_dir; mkdir more; : >more/side'`)
	}
	check(t, filepath.Walk(u.Path("hits"), func(path string, info os.FileInfo, err error) error {
		if err == nil && (info.Mode()&0o666 != fs.FileMode(0o664) || info.Sys().(*syscall.Stat_t).Gid != team) {
			t.Errorf("%s is %v, of group %d", path, info.Mode(), info.Sys().(*syscall.Stat_t).Gid)
		}
		return err
	}))
	u.Run("fs", "-rm", "-r", "hits")
}
