package pluginhost

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"github.com/sirupsen/logrus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/rounds"
	"github.com/muster-mr/muster/internal/proto/schedrpc"
	"github.com/muster-mr/muster/internal/proto/schedrpc/pb"
)

const (
	startTimeout = 15 * time.Second
	// timePerItem extends the timeout of a large round, such as a snapshot.
	timePerItem = 100 * time.Microsecond
	// terminateGrace is how long a scheduler's Terminate may take.
	terminateGrace = time.Second
	maxAnswerBytes = 256 << 20
)

// Process is a running plugin with its one stream. No call waits for it longer than a timeout.
type Process struct {
	// RoundTimeout is how long an answer may take, besides a little for each event, offer and new task.
	RoundTimeout time.Duration

	child  *child
	client *plugin.Client
	stream pb.Scheduler_ScheduleClient
	// ctx ends with the reason that the host gave up on the plugin.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timeout stallTimer
	closed  sync.Once
	// inRound is held while an answer is awaited. A stream may have only one reader: a second could wait for ever.
	inRound sync.Mutex
}

var errTimeout = errors.New("it did not answer in time: it hangs, or is stopped")

// ErrKilled means that something else has killed the plugin, such as a kernel short of memory. It may well start next time.
var ErrKilled = errors.New("its process ended (signal: killed)")

// Start runs a plugin. What it prints goes to log.
func Start(program Program, log logrus.FieldLogger) (*Process, error) {
	p := &Process{RoundTimeout: startTimeout}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	output := newOutput(log.WithField("scheduler", program.Name), func() { p.cancel(errors.New("it floods its log")) })
	p.child = &child{cmd: exec.Command(program.Path), output: output, exited: make(chan struct{}), kill: func() {}}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: schedrpc.Handshake, Plugins: plugin.PluginSet{schedrpc.PluginName: &schedrpc.Plugin{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, SkipHostEnv: true, StartTimeout: startTimeout,
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off}), SyncStdout: output, SyncStderr: output,
		GRPCDialOptions: schedrpc.DialOptions(), UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.child.cmd.Env, p.child.socketDir = append(environment(program), template.Env...), socketDir
			return p.child, nil
		},
	})
	p.timeout.onTimeout = func() { p.cancel(errTimeout) }
	p.timeout.start(startTimeout)
	defer p.timeout.stop()
	if err := p.connect(); err != nil {
		err = fmt.Errorf("scheduler %s did not start: %w", program.Name, p.explain(err))
		p.Close()
		return nil, err
	}
	return p, nil
}

// socketParent is short enough for the 107 bytes of a socket's path.
func socketParent() string {
	if dir := os.TempDir(); len(dir) < 60 {
		return dir
	}
	return "/tmp"
}

// environment is the JobTracker's own, without its credentials.
func environment(program Program) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return conf.LooksSecret(name) || name == builtinEnv
	})
	if program.Builtin {
		env = append(env, builtinEnv+"="+program.Name)
	}
	return env
}

func (p *Process) connect() error {
	if _, err := p.client.Start(); err != nil {
		return explainHandshake(err)
	}
	// go-plugin's own calls have no deadline, and fail only once the process is gone.
	context.AfterFunc(p.ctx, p.child.kill)
	connection, err := p.client.Client()
	if err != nil {
		return err
	}
	dispensed, err := connection.Dispense(schedrpc.PluginName)
	if err != nil {
		return err
	}
	p.stream, err = dispensed.(pb.SchedulerClient).Schedule(p.ctx, grpc.MaxCallRecvMsgSize(maxAnswerBytes))
	return err
}

func explainHandshake(err error) error {
	text := err.Error()
	switch {
	case strings.Contains(text, "incompatible API version"):
		return fmt.Errorf("it speaks another version of the scheduler protocol than this Muster's %d: %s", schedrpc.Version, UpdateAdvice)
	case strings.Contains(text, "timeout while waiting"):
		return fmt.Errorf("it printed no handshake line within %s: a scheduler's main must call taskscheduler.Serve", startTimeout)
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%w: if the file is there, its #! line names a missing interpreter or ends in CRLF", err)
	}
	return err
}

// PID returns the process id.
func (p *Process) PID() int { return p.child.cmd.Process.Pid }

// Exited is closed when the process has ended. [Process.Err] then says why.
func (p *Process) Exited() <-chan struct{} { return p.child.exited }

// Err says why the process has ended.
func (p *Process) Err() error { return p.explain(errors.New("it has ended")) }

