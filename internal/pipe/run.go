// Package pipe runs a user's command as a filter, serving its three streams at once.
package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster-mr/muster/taskscheduler/model"
)

// Command is a program with what serves its streams. Feed, Consume and Stderr run on different goroutines.
type Command struct {
	// Args[0] is looked for in the working folder, then on the PATH of Env.
	Args, Env []string
	// Feed writes stdin. A command may exit without reading it all: Feed then gets an error from the
	// writer, and should return it.
	Feed func(io.Writer) error
	// Consume reads stdout to its end.
	Consume func(io.Reader) error
	// Stderr reads stderr to its end.
	Stderr func(io.Reader) error
}

// linger is how long a stream may stay open after the command has exited. That lets a process
// substitution finish, while a daemon left in the background cannot hold up the task.
const linger = time.Second

// largestPipe is the most that a command can make a pipe hold without privileges.
const largestPipe = 1 << 20

var errUnread = errors.New("the command has stopped reading")

// Run runs the command to its end. If that is not an exit with 0, the error is a [*model.Failure] with
// [model.CauseExit]. An error from one of the streams kills the command, and is returned instead.
func (c *Command) Run(ctx context.Context) error {
	process, own, err := c.start()
	if err != nil {
		return err
	}
	defer closeAll(own[:])
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() {
		_ = process.Kill() // it may have exited
		closeAll(own[:])
	})()
	check := func(err error) {
		if err != nil && !errors.Is(err, errUnread) {
			cancel(err)
		}
	}
	var streams sync.WaitGroup
	streams.Go(func() {
		// After a failure stdin stays open until the kill, so the command cannot take its input for complete.
		if check(c.Feed(stdin{own[0]})); ctx.Err() == nil {
			own[0].Close()
		}
	})
	streams.Go(func() { check(c.Consume(&output{file: own[1], left: largestPipe})) })
	streams.Go(func() { check(c.Stderr(&output{file: own[2], left: largestPipe})) })
	state, err := process.Wait()
	own[0].Close()
	for _, file := range own[1:] {
		_ = file.SetReadDeadline(time.Now().Add(linger)) // it fails only once closed
	}
	streams.Wait()
	if err = errors.Join(context.Cause(ctx), err); err != nil {
		return err
	}
	return exitFailure(state)
}

// start returns the process and this side's ends of its stdin, stdout and stderr.
func (c *Command) start() (process *os.Process, own [3]*os.File, err error) {
	var child [3]*os.File
	defer closeAll(child[:])
	for i := 0; i < len(own) && err == nil; i++ {
		own[i], child[i], err = newPipe(i == 0)
	}
	if err == nil {
		widen(child[0])
		widen(child[1])
		process, err = spawn(c.Args, &os.ProcAttr{Env: c.Env, Files: child[:]})
	}
	if err != nil {
		closeAll(own[:])
	}
	return process, own, err
}

func newPipe(toChild bool) (own, child *os.File, err error) {
	own, child, err = os.Pipe()
	if toChild {
		own, child = child, own
	}
	return own, child, err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func exitFailure(state *os.ProcessState) error {
	status := state.Sys().(syscall.WaitStatus)
	switch {
	case state.Success():
		return nil
	case status.Signaled():
		name := unix.SignalName(status.Signal())
		return &model.Failure{Cause: model.CauseExit, Signal: name, Message: fmt.Sprintf("was killed by signal %s (%v)", name, status.Signal())}
	}
	return &model.Failure{Cause: model.CauseExit, ExitCode: state.ExitCode(), Message: fmt.Sprintf("exited with code %d", state.ExitCode())}
}

type stdin struct{ file *os.File }

func (s stdin) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) {
		err = errUnread
	}
	return n, err
}

// output is stdout or stderr. Past the deadline it yields what the pipe holds and then ends,
// so a slow consumer loses nothing that the command itself wrote.
type output struct {
	file *os.File
	late bool
	left int
}

func (o *output) Read(p []byte) (n int, err error) {
	if !o.late {
		if n, err = o.file.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		o.late = true
	}
	raw, err := o.file.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), p) })
	}
	if err == nil && (n <= 0 || o.left <= 0) {
		return 0, io.EOF
	}
	o.left -= n
	return n, err
}
