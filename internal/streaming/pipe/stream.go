package pipe

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A stream that has moved bulk bytes is worth a wider pipe and batches.
	bulk = 32 << 10
	// longestBatch is the most time that a stream lets bytes, or room for them, gather.
	longestBatch = 2 * time.Millisecond
	// linger is how long a stream may stay open after the command has exited. That lets a process
	// substitution finish, while a daemon left in the background cannot hold up the task.
	linger = time.Second
	// largestPipe is the most that a command can make a pipe hold without privileges.
	largestPipe = 1 << 20
)

var errUnread = errors.New("the command has stopped reading")

// exit tells the streams that the command has exited.
type exit struct {
	// pipe loses its writing end and done closes, which wakes the streams that wait.
	pipe     [2]int
	done     chan struct{}
	deadline atomic.Pointer[time.Time]
}

func (e *exit) announce() {
	e.deadline.Store(new(time.Now().Add(linger)))
	unix.Close(e.pipe[1])
	close(e.done)
}

func (e *exit) overdue() bool {
	deadline := e.deadline.Load()
	return deadline != nil && time.Now().After(*deadline)
}

// stream is this side of one of a command's pipes, for one goroutine.
//
// Most programs read and write 4 KB at a time. Were each such call to wake this process, the switches would
// cost a tenth of a job's processor time. So a busy stream stays out of Go's poller, and when it must wait it
// first lets a batch gather. The end of the command cuts that short.
type stream struct {
	fd   int
	exit *exit
	crew *crew

	moved, capacity int
	// busySince is when moved passed bulk.
	busySince time.Time
	// late counts the bytes read after the deadline.
	late int
}

// Read ends, after the deadline, as soon as the pipe is empty: nothing that the command itself wrote is lost.
func (s *stream) Read(p []byte) (int, error) {
	for tries := 0; ; tries++ {
		late := s.exit.overdue()
		n, err := read(s.fd, p)
		switch {
		case n > 0 && s.late <= largestPipe:
			if s.count(n); late {
				s.late += n
			}
			return n, nil
		case n >= 0 || late:
			return 0, io.EOF
		case !errors.Is(err, unix.EAGAIN):
			return 0, os.NewSyscallError("read", err)
		}
		s.await(unix.POLLIN, tries)
	}
}

func (s *stream) Write(p []byte) (written int, _ error) {
	for tries := 0; written < len(p); tries++ {
		n, err := write(s.fd, p[written:])
		switch {
		case errors.Is(err, unix.EPIPE) || s.exit.deadline.Load() != nil:
			return written, errUnread
		case err == nil:
			written, tries = written+n, -1
			s.count(n)
		case errors.Is(err, unix.EAGAIN):
			s.await(unix.POLLOUT, tries)
		default:
			return written, os.NewSyscallError("write", err)
		}
	}
	return written, nil
}

func (s *stream) count(n int) {
	if s.moved += n; s.moved >= bulk && s.busySince.IsZero() {
		s.busySince, s.capacity = time.Now(), widen(s.fd)
		s.crew.spread()
	}
}

// await waits for a batch at the first try, and for events at later ones.
func (s *stream) await(events int16, tries int) {
	fds := []unix.PollFd{{Fd: int32(s.fd), Events: events}, {Fd: int32(s.exit.pipe[0]), Events: unix.POLLIN}}
	timeout := -time.Millisecond
	if s.crew.solo() {
		if fds, timeout = fds[:1], time.Until(s.crew.soloEnd); timeout < time.Millisecond {
			s.crew.spread()
			return
		}
	} else if deadline := s.exit.deadline.Load(); deadline != nil {
		fds, timeout = fds[:1], max(time.Until(*deadline), 0)+time.Millisecond
	} else if batch := s.batchTime(); tries == 0 && batch >= time.Millisecond {
		select {
		case <-time.After(batch):
		case <-s.exit.done:
		}
		return
	}
	_, _ = unix.Poll(fds, int(timeout.Milliseconds())) // the caller's next try reports any error
}

// batchTime returns how long the command takes to move half the pipe, at its pace so far.
func (s *stream) batchTime() time.Duration {
	if s.capacity == 0 {
		return 0
	}
	return min(time.Duration(float64(time.Since(s.busySince))*float64(s.capacity/2)/float64(s.moved)), longestBatch)
}
