package pluginhost

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/taskscheduler/protocol"
	"github.com/muster-mr/muster/taskscheduler/protocol/pb"
)

// Process is a running plugin with its one stream.
type Process struct {
	client *plugin.Client
	cmd    *exec.Cmd
	stream pb.Scheduler_ScheduleClient
	close  func()
}

// Start runs a plugin. What it prints goes to log.
func Start(program Program, log logrus.FieldLogger) (*Process, error) {
	cmd := exec.Command(program.Path)
	cmd.Env, cmd.SysProcAttr = os.Environ(), &syscall.SysProcAttr{Setpgid: true}
	if program.Builtin {
		cmd.Env = append(cmd.Env, BuiltinEnv+"="+program.Name)
	}
	output := log.WithField("scheduler", program.Name).Writer()
	ctx, cancel := context.WithCancel(context.Background())
	p := &Process{cmd: cmd, close: func() { cancel(); _ = output.Close() }}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: protocol.Handshake, Plugins: plugin.PluginSet{protocol.PluginName: &protocol.Plugin{}},
		Cmd: cmd, SkipHostEnv: true, AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off}), Stderr: output, SyncStdout: output, SyncStderr: output,
	})
	if err := p.connect(ctx); err != nil {
		p.Close()
		return nil, fmt.Errorf("scheduler %s did not start: %w", program.Name, err)
	}
	return p, nil
}

func (p *Process) connect(ctx context.Context) error {
	connection, err := p.client.Client()
	if err != nil {
		return err
	}
	dispensed, err := connection.Dispense(protocol.PluginName)
	if err != nil {
		return err
	}
	p.stream, err = dispensed.(pb.SchedulerClient).Schedule(ctx)
	return err
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Round sends a round and waits for its answer.
func (p *Process) Round(round *protocol.Round) (*protocol.Answer, error) {
	_ = p.stream.Send(protocol.EncodeRound(round)) // Recv returns the cause.
	answer, err := p.stream.Recv()
	if err != nil {
		return nil, err
	}
	return protocol.DecodeAnswer(answer), nil
}

// Close ends the process.
func (p *Process) Close() {
	p.client.Kill()
	p.close()
}
