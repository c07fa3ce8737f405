// Package worker is the main loop of the processes in which a TaskTracker runs attempts, and the protocol between the
// two. Every job's program links it.
//
// A worker serves one job, and runs its attempts one after another. It reads [Request] messages from one pipe and
// writes [Reply] messages to another, which leaves stdout and stderr to the user's code. Each attempt must find the
// worker as if it were new. So the worker restores its folder and environment before an attempt, and kills all the
// processes that the attempt started before it reports the result. When the tracker's pipe closes, the worker kills
// them too and exits.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/muster-mr/muster/internal/base/heap"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/exec/proctree"
	"github.com/muster-mr/muster/internal/proto/gobstream"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

// Serve does what the tracker started this process for, and then exits. Call it when [task.WorkerEnv] is set.
func Serve(run task.Runner) {
	role := os.Getenv(task.WorkerEnv)
	switch role {
	case proctree.SupervisorRole:
		proctree.Supervise()
	case Role:
		serve(run)
	default:
		fmt.Fprintf(os.Stderr, "this program speaks worker protocol %s, but %s asks for %q: build it with the cluster's version of Muster\n", Role, task.WorkerEnv, role)
		os.Exit(1)
	}
}

func serve(run task.Runner) {
	proctree.BecomeSubreaper("muster-worker")
	heap.ForStreams()
	conn := gobstream.NewConn(inherit(requestFD), inherit(replyFD))
	w := &worker{run: run, replies: &replier{conn: conn}, pid: os.Getpid()}
	go w.quitOnHangUp()
	for {
		var request Request
		if conn.Receive(&request) != nil {
			w.quit()
		}
		if request.Job != nil {
			w.job, w.workspace.Workspace = request.Job, request.Site
			if len(w.job.Secrets) > 0 {
				go w.replies.watchStorage()
			}
		}
		if request.Secrets != nil {
			storage.Renew(w.job.Secrets, request.Secrets)
		}
		for _, output := range request.MapOutputs {
			w.feed.Add(output)
		}
		if request.Task != nil {
			current := &attempt{task: request.Task, replies: w.replies, workspace: &w.workspace, feed: &w.feed}
			// Only a reduce, or an attempt with secrets to renew, gets requests while it runs. Other attempts run in this
			// goroutine, which saves two thread switches.
			if current.task.Attempt.Task.Kind == mr.Reduce || len(w.job.Secrets) > 0 {
				go w.runAttempt(current)
			} else {
				w.runAttempt(current)
			}
		}
	}
}

// quitOnHangUp ends the worker, even in the middle of an attempt, when the tracker's end of the pipe closes.
func (w *worker) quitOnHangUp() {
	pipe := []unix.PollFd{{Fd: requestFD, Events: unix.POLLHUP}}
	for {
		if _, err := unix.Poll(pipe, -1); !errors.Is(err, unix.EINTR) {
			w.quit()
		}
	}
}

func (w *worker) quit() {
	// Block all replies first. Otherwise an attempt whose processes are being killed might still report success.
	w.replies.mu.Lock()
	proctree.KillDescendants(w.pid)
	os.Exit(1)
}

// inherit opens a pipe from the tracker, and keeps it from the processes that attempts start. The file stays in
// blocking mode, which is cheaper here than Go's poller.
func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "tracker")
}

type worker struct {
	run       task.Runner
	job       *task.JobContext
	workspace workspace
	feed      task.Feed
	replies   *replier
	pid       int
	// busy is held through an attempt and the clean-up that follows its last reply.
	busy sync.Mutex
}

func (w *worker) runAttempt(a *attempt) {
	w.busy.Lock()
	defer w.busy.Unlock()
	w.replies.begin(a)
	result, err := w.runFresh(a)
	end := &End{Result: result, Clean: proctree.KillDescendants(w.pid)}
	if failure, ok := errors.AsType[*mr.Failure](err); ok {
		end.Failure = failure
	} else if err != nil {
		end.Failure = &mr.Failure{Cause: storage.CauseOf(err, mr.CauseError), Message: err.Error()}
	}
	if end.Failure != nil && end.Failure.Cause == mr.CauseStorage {
		fmt.Fprintln(os.Stderr, "muster:", end.Failure.Message)
	}
	w.replies.send(a, Reply{End: end})
	if folder.StampOf(a.task.ScratchDir) != (folder.Stamp{}) {
		_ = folder.Remove(a.task.ScratchDir) // Anything left is removed with the job's folder.
	}
}

func (w *worker) runFresh(a *attempt) (_ mr.Result, err error) {
	if err := a.RenewFolder(); err != nil {
		return mr.Result{}, err
	}
	defer task.Recover(os.Stderr, &err)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return w.run(ctx, w.job, a.task, a)
}
