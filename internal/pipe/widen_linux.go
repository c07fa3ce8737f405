package pipe

import (
	"os"

	"golang.org/x/sys/unix"
)

// capacity makes switches between processes rare, yet keeps a host of a hundred slots
// within the kernel's 64 MB of pipes for one user.
const capacity = 256 << 10

// widen enlarges a pipe if the kernel allows.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, capacity) }
