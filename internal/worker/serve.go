// Package worker is the main loop of the processes in which a TaskTracker runs attempts, and the protocol
// between the two. Every job's program links it.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/muster-mr/muster/internal/folder"
	"github.com/muster-mr/muster/internal/proctree"
	"github.com/muster-mr/muster/internal/task"
	"github.com/muster-mr/muster/internal/wire"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Serve does what the tracker started this process for, and then exits. Call it when [task.WorkerEnv] is set.
func Serve(run task.Runner) {
	switch role := os.Getenv(task.WorkerEnv); role {
	case proctree.KeeperRole:
		proctree.Keep()
	case Role:
		serve(run)
	default:
		fmt.Fprintf(os.Stderr, "this program speaks worker protocol %s, but %s asks for %q: build it with the cluster's version of Muster\n", Role, task.WorkerEnv, role)
		os.Exit(1)
	}
}

// serve reads requests while attempts run, so that it notices at once when the tracker is gone.
func serve(run task.Runner) {
	proctree.Adopt("muster-worker")
	conn := wire.NewConn(inherit(requestFD), inherit(replyFD))
	w := &worker{run: run, replies: &replier{conn: conn}, pid: os.Getpid()}
	attempts := make(chan *attempt, 1)
	go func() {
		for a := range attempts {
			w.carryOut(a)
		}
	}()
	var current *attempt
	for {
		var request Request
		if conn.Receive(&request) != nil {
			// An attempt whose processes are killed under it might yet call that a success, so silence it first.
			w.replies.mu.Lock()
			proctree.KillDescendants(w.pid)
			os.Exit(1)
		}
		if request.Job != nil {
			w.job, w.site.Site = request.Job, request.Site
		}
		if request.Task != nil {
			current = &attempt{task: request.Task, replies: w.replies}
			attempts <- current
		}
		if len(request.MapOutputs) > 0 {
			current.deliver(request.MapOutputs)
		}
	}
}

// inherit takes over a pipe, which the attempts' own processes must not get.
func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true) // On a descriptor that is no pipe, the first read fails too.
	return os.NewFile(uintptr(fd), "tracker")
}

type worker struct {
	run     task.Runner
	job     *task.Job
	site    site
	replies *replier
	pid     int
}

func (w *worker) carryOut(a *attempt) {
	w.replies.begin(a)
	result, err := w.runFresh(a)
	end := &End{Result: result, Clean: proctree.KillDescendants(w.pid)}
	if err != nil {
		var ok bool
		if end.Failure, ok = errors.AsType[*model.Failure](err); !ok {
			end.Failure = &model.Failure{Cause: model.CauseError, Message: err.Error()}
		}
	}
	w.replies.send(a, Reply{End: end})
	if a.task.ScratchDir != "" {
		_ = folder.Remove(a.task.ScratchDir) // Whatever stays goes with the job's folder.
	}
}

func (w *worker) runFresh(a *attempt) (_ model.Result, err error) {
	if err := w.site.restore(); err != nil {
		return model.Result{}, &model.Failure{Cause: model.CauseSetup, Message: "cannot prepare the task's folder: " + err.Error()}
	}
	defer func() {
		if value := recover(); value != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n\n%s", value, debug.Stack())
			line, _, _ := strings.Cut(fmt.Sprint("panic: ", value), "\n")
			err = &model.Failure{Cause: model.CauseExit, Message: line}
		}
	}()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return w.run(ctx, w.job, a.task, a)
}
