// Package pipe runs a user's command as a filter, serving its three streams at once.
package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/muster-mr/muster/taskscheduler/model"
)

// Command is a program with what serves its streams. Feed, Consume and Stderr may run at once or
// in that order, so none may wait for another.
type Command struct {
	// Name starts the messages about it.
	Name string
	// AnyExit makes every exit a success.
	AnyExit bool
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

// Run runs the command to its end. If it cannot start or does not exit with 0, the error is a
// [*model.Failure]. An error from one of the streams kills the command, and is returned instead.
func (c *Command) Run(ctx context.Context) error {
	ends, err := open()
	if err != nil {
		return os.NewSyscallError("pipe", err)
	}
	defer unix.Close(ends[0])
	exited := &exit{pipe: ends, done: make(chan struct{})}
	process, own, err := c.start()
	if err != nil {
		exited.announce()
		return &model.Failure{Cause: model.CauseSetup, Message: fmt.Sprintf("%s cannot start: %v", c.Name, err)}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })() // it may have exited
	var duties crew
	serve := func(fd int, use func(*stream) error) func() {
		return func() {
			defer unix.Close(fd)
			if err := use(&stream{fd: fd, exit: exited, crew: &duties}); err != nil && !errors.Is(err, errUnread) {
				cancel(err)
				_ = process.Kill() // before the pipe closes, so that the command cannot take its input for complete
			}
		}
	}
	var state *os.ProcessState
	duties.work(
		serve(own[0], func(s *stream) error { return c.Feed(s) }),
		serve(own[1], func(s *stream) error { return c.Consume(s) }),
		serve(own[2], func(s *stream) error { return c.Stderr(s) }),
		func() {
			state, err = process.Wait()
			exited.announce()
		})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	if state.Success() || c.AnyExit {
		return nil
	}
	return c.exitFailure(state)
}

// start returns the process and this side's ends of its stdin, stdout and stderr.
func (c *Command) start() (process *os.Process, own []int, err error) {
	var child []*os.File
	for i := 0; i < 3 && err == nil; i++ {
		var ends [2]int
		if ends, err = open(); err == nil {
			if i == 0 {
				ends[0], ends[1] = ends[1], ends[0]
			}
			own, child = append(own, ends[0]), append(child, os.NewFile(uintptr(ends[1]), "pipe"))
			defer child[i].Close()
			err = unix.SetNonblock(ends[0], true)
		}
	}
	if err == nil {
		process, err = spawn(c.Args, &os.ProcAttr{Env: c.Env, Files: child})
	}
	if err != nil {
		for _, fd := range own {
			unix.Close(fd)
		}
	}
	return process, own, err
}

func (c *Command) exitFailure(state *os.ProcessState) error {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		name := unix.SignalName(status.Signal())
		return &model.Failure{Cause: model.CauseExit, Signal: name, Message: fmt.Sprintf("%s was killed by signal %s (%v)", c.Name, name, status.Signal())}
	}
	message := fmt.Sprintf("%s exited with code %d", c.Name, state.ExitCode())
	if reason := c.diagnose(state.ExitCode()); reason != "" {
		message += ": " + reason
	}
	return &model.Failure{Cause: model.CauseExit, ExitCode: state.ExitCode(), Message: message}
}
