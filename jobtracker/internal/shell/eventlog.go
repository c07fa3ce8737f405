package shell

import (
	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// logEvents writes the events of a step that an operator wants to read about. A lost tracker may take
// thousands of finished tasks with it, so those get a line for each job and cause.
func logEvents(log logrus.FieldLogger, events []modelevent.Event) {
	type loss struct {
		job   mr.JobID
		cause string
	}
	lost := map[loss]int{}
	for _, event := range events {
		if e, ok := event.(*modelevent.WinnerRevoked); ok {
			lost[loss{e.Attempt.Task.Job, e.Failure.Message}]++
		} else {
			logEvent(log, event)
		}
	}
	for l, tasks := range lost {
		log.WithFields(logrus.Fields{"job": l.job, "tasks": tasks, "cause": l.cause}).Warn("finished tasks must run again")
	}
}

func logEvent(log logrus.FieldLogger, event modelevent.Event) {
	switch e := event.(type) {
	case *modelevent.JobAdded:
		log.WithFields(logrus.Fields{"job": e.ID, "name": e.Name, "user": e.User, "queue": e.Queue, "maps": len(e.Splits), "reduces": e.Reduces}).Info("job admitted")
	case *modelevent.JobEnding:
		entry := log.WithFields(logrus.Fields{"job": e.Job, "outcome": e.Outcome})
		if e.Failure != nil {
			entry = entry.WithField("cause", e.Failure.Message)
		}
		entry.Info("job ending")
	case *modelevent.JobAvoids:
		if e.Avoidance == model.Unreliable && !e.Paused {
			log.WithFields(logrus.Fields{"job": e.Job, "tracker": e.Tracker}).Warn("the job has given up on a tracker")
		}
	case *modelevent.AttemptEnded:
		if e.State == mr.AttemptFailed || e.Failure != nil && e.Failure.Cause == mr.CauseStorage {
			log.WithFields(logrus.Fields{"attempt": e.Attempt, "host": e.Failure.Host, "cause": e.Failure.Message}).Warn("attempt failed")
		}
	case *modelevent.TrackerChanged:
		if e.State != model.TrackerActive {
			log.WithFields(logrus.Fields{"tracker": e.Name, "state": e.State, "reason": e.Reason}).Info("tracker takes no tasks")
		}
	case *modelevent.TrackerRemoved:
		log.WithField("tracker", e.Name).Info("tracker left")
	}
}
