package shell

import (
	"maps"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/jobtracker/internal/view"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// activeJob is what the engine holds of a job beside the core, from its submission until it retires.
type activeJob struct {
	jobRecord
	// publicSpec is the spec as readers and the history see it.
	publicSpec job.Spec
	repeatKeys []repeatKey
	// stored is the record as the journal takes it when the job is admitted.
	stored []byte
	// decided is closed at the verdict on the submission. refusal is then nil if the job was admitted.
	decided chan struct{}
	refusal error
	// failures saves searching the tasks whenever the job is described, which was last at the time described.
	failures  view.RecentFailures
	described time.Time
}

// repeatKey is what a submission may have in common with an earlier job. It has either a nonce or a key.
type repeatKey struct{ user, nonce, key string }

func newActiveJob(user, key string, record jobRecord) *activeJob {
	active := &activeJob{
		jobRecord: record, publicSpec: withoutSecrets(record.Spec), decided: make(chan struct{}),
		repeatKeys: []repeatKey{{user: user, nonce: record.Spec.Nonce}},
	}
	if key != "" {
		active.repeatKeys = append(active.repeatKeys, repeatKey{user: user, key: key})
	}
	return active
}

// activeJobs finds a job by its id, and the few jobs that a submission may repeat.
type activeJobs struct {
	byID        map[mr.JobID]*activeJob
	byRepeatKey map[repeatKey][]mr.JobID
}

func newActiveJobs() activeJobs {
	return activeJobs{byID: map[mr.JobID]*activeJob{}, byRepeatKey: map[repeatKey][]mr.JobID{}}
}

func (a activeJobs) add(id mr.JobID, active *activeJob) {
	a.byID[id] = active
	for _, key := range active.repeatKeys {
		a.byRepeatKey[key] = append(a.byRepeatKey[key], id)
	}
}

func (a activeJobs) remove(id mr.JobID) {
	for _, key := range a.byID[id].repeatKeys {
		a.byRepeatKey[key] = slices.DeleteFunc(a.byRepeatKey[key], func(other mr.JobID) bool { return other == id })
		if len(a.byRepeatKey[key]) == 0 {
			delete(a.byRepeatKey, key)
		}
	}
	delete(a.byID, id)
}

// earlier returns the newest job that a submission repeats, or 0. A key stands only for a job that may still succeed,
// or has succeeded.
func (e *engine) earlier(s *core.Submission) mr.JobID {
	found := e.history.Earlier(s.User, s.Nonce, s.Key)
	for _, id := range e.jobs.byRepeatKey[repeatKey{user: s.User, nonce: s.Nonce}] {
		found = max(found, id)
	}
	for _, id := range e.jobs.byRepeatKey[repeatKey{user: s.User, key: s.Key}] {
		if admitted := e.core.Cluster().Job(id); admitted == nil || admitted.Outcome <= model.JobSucceeded {
			found = max(found, id)
		}
	}
	return found
}

// decide stores an admitted job's record or forgets a refused job, and returns the job.
func (e *engine) decide(verdict core.Admission) *activeJob {
	active := e.jobs.byID[verdict.Job]
	if verdict.Err == nil {
		e.record(jobKey(verdict.Job), active.stored)
	} else {
		e.jobs.remove(verdict.Job)
	}
	active.stored, active.refusal = nil, verdict.Err
	return active
}

// blobsInUse returns the blobs that the active jobs ship.
func (e *engine) blobsInUse() []job.Blob {
	var all []*activeJob
	e.peek(func(*core.Core) { all = slices.Collect(maps.Values(e.jobs.byID)) })
	return blobsOf(all)
}

// blobsOf needs no lock, because only the secrets of a job's spec ever change.
func blobsOf(jobs []*activeJob) (blobs []job.Blob) {
	for _, active := range jobs {
		blobs = append(blobs, active.Spec.Blobs()...)
	}
	slices.Sort(blobs)
	return slices.Compact(blobs)
}
