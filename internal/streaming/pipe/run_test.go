package pipe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster-mr/muster/taskscheduler/model"
)

// command feeds args that many megabytes, and keeps its stdout.
func command(megabytes int, args ...string) (*Command, *bytes.Buffer) {
	var stdout bytes.Buffer
	return &Command{
		Name: "it", Args: args, Env: os.Environ(),
		Feed: func(w io.Writer) error {
			_, err := w.Write(bytes.Repeat([]byte("x\n"), megabytes<<19))
			return err
		},
		Consume: func(r io.Reader) error { _, err := io.Copy(&stdout, r); return err },
		Stderr:  func(r io.Reader) error { _, err := io.Copy(io.Discard, r); return err },
	}, &stdout
}

func TestAllThreeStreamsFlow(t *testing.T) {
	c, stdout := command(3, "awk", `{ print; print > "/dev/stderr" } NR == 200000 { exit }`)
	if err := c.Run(t.Context()); err != nil || stdout.Len() != 400_000 {
		t.Fatalf("read %d bytes, %v", stdout.Len(), err)
	}
}

func TestFullStderrDoesNotBlockAQuietStdout(t *testing.T) {
	c, stdout := command(0, "awk", `BEGIN { for (i = 0; i < 100000; i++) print i > "/dev/stderr"; print "done" }`)
	if err := c.Run(t.Context()); err != nil || stdout.String() != "done\n" {
		t.Fatalf("got %q, %v", stdout, err)
	}
}

func TestEndWithInputUnread(t *testing.T) {
	for script, want := range map[string]model.Failure{
		"exit 3":        {Cause: model.CauseExit, ExitCode: 3, Message: "it exited with code 3"},
		"kill -KILL $$": {Cause: model.CauseExit, Signal: "SIGKILL", Message: "it was killed by signal SIGKILL (killed)"},
	} {
		c, _ := command(4, "sh", "-c", script)
		if got, ok := errors.AsType[*model.Failure](c.Run(t.Context())); !ok || *got != want {
			t.Errorf("%s gave %+v", script, got)
		}
	}
}

func TestBackgroundChildDoesNotHoldTheCommand(t *testing.T) {
	t.Parallel()
	c, stdout := command(4, "sh", "-c", "exec 3<&0; sleep 600 <&3 & echo $!")
	err := c.Run(t.Context())
	pid, badOutput := strconv.Atoi(strings.TrimSpace(stdout.String()))
	if err != nil || badOutput != nil {
		t.Fatalf("got %q, %v", stdout, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the child should have been running still: %v", err)
	}
}

func TestSlowConsumerLosesNothing(t *testing.T) {
	r, w, _ := os.Pipe()
	defer r.Close()
	defer w.Close()
	fmt.Fprint(w, "left in the pipe")
	s := &stream{fd: int(r.Fd()), exit: &exit{}, crew: &crew{}}
	s.exit.deadline.Store(new(time.Time))
	if err := syscall.SetNonblock(s.fd, true); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(s); err != nil || string(got) != "left in the pipe" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestChattyBackgroundChildDoesNotHoldTheCommand(t *testing.T) {
	t.Parallel()
	c, _ := command(0, "sh", "-c", "while echo working; do :; done >&2 &")
	if err := c.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestErrorsAndCancellationKill(t *testing.T) {
	broken := errors.New("broken")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	for _, feed := range []func(io.Writer) error{
		func(io.Writer) error { return broken },
		func(io.Writer) error { cancel(broken); return nil },
	} {
		c, _ := command(0, "sleep", "600")
		c.Feed = feed
		if err := c.Run(ctx); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}

func TestStartingScripts(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		command, content string
		mode             os.FileMode
		want             string
	}{
		{"job", "#!/bin/sh\necho ran\n", 0o600, "ran\n"},
		{"job", "echo ran\n", 0o700, "ran\n"},
		{"job", "#!/bin/sh\r\necho ran\r\n", 0o700, "job has Windows line ends"},
		{"job", "#!/usr/bin/env sh\r\necho ran\r\n", 0o700, "job has Windows line ends"},
		{"job", "\xef\xbb\xbf#!/bin/sh\n", 0o700, "byte order mark"},
		{"job", "#!/no/python -u\n", 0o700, "needs /no/python, which this host lacks"},
		{"job", "#!/usr/bin/env no-python\n", 0o700, "needs no-python, which this host lacks"},
		{"job", "def f(): pass\n", 0o700, "job has no #! line, so sh ran it"},
		{"job", "\x7fELF\x00\x00", 0o700, "not a program for this host"},
		{"sh job", "true\r\n", 0o600, "job has Windows line ends"},
		{"sh other", "", 0o600, "no other in the task's folder"},
		{"other", "", 0o600, "no other in the task's folder or on this host's PATH"},
	} {
		os.Remove("job")
		if err := os.WriteFile("job", []byte(c.content), c.mode); err != nil {
			t.Fatal(err)
		}
		run, stdout := command(0, strings.Fields(c.command)...)
		if failure, ok := errors.AsType[*model.Failure](run.Run(t.Context())); ok {
			fmt.Fprint(stdout, failure.Message)
		}
		if !strings.Contains(stdout.String(), c.want) {
			t.Errorf("%s with %q gave %q, want %q", c.command, c.content, stdout, c.want)
		}
	}
}
