package driver

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
)

// Env holds the protocol's version in the environment of a program that the command has started.
// The program reads replies, after a [Setting], from descriptor 3 and writes calls to descriptor 4.
const Env = "MUSTER_DRIVER"

const (
	version     = "1"
	repliesFile = 3
	callsFile   = 4
)

// sdkVersion rises when programs built on an earlier SDK could give a wrong result. A program carries its own
// code to read input, which must agree with the splits that the command plans. Programs from before version 1
// take xz, tar and UTF-16 files for plain text.
const sdkVersion = 1

// call is one of: a job to run, a request for a scratch folder or for stdin, the program's end.
type call struct {
	// SDK is the program's sdkVersion.
	SDK     int
	Run     *job.Request
	Scratch string
	// Stdin means that Scratch says where to save stdin.
	Stdin bool
	End   *ending
}

type ending struct {
	Error   string
	Refusal bool
	// Echo is set if the program ends with the error of one of its calls. It is that call's number, counted from 1.
	// The command then returns its own original error, whose type decides the exit code.
	Echo int
}

type reply struct {
	Counters []mr.Counter
	Path     string
	Error    string
}

// Spawn returns the Program that an executable holds. It shares this process's standard streams.
func Spawn(path string) Program {
	return func(ctx context.Context, setting Setting, command Command) error {
		theirReplies, replies, err := os.Pipe()
		if err != nil {
			return err
		}
		defer replies.Close()
		calls, theirCalls, err := os.Pipe()
		if err != nil {
			return errors.Join(err, theirReplies.Close())
		}
		defer calls.Close()
		child := exec.CommandContext(ctx, path, setting.Args...)
		child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
		child.Env, child.ExtraFiles = append(os.Environ(), Env+"="+version), []*os.File{theirReplies, theirCalls}
		if err := errors.Join(child.Start(), theirReplies.Close(), theirCalls.Close()); err != nil {
			return err
		}
		end, failures := answer(gob.NewDecoder(calls), gob.NewEncoder(replies), setting, command)
		if end == outdated {
			_ = child.Process.Kill() // It may have ended already.
			_ = child.Wait()
			return Refusal(path + " was built for an older Muster, and could misread its input: run `muster sdk update` in its module, and build it again")
		}
		replies.Close()
		return outcome(ctx, path, end, failures, child.Wait())
	}
}

// outdated is the ending of a program whose SDK is too old.
var outdated = &ending{}

// answer serves a program until it ends. It returns the outcome of each call.
func answer(calls *gob.Decoder, replies *gob.Encoder, setting Setting, command Command) (end *ending, failures []error) {
	for sent := replies.Encode(setting); sent == nil; {
		var c call
		switch {
		case calls.Decode(&c) != nil:
			return nil, failures
		case c.SDK < sdkVersion:
			return outdated, failures
		case c.End != nil:
			return c.End, failures
		}
		var r reply
		var err error
		switch {
		case c.Run != nil:
			r.Counters, err = command.Run(*c.Run)
		case c.Stdin:
			r.Path, err = command.Stdin(c.Scratch)
		default:
			r.Path, err = command.Scratch(c.Scratch)
		}
		failures = append(failures, err)
		if err != nil {
			r.Error = err.Error()
		}
		sent = replies.Encode(r)
	}
	return nil, failures
}

// outcome returns the error that a program has ended with. end is nil if it exited without saying how it ended.
func outcome(ctx context.Context, path string, end *ending, failures []error, exit error) error {
	switch {
	case end == nil && ctx.Err() != nil && len(failures) > 0 && failures[len(failures)-1] != nil:
		return failures[len(failures)-1]
	case end == nil && ctx.Err() != nil:
		return ctx.Err()
	case end == nil && exit != nil:
		return fmt.Errorf("%s: %w", path, exit)
	case end == nil && len(failures) == 0:
		return Refusal(path + " is not a Muster job: its main function must call mapreduce.Program.Main")
	case end == nil:
		return failures[len(failures)-1]
	case end.Echo > 0 && end.Echo <= len(failures):
		return failures[end.Echo-1]
	case end.Refusal:
		return Refusal(end.Error)
	case end.Error != "":
		return errors.New(end.Error)
	}
	return nil
}

// Serve runs program for the command that started this process, and tells the command how it ended.
// It returns an error only if it cannot talk to the command.
func Serve(program Program) error {
	if theirs := os.Getenv(Env); theirs != version {
		return fmt.Errorf("this program speaks version %s to the muster command, which speaks %s: run that Muster's `muster sdk update` in its module, and build it again", version, theirs)
	}
	// A process that the program starts must inherit neither the variable nor the pipes.
	os.Unsetenv(Env)
	syscall.CloseOnExec(repliesFile)
	syscall.CloseOnExec(callsFile)
	remote := &remote{replies: gob.NewDecoder(os.NewFile(repliesFile, "replies")), calls: gob.NewEncoder(os.NewFile(callsFile, "calls"))}
	var setting Setting
	if err := remote.replies.Decode(&setting); err != nil {
		return lost(err)
	}
	var end ending
	if err := program(context.Background(), setting, remote); err != nil {
		end = ending{Error: err.Error(), Refusal: errors.As(err, new(Refusal))}
		if failed, ok := errors.AsType[*callError](err); ok {
			end.Echo = failed.number
		}
	}
	return lost(remote.calls.Encode(call{SDK: sdkVersion, End: &end}))
}

func lost(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) {
		return errors.New("the muster command that started this program has gone")
	}
	return err
}

// remote is the Command at the other end of the pipes. It takes one call at a time.
type remote struct {
	mu      sync.Mutex
	replies *gob.Decoder
	calls   *gob.Encoder
	made    int
}

type callError struct {
	number int
	text   string
}

func (e *callError) Error() string { return e.text }

func (r *remote) Run(request job.Request) ([]mr.Counter, error) {
	reply, err := r.call(call{Run: &request})
	return reply.Counters, err
}

func (r *remote) Scratch(beside string) (string, error) {
	reply, err := r.call(call{Scratch: beside})
	return reply.Path, err
}

func (r *remote) Stdin(beside string) (string, error) {
	reply, err := r.call(call{Scratch: beside, Stdin: true})
	return reply.Path, err
}

func (r *remote) call(c call) (answer reply, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.made++
	c.SDK = sdkVersion
	err = r.calls.Encode(c)
	if err == nil {
		err = r.replies.Decode(&answer)
	}
	if err == nil && answer.Error != "" {
		err = &callError{r.made, answer.Error}
	}
	return answer, lost(err)
}
