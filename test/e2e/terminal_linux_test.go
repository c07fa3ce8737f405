package e2e

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

// newTerminal returns the screen of a pseudo-terminal, and the path by which a program writes to it.
func newTerminal(t *testing.T) (screen *os.File, path string) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	need.That(t, "a pseudo-terminal", err)
	t.Cleanup(func() { _ = screen.Close() })
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return screen, fmt.Sprint("/dev/pts/", number)
}

func TestATerminalIsShownTheJoinToken(t *testing.T) {
	t.Parallel()
	screen, path := newTerminal(t)
	admin := harness.New(t)
	admin.Prefix = []string{"sh", "-c", `exec "$@" >"$0"`, path}
	admin.Start("jobtracker", "--listen", harness.AnyPort)
	for lines := bufio.NewScanner(screen); lines.Scan(); {
		if _, shown, found := strings.Cut(lines.Text(), "--join "); found {
			if token := admin.Read(admin.Home + "/join.token"); shown+"\n" != token {
				t.Errorf("the terminal shows %q, and the token is %q", shown, token)
			}
			return
		}
	}
	t.Error("the JobTracker ended without saying how to join")
}