// Round sends a round and waits for its answer. After an error the process is of no more use.
func (p *Process) Round(round *rounds.Round) (*rounds.Answer, error) {
	p.inRound.Lock()
	defer p.inRound.Unlock()
	p.timeout.start(p.RoundTimeout + time.Duration(itemsOf(round))*timePerItem)
	defer p.timeout.stop()
	p.child.output.forgetSlowRound()
	_ = p.stream.SendMsg(round) // RecvMsg returns the cause.
	answer := &rounds.Answer{}
	err := p.stream.RecvMsg(answer)
	if err != nil {
		err = p.explain(err)
	} else if round.Reset && answer.KeepsMirror && p.hasOutdatedSDK() {
		err = ErrOutdated
	}
	if err != nil {
		p.cancel(err)
		return nil, err
	}
	return answer, nil
}

// ErrOutdated refuses a scheduler whose SDK is too old.
var ErrOutdated = errors.New("it was built for an older Muster, and cannot follow every job of this one: " + UpdateAdvice)

// UpdateAdvice says what to do with a scheduler that was built for another version of Muster.
const UpdateAdvice = "run `muster sdk update` in its module, and build it again"

// hasOutdatedSDK reports whether the plugin's mirror is that of an SDK which is too old. A plugin in another
// language sends no version either, so the executable must also be seen to link the SDK.
func (p *Process) hasOutdatedSDK() bool {
	header, _ := p.stream.Header() // It has come with the answer.
	version, _ := strconv.Atoi(strings.Join(header.Get(schedrpc.MirrorHeader), ""))
	if version >= schedrpc.MirrorVersion {
		return false
	}
	build, err := buildinfo.ReadFile(p.child.cmd.Path)
	isSDK := func(module *debug.Module) bool { return module.Path == "github.com/muster-mr/muster" }
	return err == nil && (isSDK(&build.Main) || slices.ContainsFunc(build.Deps, isSDK))
}

// itemsOf counts what a scheduler has to work through: events, offers, and the tasks of new jobs.
func itemsOf(round *rounds.Round) int {
	items := len(round.Events) + len(round.Offers)
	for _, job := range round.Candidates {
		items += job.TaskCount()
	}
	for _, event := range round.Events {
		if added, ok := event.(*modelevent.JobAdded); ok {
			items += added.TaskCount()
		}
	}
	return items
}

// explain replaces a symptom with its cause: the host gave up, the scheduler returned an error, or its process died.
func (p *Process) explain(symptom error) error {
	if cause := context.Cause(p.ctx); cause != nil {
		printed := p.child.output.lastLines()
		if errors.Is(cause, errTimeout) && strings.HasPrefix(printed, schedrpc.SlowRoundPrefix) {
			return fmt.Errorf("%w; %s", errTimeout, printed)
		}
		return cause
	}
	if s, ok := status.FromError(symptom); ok && s.Code() != codes.Unavailable {
		return errors.New(s.Message())
	}
	if p.child.cmd.Process == nil {
		return symptom
	}
	select {
	case <-p.child.exited:
	case <-time.After(200 * time.Millisecond):
		return symptom
	}
	text := symptom.Error()
	if p.stream == nil && !strings.Contains(text, "Unrecognized remote") && !strings.Contains(text, "exited before") {
		return symptom
	}
	ended := fmt.Errorf("its process ended (%s)", p.child.cmd.ProcessState)
	if p.child.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		ended = ErrKilled
	}
	if printed := p.child.output.lastLines(); printed != "" {
		return fmt.Errorf("%w after printing:\n%s", ended, printed)
	}
	if p.stream == nil && !errors.Is(ended, ErrKilled) {
		return fmt.Errorf("%w without a word: a scheduler's main must call taskscheduler.Serve", ended)
	}
	return ended
}

// Close lets the scheduler terminate, unless a round is in flight, and then ends the process and all that it started.
func (p *Process) Close() { p.closed.Do(p.close) }

func (p *Process) close() {
	if p.stream != nil && p.ctx.Err() == nil && p.inRound.TryLock() {
		p.timeout.start(terminateGrace)
		_ = p.stream.CloseSend()
		_, _ = p.stream.Recv()
		p.timeout.stop()
		p.inRound.Unlock()
	}
	p.cancel(errors.New("it was closed"))
	p.child.kill()
	if p.child.cmd.Process != nil {
		<-p.child.exited
	}
	_ = os.RemoveAll(p.child.socketDir)
	go p.client.Kill() // With the process gone this only frees the connection, but it has no deadline.
}
