package virtual

import (
	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/protocol"
)

// InProcess is a scheduler in the caller's own process, where a debugger and the coverage tool reach it.
type InProcess struct{ session *taskscheduler.Session }

// NewInProcess returns a scheduler that waits for its first round.
func NewInProcess(newScheduler func() taskscheduler.TaskScheduler) *InProcess {
	return &InProcess{taskscheduler.NewSession(newScheduler)}
}

// Round implements [Scheduler]. Both ways pass through the protocol's form, so the scheduler sees what a plugin would.
func (p *InProcess) Round(round *protocol.Round) (*protocol.Answer, error) {
	answer, err := p.session.Handle(protocol.DecodeRound(protocol.EncodeRound(round)))
	if err != nil {
		return nil, err
	}
	return protocol.DecodeAnswer(protocol.EncodeAnswer(answer)), nil
}

// Close terminates the scheduler.
func (p *InProcess) Close() { p.session.Close() }
