package jobrun

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/cli/follow"
	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/internal/home"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/submit"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// key returns the current job's key. Each job of a chain has its own, so that a retry resumes where the chain stopped.
func (r *Runner) key() string {
	if r.options.Key == "" || r.jobs == 1 {
		return r.options.Key
	}
	return fmt.Sprintf("%s#%d", r.options.Key, r.jobs)
}

// earlier looks for an unfinished or succeeded job with the current key.
func (r *Runner) earlier(ctx context.Context, request job.Request) (_ api.Job, found bool, _ error) {
	if r.key() == "" {
		return api.Job{}, false, nil
	}
	// A key gets a new job only when the one before has come to nothing, so only the newest can count.
	jobs, err := r.cluster.Jobs(ctx, client.JobFilter{User: client.Me, Key: r.key(), Limit: 1})
	if err != nil || len(jobs) == 0 || jobs[0].State == model.JobFailed || jobs[0].State == model.JobKilled {
		return api.Job{}, false, err
	}
	return jobs[0], true, r.adopt(ctx, jobs[0], request)
}

// adopt lets an earlier job stand for the request, unless its output goes elsewhere: a key that is used
// again by mistake must not report success for output that nobody wrote.
func (r *Runner) adopt(ctx context.Context, earlier api.Job, request job.Request) error {
	output, err := submit.OutputURL(request)
	if err != nil {
		return kit.Refuse(err)
	}
	detail, err := r.cluster.Job(ctx, earlier.ID.String())
	if err != nil {
		return err
	}
	if detail.Output != output {
		return kit.Refusef("the key %q belongs to %s, whose output is %q: use a key of its own for each output",
			r.key(), earlier.ID, follow.Location(detail.Output))
	}
	r.view.Note(fmt.Sprintf("The key %q belongs to %s, which is %s; no new job starts under that key", r.key(), earlier.ID, detail.State))
	return nil
}

// holdKey makes embedded runs with one key take turns. They cannot attach to each other, but the later one
// then finds the earlier one's result in the history.
func (r *Runner) holdKey(ctx context.Context) (release func(), _ error) {
	dir := filepath.Join(home.Dir(), "keys")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(r.options.Key)))))
	held, err := lock.TryLock()
	if err == nil && !held {
		r.view.Note(fmt.Sprintf("Another command is running the job with the key %q; waiting for it", r.options.Key))
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err
}
