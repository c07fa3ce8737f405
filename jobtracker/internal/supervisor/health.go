package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/rounds"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/jobtracker/pluginhost"
)

const (
	// failureWindow is how long a failure counts towards the fallback.
	failureWindow = 5 * time.Minute
	// maxRejectedAnswers is how many answers in a row may have nothing but rejected proposals.
	maxRejectedAnswers = 50
	// maxDrifts is how many resyncs a mirror may need within driftWindow.
	maxDrifts   = 5
	driftWindow = 10 * time.Second
	maxPause    = 5 * time.Second
)

// health records the current scheduler's recent faults.
type health struct {
	failures, drifts []time.Time
	rejectedAnswers  int
	// neglectedSince is when a job was first seen waiting on an idle cluster without a reason, and assignments
	// is the count of all assignments at that time.
	neglectedSince time.Time
	assignments    int64
	retryAt        time.Time
}

// within adds a time to a list, and drops those that are older than window.
func within(times []time.Time, now time.Time, window time.Duration) []time.Time {
	return append(slices.DeleteFunc(times, func(t time.Time) bool { return now.Sub(t) > window }), now)
}

// checkAnswer returns an error once a scheduler keeps drifting, or has all its proposals rejected.
// Asking for a task that a job turns out not to have is how a plugin without a mirror finds out, so it does not count.
// Nor does running into an outage of storage, which the mirror of an older SDK does not show.
func (h *health) checkAnswer(answer *rounds.Answer, rejections []rounds.Rejection, now time.Time) error {
	if answer.Drifted {
		h.drifts = within(h.drifts, now, driftWindow)
		if len(h.drifts) > maxDrifts {
			h.drifts = nil
			return errors.New("its mirror of the cluster keeps drifting: does it change what it reads? If it was built for an older Muster, " + pluginhost.UpdateAdvice)
		}
		return nil
	}
	outage := slices.ContainsFunc(rejections, func(r rounds.Rejection) bool { return r.Reason == core.RejectedForStorage })
	if len(rejections) < len(answer.Proposals) || outage {
		h.rejectedAnswers = 0
	} else if slices.ContainsFunc(answer.Proposals, func(p rounds.Proposal) bool { return p.Action != rounds.AssignNext }) {
		h.rejectedAnswers++
		if h.rejectedAnswers >= maxRejectedAnswers {
			h.rejectedAnswers = 0
			return fmt.Errorf("all its proposals in %d answers were rejected, the last (%s) because %s", maxRejectedAnswers, answer.Proposals[0], rejections[0].Reason)
		}
	}
	return nil
}

// neglectError means that a scheduler leaves jobs waiting without a reason. A restart would not cure that.
type neglectError struct{ error }

// periodicCheck looks for a changed settings file, and work that the scheduler neglects.
func (s *Supervisor) periodicCheck() error {
	if s.current.process == nil {
		return nil
	}
	if err := s.followSettings(); err != nil {
		return err
	}
	h, job, limit := &s.health, s.rounds.Neglected(), s.config.NeglectTime.Duration
	var assignments int64
	s.updateStatus(func(status *api.Scheduler) { assignments = status.Assignments })
	if job == 0 || limit == 0 || assignments != h.assignments || h.neglectedSince.IsZero() {
		h.neglectedSince, h.assignments = time.Now(), assignments
	} else if time.Since(h.neglectedSince) >= limit {
		h.neglectedSince = time.Time{}
		return neglectError{fmt.Errorf("it left %s waiting on an idle cluster for %s without giving a reason", job, limit)}
	}
	return nil
}

// handleFailure ends a failed scheduler, and arranges its restart or the fallback.
func (s *Supervisor) handleFailure(cause error) {
	h, name, now := &s.health, s.current.program.Name, time.Now()
	s.log.WithError(cause).WithField("scheduler", name).Error("the scheduler failed")
	s.current.stop()
	s.rounds.Resync()
	s.updateStatus(func(status *api.Scheduler) { status.PID, status.LastFailure = 0, cause.Error() })
	h.failures = within(h.failures, now, failureWindow)
	h.retryAt = now.Add(min(time.Duration(len(h.failures)-1)*50*time.Millisecond, maxPause))
	switch {
	case errors.As(cause, new(neglectError)):
		cause = fmt.Errorf("scheduler %s was replaced: %w", name, cause)
	case len(h.failures) >= s.config.MaxFailures:
		cause = fmt.Errorf("scheduler %s was replaced after %d failures; the last time, %w", name, len(h.failures), cause)
	default:
		return
	}
	if fallback, err := pluginhost.Resolve(s.config.Fallback, s.config.PluginDir); err == nil && fallback == s.current.program {
		return
	}
	if err := s.fallBack(cause); err != nil {
		s.log.WithError(err).Error("the fallback scheduler failed too")
	}
}

func (s *Supervisor) fallBack(cause error) error {
	if err := s.switchTo(Choice{Name: s.config.Fallback}); err != nil {
		return err
	}
	s.updateStatus(func(status *api.Scheduler) { status.Fallback = cause.Error() })
	s.log.WithError(cause).WithField("scheduler", s.current.program.Name).Error("running the fallback scheduler until `muster scheduler swap` or `muster admin refresh`")
	return nil
}

func (s *Supervisor) restart() error {
	s.updateStatus(func(status *api.Scheduler) { status.Restarts++ })
	if err := s.current.start(s.config, s.log); err != nil {
		return err
	}
	return s.install(s.current)
}
