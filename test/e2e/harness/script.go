package harness

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs the testscript files in dir, each with muster on its PATH and a $MUSTER_HOME of its own.
// They have two more commands:
//
//	dev [ARGS]            start "muster dev" until the script ends
//	exits CODE COMMAND    run a command that must end with this exit code
func Scripts(t *testing.T, dir string) {
	type userKey struct{}
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			user := New(env.T().(testing.TB))
			user.Dir = env.WorkDir
			env.Values[userKey{}] = user
			env.Setenv("MUSTER_HOME", user.Home)
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			// The script's own TMPDIR is too long a path for a Unix socket.
			env.Setenv("TMPDIR", os.TempDir())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"dev":   func(ts *testscript.TestScript, _ bool, args []string) { ts.Value(userKey{}).(*User).Dev(args...) },
			"exits": exits,
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND [ARGS]")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
