package schedulertest

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/simulator/virtual"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// logEntry is a line of the log. Lines that differ only in their task have the same summary.
type logEntry struct {
	at            time.Duration
	text, summary string
}

// Log returns what has happened since the last call, a line each: starts, kills, warnings, reservations,
// rejections, failures, and changes of jobs and trackers. J2.m3 is the fourth map of the second job
// submitted, and J2.m3.1 its second attempt.
func (c *Cluster) Log() string {
	var log strings.Builder
	for _, h := range c.takeEntries() {
		fmt.Fprintln(&log, h.text)
	}
	return log.String()
}

func (c *Cluster) takeEntries() []logEntry {
	happened := c.entries
	c.entries = nil
	return happened
}

func (c *Cluster) notef(format string, args ...any) {
	text := c.shorten(fmt.Sprintf(format, args...))
	c.entries = append(c.entries, logEntry{c.Elapsed(), text, text})
}

func (c *Cluster) noteAttempt(id model.AttemptID, verb, detail string) {
	text := fmt.Sprintf("%s: %s %s%s", c.attempt(id).Tracker, verb, c.attemptName(id), c.shorten(detail))
	summary := fmt.Sprintf("%s %s %s", verb, c.name(id.Task.Job), lowerCase(id.Task.Kind))
	c.entries = append(c.entries, logEntry{c.Elapsed(), text, summary})
}

func (c *Cluster) journal(events []modelevent.Event) {
	for _, event := range events {
		c.journalJob(event)
		c.journalAttempt(event)
		c.journalTracker(event)
	}
}

func (c *Cluster) journalJob(event modelevent.Event) {
	switch e := event.(type) {
	case *modelevent.JobAdded:
		c.byID[e.ID].model = c.Model().Job(e.ID)
		c.notef("%s admitted to %s", e.ID, e.Queue)
	case *modelevent.JobEnding:
		if e.Failure != nil {
			c.notef("%s is ending: %s", e.Job, e.Failure.Message)
		}
	case *modelevent.JobFinished:
		c.notef("%s %s", e.Job, lowerCase(c.byID[e.Job].model.State))
	case *modelevent.JobAvoids:
		verdict := [...]string{model.NotAvoided: "sound", model.Slow: "slow", model.Unreliable: "unreliable"}[e.Avoidance]
		if e.Paused {
			verdict = "without storage"
		}
		c.notef("%s finds %s %s", e.Job, e.Tracker, verdict)
	case *modelevent.BackupWanted:
		if e.Gain > 0 {
			c.notef("%s wants a backup", c.attemptName(model.AttemptID{Task: e.Task}))
		}
	}
}

func (c *Cluster) journalAttempt(event modelevent.Event) {
	switch e := event.(type) {
	case *modelevent.AttemptStarted:
		if e.Attempt.Task.Kind.Scheduled() {
			c.started = append(c.started, c.attempt(e.Attempt))
		}
		c.noteAttempt(e.Attempt, "start", placement(c.attempt(e.Attempt)))
	case *modelevent.AttemptWarned:
		if e.KillAt.IsZero() {
			c.noteAttempt(e.Attempt, "spare", "")
		} else {
			c.noteAttempt(e.Attempt, "warn", fmt.Sprintf(" of a kill at %s", e.KillAt.Sub(virtual.Start)))
		}
	case *modelevent.AttemptStopping:
		c.noteAttempt(e.Attempt, "kill", ": "+e.Failure.Message)
	case *modelevent.AttemptEnded:
		if e.State != model.AttemptSucceeded && c.attempt(e.Attempt).Stopping == model.AttemptRunning {
			c.noteAttempt(e.Attempt, lowerCase(e.State), ": "+e.Failure.Message)
		}
	case *modelevent.WinnerRevoked:
		c.noteAttempt(e.Attempt, "revoke", ": "+e.Failure.Message)
	}
}

func (c *Cluster) journalTracker(event modelevent.Event) {
	switch e := event.(type) {
	case *modelevent.TrackerReserved:
		if e.Job == 0 {
			c.notef("%s: release the %s reservation", e.Tracker, lowerCase(e.Kind))
		} else {
			c.notef("%s: reserve for a %s of %s", e.Tracker, lowerCase(e.Kind), e.Job)
		}
	case *modelevent.TrackerChanged:
		if e.State > model.TrackerDisconnected {
			c.notef("%s is %s", e.Name, lowerCase(e.State))
		}
	case *modelevent.TrackerRemoved:
		c.notef("%s is lost", e.Name)
	}
}

// placement remarks on an attempt's locality, and whether it is a backup.
func placement(attempt *model.Attempt) (remarks string) {
	if attempt.Locality != model.Anywhere {
		remarks += " " + lowerCase(attempt.Locality)
	}
	if attempt.Backup {
		remarks += " backup"
	}
	return remarks
}

// lowerCase turns NODE_LOCAL into node-local.
func lowerCase(value fmt.Stringer) string {
	return strings.ReplaceAll(strings.ToLower(value.String()), "_", "-")
}

// attempt finds an attempt even after its job has retired.
func (c *Cluster) attempt(id model.AttemptID) *model.Attempt {
	for _, attempt := range c.byID[id.Task.Job].model.Tasks(id.Task.Kind)[id.Task.Index].Attempts {
		if attempt.Number == id.Number {
			return attempt
		}
	}
	return nil
}

func (c *Cluster) name(id model.JobID) string {
	if s := c.byID[id]; s != nil {
		return s.name
	}
	return id.String()
}

func (c *Cluster) attemptName(id model.AttemptID) string {
	name := c.name(id.Task.Job) + "." + lowerCase(id.Task.Kind)
	if id.Task.Kind.Scheduled() {
		name = fmt.Sprintf("%s.%c%d", c.name(id.Task.Job), lowerCase(id.Task.Kind)[0], id.Task.Index)
	}
	if id.Number > 0 {
		name += fmt.Sprint(".", id.Number)
	}
	return name
}

var longID = regexp.MustCompile(`\b(job_\d+_\d+|attempt_\d+_\d+_[a-z]_\d+_\d+)\b`)

// shorten replaces the ids in a text by the log's names.
func (c *Cluster) shorten(text string) string {
	return longID.ReplaceAllStringFunc(text, func(id string) string {
		if job, err := mr.ParseJobID(id); err == nil {
			return c.name(job)
		}
		if attempt, err := mr.ParseAttemptID(id); err == nil {
			return c.attemptName(attempt)
		}
		return id
	})
}
