package tasktracker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/exec/proctree"
	"github.com/muster-mr/muster/internal/exec/worker"
	"github.com/muster-mr/muster/internal/proto/gobstream"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/tasktracker/internal/machine"
)

// exitTimeout is how long a worker that has closed its pipe may take to exit by itself.
const exitTimeout = 5 * time.Second

// workerProcess is the tracker's handle on a worker. It has one owner at a time: an attempt, or the list of idle
// workers.
type workerProcess struct {
	name    string
	tree    *proctree.Tree
	conn    *gobstream.Conn
	sending sync.Mutex
	replies *os.File
	output  *outputPipe
	startOptions
	// released is closed when its owner has finished with the worker.
	released chan struct{}

	// The rest is set when the worker is given its job.
	job *jobState
	// disk holds its working folder; nil for a worker that was started for a commit or abort.
	disk *machine.Disk
	// first holds the job and the workspace until they are sent, with the first attempt.
	first worker.Request
	// feedPosition is how far the worker has been sent the job's map outputs. It keeps them for its later reduces.
	feedPosition int
	// secrets are the renewed ones that the worker was last sent.
	secrets *map[string]string
	idleFor time.Duration
}

// startOptions are fixed when a worker's process starts, so only attempts with the same options can reuse it.
type startOptions struct {
	memoryLimitMB int64
	variables     []string
}

func (a *attempt) startOptions() startOptions { return startOptions{a.MemoryLimitMB, a.variables} }

// canRun reports whether a worker of the attempt's job can run it. A commit or an abort ignores the variables.
func (w *workerProcess) canRun(a *attempt) bool {
	return w.memoryLimitMB == a.MemoryLimitMB && (!a.isTask() || slices.Equal(w.variables, a.variables))
}

// startWorker starts a worker that has no job yet. The caller must call assignJob or closeWhenGone.
func (t *tracker) startWorker(environment *jobEnvironment, options startOptions, log io.Writer) (*workerProcess, error) {
	spec := proctree.Command{
		Path:        environment.program,
		Args:        []string{"muster", "worker"},
		Env:         withVariables(withVariables(environment.env, options.variables...), task.WorkerEnv+"="+worker.Role),
		Account:     environment.owner.Credential(),
		MemoryLimit: options.memoryLimitMB << 20,
		Cgroup:      t.cgroup,
	}
	theirRequests, requests, requestErr := os.Pipe()
	replies, theirReplies, replyErr := os.Pipe()
	defer theirRequests.Close()
	defer theirReplies.Close()
	w := &workerProcess{
		name: "worker-" + rand.Text()[:8], conn: gobstream.NewConn(replies, requests), replies: replies,
		startOptions: options, released: make(chan struct{}),
	}
	err := errors.Join(requestErr, replyErr)
	if err == nil {
		w.tree, w.output, err = startTree(spec, log, theirRequests, theirReplies)
	}
	if err != nil {
		_, _ = requests.Close(), replies.Close()
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	return w, nil
}

// assignJob gives a new worker the job of its first attempt.
func (w *workerProcess) assignJob(a *attempt, environment *jobEnvironment) {
	workspace := worker.Workspace{Files: environment.files, Env: withVariables(environment.env, storage.RoleVariables(a.job.Secrets)...)}
	if a.isTask() {
		workspace.Dir = filepath.Join(a.dir.path, w.name)
		workspace.Env = withVariables(withVariables(workspace.Env, "TMPDIR="+filepath.Join(a.dir.short, w.name)), a.variables...)
	}
	w.job, w.disk, w.first = a.job, a.disk, worker.Request{Job: &a.job.JobContext, Site: workspace}
	a.job.users.Go(func() {
		w.closeWhenGone()
		if workspace.Dir != "" {
			_ = folder.Remove(workspace.Dir) // Anything left is removed with the job's folder.
		}
	})
}

// closeWhenGone closes the worker's pipes once it has died and been released.
func (w *workerProcess) closeWhenGone() {
	<-w.tree.Done()
	// If only the supervisor has died, closing this pipe ends the worker.
	_ = w.conn.Close()
	_ = w.replies.SetReadDeadline(time.Now().Add(exitTimeout))
	<-w.released
	_ = w.replies.Close()
	w.output.close()
}

// run sends an attempt to the worker, and passes each reply to onReply until the last one.
func (w *workerProcess) run(a *attempt, onReply func(*worker.Reply)) (*worker.End, error) {
	request := w.first
	w.first, request.Task, request.Secrets = worker.Request{}, &a.task, w.unsentSecrets()
	isReduce := a.Attempt.Task.Kind == mr.Reduce
	if isReduce {
		request.MapOutputs = a.job.feed.Take(&w.feedPosition)
	}
	if w.send(&request) != nil {
		w.awaitExit()
		return nil, errNotDelivered
	}
	if isReduce {
		defer meanwhile(w.feed)()
	}
	if len(a.job.Secrets) > 0 {
		defer meanwhile(w.forwardSecrets)()
	}
	for {
		var reply worker.Reply
		if err := w.conn.Receive(&reply); err != nil {
			w.awaitExit()
			return nil, err
		}
		onReply(&reply)
		if reply.End != nil {
			return reply.End, nil
		}
	}
}

func (w *workerProcess) send(request *worker.Request) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	return w.conn.Send(request)
}

// meanwhile runs a function in the background until stop is called.
func meanwhile(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// feed sends map outputs to the running reduce.
func (w *workerProcess) feed(ctx context.Context) {
	for {
		outputs, err := w.job.feed.Await(ctx, &w.feedPosition)
		if err != nil || w.send(&worker.Request{MapOutputs: outputs}) != nil {
			return
		}
	}
}

// forwardSecrets sends the running attempt each renewal of its job's secrets.
func (w *workerProcess) forwardSecrets(ctx context.Context) {
	for {
		renewal := w.job.renewal.Next()
		if secrets := w.unsentSecrets(); secrets != nil && w.send(&worker.Request{Secrets: secrets}) != nil {
			return
		}
		select {
		case <-renewal:
		case <-ctx.Done():
			return
		}
	}
}

// unsentSecrets returns the job's renewed secrets, once.
func (w *workerProcess) unsentSecrets() map[string]string {
	latest := w.job.renewed.Load()
	if latest == w.secrets {
		return nil
	}
	w.secrets = latest
	return *latest
}

// awaitExit gives a dying worker time to exit by itself, so that the failure shows its real exit status.
func (w *workerProcess) awaitExit() {
	defer time.AfterFunc(exitTimeout, w.tree.Kill).Stop()
	<-w.tree.Done()
}

// stop kills a worker and releases it, without waiting.
func (w *workerProcess) stop() {
	w.tree.Kill()
	close(w.released)
}
