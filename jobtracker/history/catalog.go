package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// catalog holds the summaries of the finished jobs. Its zero value is empty.
type catalog struct {
	// summaries is in order of id.
	summaries []*api.Job
	// newest finds a job by its nonce and, if it succeeded, by its key.
	newest map[handle]model.JobID
}

// handle has either a nonce or a key.
type handle struct{ user, nonce, key string }

func (c *catalog) find(id model.JobID) (int, bool) {
	return slices.BinarySearchFunc(c.summaries, id, func(j *api.Job, id model.JobID) int { return cmp.Compare(j.ID, id) })
}

// put adds a summary, or replaces that of the same job.
func (c *catalog) put(summary *api.Job) {
	if i, found := c.find(summary.ID); found {
		c.summaries[i] = summary
	} else {
		c.summaries = slices.Insert(c.summaries, i, summary)
	}
	if c.newest == nil {
		c.newest = map[handle]model.JobID{}
	}
	if summary.Nonce != "" {
		c.point(handle{user: summary.User, nonce: summary.Nonce}, summary.ID)
	}
	if summary.Key != "" && summary.State == model.JobSucceeded {
		c.point(handle{user: summary.User, key: summary.Key}, summary.ID)
	}
}

func (c *catalog) point(h handle, id model.JobID) { c.newest[h] = max(c.newest[h], id) }

// since returns the catalog of the jobs that did not finish before a time.
func (c *catalog) since(start time.Time) (kept catalog) {
	for _, summary := range c.summaries {
		if !summary.Finished.Before(start) {
			kept.put(summary)
		}
	}
	return kept
}

// Earlier returns a user's newest job that has a nonce, or has a key and succeeded; 0 if there is none.
func (h *History) Earlier(user, nonce, key string) model.JobID {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(h.newest[handle{user: user, nonce: nonce}], h.newest[handle{user: user, key: key}])
}

// Select returns the summaries that match, newest first. They must not be changed.
func (h *History) Select(matches func(*api.Job) bool) (jobs []*api.Job) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, summary := range slices.Backward(h.summaries) {
		if matches(summary) {
			jobs = append(jobs, summary)
		}
	}
	return jobs
}
