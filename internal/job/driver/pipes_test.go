package driver

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
)

// TestMain makes the test binary the program too. Its argument says how it behaves.
func TestMain(m *testing.M) {
	if os.Getenv(Env) == "" {
		os.Exit(m.Run())
	}
	if os.Args[1] != "stranger" {
		if err := Serve(behave); err != nil {
			panic(err)
		}
	}
	syscall.Exit(0) // os.Exit would wait a second for the race detector
}

func behave(_ context.Context, setting Setting, command Command) error {
	switch setting.Args[0] {
	case "refuse":
		return Refusal("no")
	case "crash":
		syscall.Exit(7)
	case "old":
		_ = gob.NewEncoder(os.NewFile(callsFile, "calls")).Encode(struct{ Run *job.Request }{&job.Request{Entry: "interrupt"}})
		_, err := syscall.Read(repliesFile, make([]byte, 1))
		return err
	case "hang":
		_, _ = command.Run(job.Request{Entry: "interrupt"})
		_, err := syscall.Read(repliesFile, make([]byte, 1))
		return err
	}
	path, _ := command.Scratch("out\xff")
	counters, err := command.Run(job.Request{Entry: setting.Args[0], Output: path})
	if err != nil {
		return fmt.Errorf("wrapped: %w", err)
	}
	return fmt.Errorf("saw %q", counters[0].Name)
}

var errJob = errors.New("the job failed")

type command struct{ interrupt func() }

func (c command) Run(request job.Request) ([]mr.Counter, error) {
	switch request.Entry {
	case "fail":
		return nil, errJob
	case "interrupt":
		c.interrupt()
		return nil, context.Canceled
	}
	return []mr.Counter{{Name: request.Output}}, nil
}

func (command) Stdin(string) (string, error) { return "stdin", nil }

func (command) Scratch(beside string) (string, error) { return beside + ".tmp", nil }

func TestHowAProgramEnds(t *testing.T) {
	says := func(text string) func(error) bool {
		return func(err error) bool { return err != nil && strings.Contains(err.Error(), text) }
	}
	for behaviour, right := range map[string]func(error) bool{
		"run":      says(`saw "out\xff.tmp"`),
		"fail":     func(err error) bool { return errors.Is(err, errJob) },
		"refuse":   func(err error) bool { return errors.Is(err, Refusal("no")) },
		"old":      says("run `muster sdk update`"),
		"crash":    says("exit status 7"),
		"stranger": says("is not a Muster job"),
		"hang":     func(err error) bool { return errors.Is(err, context.Canceled) },
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		if err := Spawn(os.Args[0])(ctx, Setting{Args: []string{behaviour}}, command{interrupt}); !right(err) {
			t.Errorf("%s: %v", behaviour, err)
		}
		interrupt()
	}
}
