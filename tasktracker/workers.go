package tasktracker

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/muster-mr/muster/internal/folder"
	"github.com/muster-mr/muster/internal/proctree"
	"github.com/muster-mr/muster/internal/task"
	"github.com/muster-mr/muster/internal/wire"
	"github.com/muster-mr/muster/internal/worker"
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/tasktracker/scratch"
)

const (
	// idleWorkerTime is how long a worker waits for another attempt of its job.
	idleWorkerTime = 30 * time.Second
	// exitPatience is how long a worker that has closed its pipe may take to exit by itself.
	exitPatience = 5 * time.Second
)

// workerProcess is the tracker's end of a worker. One attempt at a time, or else the idle list, owns it.
type workerProcess struct {
	name   string
	tree   *proctree.Tree
	conn   *wire.Conn
	output *outputPipe
	job    *jobState
	// disk holds its working folder; nil for a worker that was started for a commit or abort.
	disk          *scratch.Disk
	memoryLimitMB int64
	// first is the part of the first request that is sent only once.
	first worker.Request
	// dismissed is closed when nobody uses the worker any more.
	dismissed chan struct{}
	idleFor   time.Duration
}

func (t *tracker) startWorker(a *attempt, kit *kit) (*workerProcess, error) {
	w := &workerProcess{name: "worker-" + rand.Text()[:8], job: a.job, disk: a.disk, memoryLimitMB: a.MemoryLimitMB, dismissed: make(chan struct{})}
	site := worker.Site{Files: kit.files, Env: kit.env}
	if a.isTask() {
		site.Dir = filepath.Join(a.dir, w.name)
	}
	w.first = worker.Request{Job: &a.job.Job, Site: site}
	spec := proctree.Spec{
		Path:        kit.program,
		Args:        []string{"muster", "worker", a.job.ID.String()},
		Env:         append(slices.Clip(kit.env), task.WorkerEnv+"="+worker.Role),
		Account:     kit.owner.Credential(),
		MemoryLimit: a.MemoryLimitMB << 20,
		Cgroup:      t.cgroup,
	}
	theirRequests, requests, requestErr := os.Pipe()
	replies, theirReplies, replyErr := os.Pipe()
	defer theirRequests.Close()
	defer theirReplies.Close()
	err := errors.Join(requestErr, replyErr)
	if err == nil {
		w.tree, w.output, err = startTree(spec, a.log, theirRequests, theirReplies)
	}
	if err != nil {
		_, _ = requests.Close(), replies.Close()
		return nil, err
	}
	w.conn = wire.NewConn(replies, requests)
	a.job.users.Go(func() {
		// Should the keeper alone have died, the closed pipe ends the worker.
		<-w.tree.Done()
		_ = requests.Close()
		_ = replies.SetReadDeadline(time.Now().Add(exitPatience))
		<-w.dismissed
		_ = replies.Close()
		w.output.close()
		if site.Dir != "" {
			_ = folder.Remove(site.Dir) // Whatever stays goes with the job's folder.
		}
	})
	return w, nil
}

// run hands an attempt over, and passes on each reply up to the last.
func (w *workerProcess) run(a *attempt, hear func(*worker.Reply)) (*worker.End, error) {
	request := w.first
	w.first, request.Task = worker.Request{}, &a.task
	if w.conn.Send(&request) != nil {
		w.awaitExit()
		return nil, errNotDelivered
	}
	if a.Attempt.Task.Kind == model.Reduce {
		defer w.feed(&a.job.feed)()
	}
	for {
		var reply worker.Reply
		if err := w.conn.Receive(&reply); err != nil {
			w.awaitExit()
			return nil, err
		}
		if hear(&reply); reply.End != nil {
			return reply.End, nil
		}
	}
}

// feed sends map outputs to the running reduce until stop is called.
func (w *workerProcess) feed(from *outputFeed) (stop func()) {
	stopped := make(chan struct{})
	var feeder sync.WaitGroup
	feeder.Go(func() {
		for position := 0; ; {
			outputs, next, growth := from.since(position)
			if position = next; len(outputs) > 0 && w.conn.Send(&worker.Request{MapOutputs: outputs}) != nil {
				return
			}
			select {
			case <-growth:
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		feeder.Wait()
	}
}

// awaitExit lets a dying worker end by itself, so that its exit status is its own and not a kill's.
func (w *workerProcess) awaitExit() {
	defer time.AfterFunc(exitPatience, w.tree.Kill).Stop()
	<-w.tree.Done()
}

// dismiss ends a worker, without waiting.
func (w *workerProcess) dismiss() {
	w.tree.Kill()
	close(w.dismissed)
}

// takeIdle returns the idle worker that suits an attempt and was used last, or nil.
func (t *tracker) takeIdle(a *attempt) *workerProcess {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, w := range slices.Backward(t.idle) {
		if w.job == a.job && w.memoryLimitMB == a.MemoryLimitMB {
			t.idle = slices.Delete(t.idle, i, i+1)
			return w
		}
	}
	return nil
}

// park keeps a worker for its job's next attempt. There are never more idle workers than slots.
func (t *tracker) park(w *workerProcess) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.jobs[w.job.ID] != w.job || w.disk == nil || w.disk.Lost() {
		w.dismiss()
		return
	}
	w.idleFor = 0
	t.idle = append(t.idle, w)
	if int64(len(t.idle)) > max(1, t.capacity.Slots, t.capacity.MapSlots+t.capacity.ReduceSlots) {
		oldest := t.idle[0]
		t.dismissIdle(func(w *workerProcess) bool { return w == oldest })
	}
}

// dismissIdle ends the idle workers that match. The caller holds the tracker's lock.
func (t *tracker) dismissIdle(match func(*workerProcess) bool) {
	t.idle = slices.DeleteFunc(t.idle, func(w *workerProcess) bool {
		if !match(w) {
			return false
		}
		w.dismiss()
		return true
	})
}
