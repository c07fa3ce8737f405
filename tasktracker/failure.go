package tasktracker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/exec/proctree"
	"github.com/muster-mr/muster/tasktracker/internal/machine"
)

// stopReason says why the tracker stopped an attempt, and in which state to report it.
type stopReason struct {
	state   mr.AttemptState
	failure mr.Failure
}

func (e *stopReason) Error() string { return e.failure.Message }

func killed(cause mr.Cause, message string) *stopReason {
	return &stopReason{mr.AttemptKilled, mr.Failure{Cause: cause, Message: message}}
}

var (
	killOrdered    = killed(mr.CauseRequested, "the JobTracker ordered it killed")
	jobEnded       = killed(mr.CauseSuperseded, "its job has ended")
	trackerStopped = killed(mr.CauseTrackerLost, "its tracker was stopped")
	orphaned       = killed(mr.CauseTrackerLost, "its tracker was without a JobTracker for longer than orphan_time")
	diskLost       = killed(mr.CauseDisk, "the tracker's scratch folder stopped working")
)

// excerptSize bounds the part of a log that is sent with a failure, and messageSize bounds the failure's message.
const (
	excerptSize = 4 << 10
	messageSize = 2 << 10
)

// failureOf cleans up after an attempt that ended with an error, and returns the state and the failure to report. An
// attempt whose disk broke, or is still full without its files, counts as killed and not as failed, because the task is
// not to blame.
func (t *tracker) failureOf(a *attempt, err error) (mr.AttemptState, *mr.Failure) {
	a.removeFiles()
	why, stopped := errors.AsType[*stopReason](err)
	outOfService := false
	if !stopped && a.disk != nil {
		outOfService = !t.checkDisks().Usable
		if a.disk.Lost() || a.workDisk != nil && a.workDisk.Lost() {
			why, stopped = diskLost, true
		}
	}
	if stopped && why.state == mr.AttemptKilled {
		return why.state, &why.failure
	}
	failure := mr.Failure{Cause: mr.CauseSetup, Message: err.Error()}
	if given, ok := errors.AsType[*mr.Failure](err); ok {
		failure = *given
	} else if stopped {
		failure = why.failure
	} else if machine.IsDiskFull(err) {
		failure.Cause = mr.CauseDisk
	}
	t.noteOOMKill(a, &failure)
	if failure.Cause == mr.CauseDisk {
		t.clearDiskOf(a)
	}
	failure.Message = oneLine(failure.Message)
	if failure.Cause == mr.CauseDisk && outOfService {
		return mr.AttemptKilled, &failure
	}
	failure.Stderr = cmp.Or(failure.Stderr, excerpt(a.log.Tail()))
	if conf.FailuresPercent[mr.Map].Get(a.job.Properties) > 0 {
		failure.Input = a.task.Split.DescribeAll() // The job may succeed without this input, so name all of it.
	} else if failure.Input == "" || len(a.task.Split.Pieces) == 1 {
		failure.Input = a.task.Split.Describe()
	}
	t.log.WithField("attempt", a.Attempt).Infof("failed: %s", failure.Message)
	return mr.AttemptFailed, &failure
}

// oneLine turns text that a user's program may have written into one bounded line of valid UTF-8.
func oneLine(text string) string {
	text = strings.ReplaceAll(strings.TrimSpace(text[:min(len(text), messageSize)]), "\n", "; ")
	return strings.ToValidUTF8(text, "\uFFFD")
}

// crash describes the death of a worker in the middle of an attempt.
func (a *attempt) crash(exit proctree.Exit) *mr.Failure {
	failure := &mr.Failure{Cause: mr.CauseExit, ExitCode: exit.Code, Signal: exit.Signal, Message: "the task's process " + exit.String()}
	trace := goTrace(a.log.Tail())
	switch {
	case exit.PeakMemory > 0:
		failure.Cause = mr.CauseMemory
		failure.Message = fmt.Sprintf("the task was killed at a peak of %d MB of memory, with a limit of %d MB: raise %s",
			(exit.PeakMemory+1<<20-1)>>20, a.MemoryLimitMB, a.memoryProperty())
	case exit.Error != "":
		failure.Cause = mr.CauseSetup
	case exit.Code == 0 && exit.Signal == "":
		failure.Message += " before the task was done"
	case trace != "":
		failure.Message, _, _ = strings.Cut(trace, "\n")
		failure.Stderr = trace
	}
	return failure
}

// goTrace returns the start of the Go runtime's crash report in a log, or "". The rest of such a report is about other
// goroutines.
func goTrace(log []byte) string {
	log = append([]byte{'\n'}, log...)
	start := max(bytes.LastIndex(log, []byte("\npanic: ")), bytes.LastIndex(log, []byte("\nfatal error: ")))
	if start < 0 || !bytes.Contains(log[start:], []byte("\ngoroutine ")) {
		return ""
	}
	return strings.ToValidUTF8(string(log[start+1:min(len(log), start+excerptSize)]), "\uFFFD")
}

// excerpt returns the last whole lines of a log.
func excerpt(log []byte) string {
	if len(log) > excerptSize {
		log = log[len(log)-excerptSize:]
		if _, rest, _ := bytes.Cut(log, []byte{'\n'}); len(rest) > 0 {
			log = rest
		}
	}
	return strings.ToValidUTF8(string(log), "\uFFFD")
}
