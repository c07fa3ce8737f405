// Package harness runs the real muster binary for tests: commands, daemons and whole clusters, each test in
// folders of its own and on loopback ports that the system picks.
package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Timeout is how long a test waits for anything before it fails. It is generous, for loaded machines.
const Timeout = 90 * time.Second

var binary string

// Main builds the binary once and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // Commands would inherit nohup's setting, but not a handler.
	}
	dir, err := os.MkdirTemp("", "muster-bin")
	if err == nil {
		binary = filepath.Join(dir, "muster")
		err = errors.Join(os.Chmod(dir, 0o755), build("github.com/muster-mr/muster/cmd/muster", binary))
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// noteSources lists the folders of the binary's source. Go's cache of test results watches what a running test
// opens, so the tests run again when the binary changes.
var noteSources = sync.OnceFunc(func() {
	module, _ := exec.Command("go", "env", "GOMOD").Output() // The build has found it.
	for _, dir := range []string{"cmd", "conf", "examples", "internal", "jobtracker", "mapreduce", "plugins", "simulator", "taskscheduler", "tasktracker"} {
		_ = filepath.WalkDir(filepath.Join(filepath.Dir(string(module)), dir), func(_ string, _ fs.DirEntry, err error) error { return err })
	}
})

// build uses the flags of "make build", so that both share Go's build cache.
func build(pkg, output string, env ...string) error {
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", output, pkg)
	cmd.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	if log, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, log)
	}
	return nil
}

// Binary returns the path of the muster binary.
func Binary() string { return binary }

// Build compiles another program of this module, with additions to the environment, and returns its path.
func Build(t testing.TB, pkg string, env ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), filepath.Base(pkg))
	if err := build(pkg, output, env...); err != nil {
		t.Fatal(err)
	}
	return output
}

// User is somebody at a shell, with a working folder and a $MUSTER_HOME.
type User struct {
	t         testing.TB
	Dir, Home string
	// Env is added to the environment of every command.
	Env []string
	// Binary, if set, is another build of muster. Prefix is a command that runs it, such as "ip netns exec NAME".
	Binary string
	Prefix []string
	// Account, if set, is whom root runs the commands as.
	Account *syscall.Credential
}

// New returns a user with empty folders, whose jobs run embedded until a cluster is started.
func New(t testing.TB) *User {
	noteSources()
	return &User{t: t, Dir: t.TempDir(), Home: t.TempDir()}
}

// Command prepares a muster command without starting it.
func (u *User) Command(args ...string) *exec.Cmd {
	args = slices.Concat(u.Prefix, []string{cmp.Or(u.Binary, binary)}, args)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr = u.Dir, &syscall.SysProcAttr{Credential: u.Account}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "MUSTER_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Env = append(append(cmd.Env, "MUSTER_HOME="+u.Home), u.Env...)
	return cmd
}

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Try runs a command to its end, whatever its exit code.
func (u *User) Try(args ...string) Result {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.Command(args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	u.check(cmd.Start())
	defer time.AfterFunc(Timeout, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		u.check(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs a command that must succeed.
func (u *User) Run(args ...string) Result {
	u.t.Helper()
	result := u.Try(args...)
	if result.Code != 0 {
		u.t.Fatalf("muster %q: exit code %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result
}

// Path returns the absolute path of a name in the working folder. An absolute name stays as it is.
func (u *User) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.Dir, name)
}

// Write creates a file, and the folders above it.
func (u *User) Write(name, content string) {
	u.t.Helper()
	u.check(os.MkdirAll(filepath.Dir(u.Path(name)), 0o755))
	u.check(os.WriteFile(u.Path(name), []byte(content), 0o644))
}

// Read joins the files that match a pattern such as "out/part-*", in order of name. There must be one.
func (u *User) Read(pattern string) string {
	u.t.Helper()
	paths, _ := filepath.Glob(u.Path(pattern))
	if len(paths) == 0 {
		u.t.Fatalf("no file matches %s", pattern)
	}
	var all []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		u.check(err)
		all = append(all, content...)
	}
	return string(all)
}

func (u *User) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// Eventually waits until done returns true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
