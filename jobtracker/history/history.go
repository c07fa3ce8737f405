// Package history keeps finished jobs, one file each, in a folder that several JobTrackers may share.
package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/jobtracker/view"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// cachedRecords is how many written jobs stay in memory, for the people who are looking at them.
const cachedRecords = 8

// History is safe for concurrent use.
type History struct {
	dir     string
	log     logrus.FieldLogger
	indexed sync.Once
	writes  sync.WaitGroup

	mu sync.Mutex
	// summaries is in order of id.
	summaries []*api.Job
	unwritten map[model.JobID]*Record
	cache     []*Record
}

// Open reads nothing yet: the folder is indexed when a list is first needed.
func Open(dir string, log logrus.FieldLogger) *History {
	return &History{dir: dir, log: log, unwritten: map[model.JobID]*Record{}}
}

// Close waits for the files that are being written.
func (h *History) Close() { h.writes.Wait() }

func (h *History) path(id model.JobID) string { return filepath.Join(h.dir, id.String()+Suffix) }

// Add makes a job part of the history at once, and writes its file in the background.
func (h *History) Add(record *Record) {
	id := record.Job.ID
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unwritten[id] = record
	h.index(view.Job(record.Job))
	h.writes.Go(func() {
		if err := record.write(h.path(id)); err != nil {
			h.log.WithError(err).Errorf("cannot write the history of %s", id)
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.unwritten, id)
		h.remember(record)
	})
}

func (h *History) index(summary api.Job) {
	if i, found := slices.BinarySearchFunc(h.summaries, summary.ID, func(j *api.Job, id model.JobID) int { return cmp.Compare(j.ID, id) }); !found {
		h.summaries = slices.Insert(h.summaries, i, &summary)
	}
}

func (h *History) remember(record *Record) {
	if h.cache = append(h.cache, record); len(h.cache) > cachedRecords {
		h.cache = slices.Delete(h.cache, 0, 1)
	}
}

// Get returns a job, or [fs.ErrNotExist].
func (h *History) Get(id model.JobID) (*Record, error) {
	h.mu.Lock()
	record := h.unwritten[id]
	if i := slices.IndexFunc(h.cache, func(r *Record) bool { return r.Job.ID == id }); i >= 0 {
		record = h.cache[i]
	}
	h.mu.Unlock()
	if record != nil {
		return record, nil
	}
	record, err := ReadFile(h.path(id))
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.remember(record)
	return record, nil
}

// Index reads the summaries in the folder, once. Until then Select knows only the jobs that were added.
func (h *History) Index() {
	h.indexed.Do(func() {
		for _, id := range h.stored() {
			summary, err := read(h.path(id), nil)
			if err != nil {
				h.log.WithError(err).Warn("leaving a job out of the history")
				continue
			}
			h.mu.Lock()
			h.index(summary)
			h.mu.Unlock()
		}
	})
}

func (h *History) stored() (ids []model.JobID) {
	entries, err := os.ReadDir(h.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		h.log.WithError(err).Error("cannot read the history")
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), Suffix); ok {
			if id, err := model.ParseJobID(name); err == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Select returns the summaries that match, oldest first. They must not be changed.
func (h *History) Select(matches func(*api.Job) bool) (jobs []*api.Job) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, summary := range h.summaries {
		if matches(summary) {
			jobs = append(jobs, summary)
		}
	}
	return jobs
}

// Sweep forgets the jobs that finished before a time.
func (h *History) Sweep(before time.Time) (err error) {
	for _, id := range h.stored() {
		if info, statErr := os.Stat(h.path(id)); statErr == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(h.path(id)))
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.summaries = slices.DeleteFunc(h.summaries, func(j *api.Job) bool { return j.Finished.Before(before) })
	h.cache = slices.DeleteFunc(h.cache, func(r *Record) bool { return r.Job.Finished.Before(before) })
	return err
}
