// Package need decides what happens to a test whose machine lacks something. The test is skipped, unless the folder
// "shared" lies beside the checkout. That marks the project's own machines, where every test must run, so there it fails.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// checkout is found before a test can change the working folder.
var checkout = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

var shared = filepath.Join(checkout, "../shared")

// Path returns the absolute path of a file of the checkout.
func Path(name string) string { return filepath.Join(checkout, name) }

// That ends the test if err, which came from an attempt to get what it needs, is not nil.
func That(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if _, absent := os.Stat(shared); absent != nil {
		t.Skipf("it needs %s: %v", what, err)
	}
	t.Fatalf("it needs %s: %v", what, err)
}

// Shared returns the files that match a pattern in the folder "shared", and ends the test if there are none.
func Shared(t testing.TB, pattern string) []string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(shared, pattern))
	if len(files) == 0 {
		That(t, filepath.Join(shared, pattern), os.ErrNotExist)
	}
	return files
}

// Root ends the test unless root runs it.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		That(t, "root", os.ErrPermission)
	}
}

// Command runs a command that provides or checks what the test needs, and ends the test if it fails.
func Command(t testing.TB, args ...string) {
	t.Helper()
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	That(t, strings.TrimSpace(strings.Join(args, " ")+"\n"+string(output)), err)
}

// Debian installs Debian's packages, unless they are there.
func Debian(t testing.TB, packages ...string) {
	t.Helper()
	Command(t, append([]string{Path("test/debian")}, packages...)...)
}
