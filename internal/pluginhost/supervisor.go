package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/taskscheduler/protocol"
)

// Rounds is the JobTracker's end of the conversation with a scheduler.
type Rounds interface {
	// News is signalled when Next may have a round.
	News() <-chan struct{}
	// Next returns the next round, or nil if there is nothing to say.
	Next() *protocol.Round
	// Decide takes the answer to the last round, and returns the proposals that were rejected.
	Decide(*protocol.Answer) []protocol.Rejection
	// Resync makes the next round a snapshot.
	Resync()
}

// Supervisor keeps a scheduler running and carries rounds to it.
type Supervisor struct {
	rounds   Rounds
	log      logrus.FieldLogger
	program  Program
	settings *protocol.Settings
	// started is closed once the first round is answered, or has failed with startErr.
	started  chan struct{}
	startErr error

	mu     sync.Mutex
	status api.Scheduler
}

// NewSupervisor finds the scheduler and reads its settings.
func NewSupervisor(settings conf.Scheduler, rounds Rounds, log logrus.FieldLogger) (*Supervisor, error) {
	program, err := Resolve(settings.Name, settings.PluginDir)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{rounds: rounds, log: log, program: program, started: make(chan struct{}), status: api.Scheduler{Name: program.Name}}
	if settings.Settings != "" {
		s.settings = &protocol.Settings{Path: settings.Settings}
		if s.settings.Content, err = os.ReadFile(settings.Settings); err != nil {
			return nil, fmt.Errorf("cannot read the scheduler's settings: %w", err)
		}
	}
	return s, nil
}

// Started waits until the scheduler has accepted its settings and a snapshot.
func (s *Supervisor) Started() error {
	<-s.started
	return s.startErr
}

// Status returns the scheduler's present state.
func (s *Supervisor) Status() api.Scheduler {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := s.status
	status.Recent = slices.Clone(status.Recent)
	return status
}

const restartPause = 100 * time.Millisecond

// Run serves until ctx ends, or the scheduler fails its first start.
func (s *Supervisor) Run(ctx context.Context) {
	process, err := s.start()
	s.startErr = err
	close(s.started)
	for s.startErr == nil {
		if err == nil {
			err = s.serve(ctx, process)
			process.Close()
		}
		if ctx.Err() != nil {
			return
		}
		s.log.WithError(err).Errorf("scheduler %s failed; restarting it", s.program.Name)
		time.Sleep(restartPause)
		s.note(func(status *api.Scheduler) { status.Restarts++ })
		process, err = s.start()
	}
}

func (s *Supervisor) start() (*Process, error) {
	process, err := Start(s.program, s.log)
	if err != nil {
		return nil, err
	}
	s.note(func(status *api.Scheduler) { status.PID = process.PID() })
	s.rounds.Resync()
	if err := s.exchange(process, s.rounds.Next()); err != nil {
		process.Close()
		return nil, err
	}
	return process, nil
}

func (s *Supervisor) serve(ctx context.Context, process *Process) error {
	for ctx.Err() == nil {
		if round := s.rounds.Next(); round == nil {
			select {
			case <-s.rounds.News():
			case <-ctx.Done():
			}
		} else if err := s.exchange(process, round); err != nil {
			return err
		}
	}
	return nil
}

func (s *Supervisor) exchange(process *Process, round *protocol.Round) error {
	if round.Reset {
		round.Settings = s.settings
	}
	sent := time.Now()
	answer, err := process.Round(round)
	if err != nil {
		return err
	}
	if answer.SettingsError != "" {
		return errors.New(answer.SettingsError)
	}
	latency := time.Since(sent)
	rejections := s.rounds.Decide(answer)
	s.note(func(status *api.Scheduler) {
		status.Rounds++
		status.RoundLatencyMicros += (float64(latency.Microseconds()) - status.RoundLatencyMicros) / float64(min(status.Rounds, 100))
		status.Rejections += int64(len(rejections))
	})
	return nil
}

func (s *Supervisor) note(edit func(*api.Scheduler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.status)
}
