package tasktracker

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/exec/worker"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/tasktracker/internal/machine"
	"github.com/muster-mr/muster/tasktracker/internal/tasklog"
)

// attempt is a running attempt. One goroutine takes it from its launch to its report.
type attempt struct {
	wire.Launch
	job *jobState
	log *tasklog.Log
	// ctx ends when the tracker stops the attempt. Its cause is then a [*stopReason].
	ctx    context.Context
	cancel context.CancelCauseFunc
	// done is closed once the attempt's report is waiting for the next heartbeat.
	done chan struct{}
	// oomKills is the host's count of kills for lack of memory when the attempt was launched.
	oomKills int64

	// These belong to the attempt's goroutine. A commit or abort has neither disk nor dir.
	task task.Task
	// disk holds the attempt's output and spills. workDisk holds its worker's folder, and may differ if the worker was
	// reused.
	disk, workDisk *machine.Disk
	dir            jobDir
	// variables are the environment variables that the job sets for a Go program's tasks of this kind.
	variables []string
	result    mr.Result

	// The tracker's lock guards the rest. silence is the time since the worker last replied. It grows only while
	// inWorker is set, so waiting for the job's files cannot time an attempt out.
	progress task.Progress
	inWorker bool
	silence  time.Duration
}

func (a *attempt) stop(why *stopReason) { a.cancel(why) }

// isTask reports whether the attempt is a map or a reduce, and not a commit or an abort.
func (a *attempt) isTask() bool { return a.Attempt.Task.Kind.Scheduled() }

// execute runs an attempt, and returns when all processes that it started are gone.
func (t *tracker) execute(a *attempt) error {
	environment, err := t.prepareAttempt(a)
	if err != nil {
		return err
	}
	for a.ctx.Err() == nil {
		w, reused, err := t.workerFor(a, environment)
		if err != nil {
			return err
		}
		// An idle worker may have died unnoticed, which is no fault of this attempt.
		if err := t.runIn(w, a, reused); !errors.Is(err, errNotDelivered) {
			return err
		}
	}
	return context.Cause(a.ctx)
}

// prepareAttempt gives the attempt its input and its place on disk, and returns the environment for its worker. A
// commit or an abort needs none of these, nor any shipped file, so it works even if the job's files or setup are
// broken.
func (t *tracker) prepareAttempt(a *attempt) (*jobEnvironment, error) {
	j, id := a.job, a.Attempt
	a.task = task.Task{Attempt: id, Winners: a.Winners, Gaps: a.Gaps}
	owner, err := j.account()
	if err != nil {
		return nil, err
	}
	if !a.isTask() {
		return t.baseEnvironment(owner), nil
	}
	environment, err := t.awaitEnvironment(a, owner)
	if err != nil {
		return nil, err
	}
	a.variables = environment.variables[id.Task.Kind]
	if id.Task.Kind == mr.Map && j.Splits != "" {
		if id.Task.Index >= len(environment.splits) {
			return nil, &mr.Failure{Cause: mr.CauseInput, Permanent: true, Message: fmt.Sprintf("the job lists only %d splits", len(environment.splits))}
		}
		a.task.Split = environment.splits[id.Task.Index]
	}
	a.disk = t.scratch.Pick()
	if a.disk == nil {
		return nil, diskLost
	}
	a.dir, err = j.dirOn(a.disk, owner, t.linkDir)
	if err != nil {
		return nil, err
	}
	if id.Task.Kind == mr.Map && j.Reduces > 0 {
		a.task.OutputFile = filepath.Join(a.dir.path, id.String()+".out")
	}
	return environment, nil
}

var errNotDelivered = errors.New("the worker did not take the attempt")

// runIn runs an attempt in a worker. Afterwards the worker is idle if the attempt succeeded, and gone otherwise.
func (t *tracker) runIn(w *workerProcess, a *attempt, reused bool) error {
	a.workDisk = w.disk
	if a.isTask() {
		// All attempts of a worker use one name. Most never create the folder, and the kernel finds out faster that a
		// name it has seen before is absent.
		a.task.ScratchDir = a.dir.path + "/" + w.name + ".scratch"
	}
	w.output.attach(a.log)
	cancelKill := context.AfterFunc(a.ctx, w.tree.Kill)
	t.recordReply(a, &worker.Reply{})
	end, err := w.run(a, func(reply *worker.Reply) { t.recordReply(a, reply) })
	wasKilled := !cancelKill()
	if !wasKilled && end != nil && end.Failure == nil && end.Clean {
		w.output.detach()
		t.makeIdle(w)
		a.result = end.Result
		return nil
	}
	w.stop()
	exit := w.tree.Wait()
	w.output.detach()
	switch {
	case wasKilled:
		return context.Cause(a.ctx)
	case end == nil && reused && errors.Is(err, errNotDelivered):
		return err
	case end == nil || exit.PeakMemory > 0:
		return a.crash(exit)
	case end.Failure != nil:
		return end.Failure
	}
	a.result = end.Result
	return nil
}

// recordReply records a reply from an attempt's worker, which also shows that the attempt is alive.
func (t *tracker) recordReply(a *attempt, reply *worker.Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a.progress, a.silence, a.inWorker = reply.Progress, 0, reply.End == nil
	if reply.FetchFailure != nil {
		t.pending.FetchFailures = append(t.pending.FetchFailures, *reply.FetchFailure)
		t.sendSoon()
	}
}

// finish reports an attempt whose processes are gone.
func (t *tracker) finish(a *attempt, err error) {
	report := wire.AttemptReport{ID: a.Attempt, State: mr.AttemptSucceeded, Result: a.result}
	if err != nil {
		report.State, report.Failure = t.failureOf(a, err)
	}
	a.log.Close()
	a.cancel(nil)

	t.mu.Lock()
	defer t.mu.Unlock()
	defer close(a.done)
	purged := t.jobs[a.job.ID] != a.job
	if err == nil && a.task.OutputFile != "" && !purged {
		if a.disk.Lost() {
			report = wire.AttemptReport{ID: a.Attempt, State: diskLost.state, Failure: &diskLost.failure}
		} else {
			a.job.outputs[a.Attempt] = mapOutput{a.disk, a.task.OutputFile, a.result.OutputBytes}
			a.disk.Kept.Add(a.result.OutputBytes)
		}
	}
	report.Progress = a.progress
	t.totals.ended[a.Attempt.Task.Kind][report.State].Add(1)
	delete(t.running, a.Attempt)
	if !purged {
		t.ended[a.Attempt] = report
	}
	t.pending.Attempts = append(t.pending.Attempts, report)
	t.sendSoon()
}

// removeFiles removes what an unsuccessful attempt has written.
func (a *attempt) removeFiles() {
	for _, path := range []string{a.task.ScratchDir, a.task.OutputFile} {
		if path != "" {
			_ = folder.Remove(path) // Anything left is removed with the job's folder.
		}
	}
}
