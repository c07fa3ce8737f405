package tasktracker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/base/wait"
	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/tasktracker/internal/machine"
)

// jobState is what the tracker holds of one job.
type jobState struct {
	task.JobContext
	timeout time.Duration
	// ctx ends when the job is purged.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// users counts the attempts, workers and preparations that use the job's files.
	users sync.WaitGroup
	// account returns the account that the job's processes run under. It is looked up once.
	account func() (*machine.Account, error)
	feed    task.Feed
	// renewed holds the secrets that have replaced those of the JobContext, if any have.
	renewed atomic.Pointer[map[string]string]
	renewal wait.Signal
	// outputs holds the map outputs that the tracker serves. The tracker's lock guards it.
	outputs map[mr.AttemptID]mapOutput

	mu          sync.Mutex
	dirs        map[*machine.Disk]jobDir
	preparation *preparation
}

// jobDir is a job's folder on one disk, and a short path that leads to it.
type jobDir struct{ path, short string }

type mapOutput struct {
	disk  *machine.Disk
	path  string
	bytes int64
}

func (t *tracker) newJob(description task.JobContext) *jobState {
	j := &jobState{
		JobContext: description,
		timeout:    conf.TaskTimeout.Get(description.Properties),
		outputs:    map[mr.AttemptID]mapOutput{},
		dirs:       map[*machine.Disk]jobDir{},
	}
	j.ctx, j.cancel = context.WithCancelCause(context.Background())
	j.account = sync.OnceValues(func() (*machine.Account, error) { return t.accountOf(j) })
	return j
}

func (t *tracker) accountOf(j *jobState) (*machine.Account, error) {
	if t.options.Access != Isolated {
		return nil, nil
	}
	name, host := conf.UserName.Get(j.Properties), t.options.Settings.Host
	found, err := machine.LookupAccount(j.ctx, name)
	switch {
	case errors.Is(err, machine.ErrNoAccount):
		return nil, fmt.Errorf("user %q has no account on %s, which runs tasks under their submitters' accounts: ask its operator for one", name, host)
	case err != nil:
		return nil, fmt.Errorf("cannot look up the account of user %q: %w", name, err)
	case found.UID() == 0 && !t.settings.Load().AllowRoot:
		return nil, fmt.Errorf("%s runs no tasks as root: submit as another user, or start its tracker with --allow-root", host)
	case found.UID() != 0:
		return found, t.options.checkReachable()
	}
	return found, nil
}

// dirOn returns the job's folder on a disk, and creates it the first time. The folder belongs to the job's account, so
// a tracker that is root must create nothing in it.
func (j *jobState) dirOn(disk *machine.Disk, owner *machine.Account, linkDir func() string) (jobDir, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if dir, ok := j.dirs[disk]; ok {
		return dir, nil
	}
	dir, err := os.MkdirTemp(disk.Dir(), j.ID.String()+"-")
	if err != nil {
		return jobDir{}, err
	}
	if err := owner.Give(dir); err != nil {
		return jobDir{}, errors.Join(err, os.Remove(dir))
	}
	j.dirs[disk] = jobDir{dir, shortPathTo(dir, linkDir())}
	return j.dirs[disk], nil
}

// remove waits until a purged job is no longer used, and frees all that it holds.
func (j *jobState) remove() (err error) {
	j.users.Wait()
	if j.preparation != nil && j.preparation.err == nil {
		j.preparation.environment.release()
	}
	for _, dir := range j.dirs {
		err = errors.Join(err, folder.Remove(dir.short), folder.Remove(dir.path))
	}
	for _, output := range j.outputs {
		output.disk.Kept.Add(-output.bytes)
	}
	return err
}
