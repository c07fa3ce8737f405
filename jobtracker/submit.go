package jobtracker

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/jobtracker/auth"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/jobtracker/history"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// activeJob is what the shell holds of a job, from its submission until it retires.
type activeJob struct {
	user, key     string
	spec          job.Spec
	shuffleSecret string
	// judged is closed at the verdict on the submission, which refusal explains if it is no.
	judged, finished chan struct{}
	refusal          error
}

// public returns the spec as it may be shown and kept.
func (a *activeJob) public() job.Spec {
	spec := a.spec
	spec.Secrets, spec.Properties = nil, spec.Properties.Masked()
	return spec
}

// Submit returns a job once the scheduler has admitted it. A repeat of a submission, or one with the key
// of the user's unfinished or succeeded job, returns that job.
func (jt *JobTracker) Submit(ctx context.Context, who auth.Principal, s api.Submission) (api.Job, error) {
	submission, err := jt.prepare(ctx, who, &s)
	if err != nil {
		return api.Job{}, err
	}
	if s.Key != "" || !jt.options.Embedded {
		jt.history.Index()
	}
	var id model.JobID
	var active *activeJob
	err = jt.serve(ctx, func(c *core.Core) (err error) {
		if id = jt.earlier(c, &submission); id == 0 {
			if id, err = c.Submit(submission); err != nil {
				return err
			}
			jt.jobs[id] = &activeJob{
				user: who.User, key: s.Key, spec: s.Spec, shuffleSecret: rand.Text(),
				judged: make(chan struct{}), finished: make(chan struct{}),
			}
		}
		active = jt.jobs[id]
		return nil
	})
	if err == nil && active != nil {
		err = jt.awaitVerdict(ctx, id, active)
	}
	if err != nil {
		return api.Job{}, err
	}
	return jt.summary(ctx, id)
}

// prepare checks a submission, completes its properties and returns the core's part of it.
func (jt *JobTracker) prepare(ctx context.Context, who auth.Principal, s *api.Submission) (core.Submission, error) {
	properties := conf.Properties{}
	maps.Copy(properties, jt.Settings().Properties)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		properties.Set(name, s.Properties[name])
	}
	conf.UserName.Set(properties, who.User)
	s.Properties = properties
	if err := properties.Validate(); err != nil {
		return core.Submission{}, refuse(core.Invalid, "%v", err)
	}
	if s.Entry == "" || s.Nonce == "" {
		return core.Submission{}, refuse(core.Invalid, "a submission needs an entry and a nonce")
	}
	for _, blob := range s.Blobs() {
		if err := jt.HasBlob(ctx, who, blob); errors.Is(err, fs.ErrNotExist) {
			return core.Submission{}, refuse(core.Invalid, "blob %q has not been uploaded", blob)
		} else if err != nil {
			return core.Submission{}, err
		}
	}
	submission := core.Submission{
		User: who.User, Groups: who.Groups, Admin: who.IsAdmin(), Properties: properties,
		Splits: jt.topology.place(ctx, s.Maps), Output: s.Output, Key: s.Key, Nonce: s.Nonce,
	}
	if s.Program != nil {
		submission.Platform = s.Program.Platform
	}
	return submission, nil
}

// earlier returns the job that a submission repeats, or 0.
func (jt *JobTracker) earlier(c *core.Core, s *core.Submission) (found model.JobID) {
	repeats := func(user, nonce, key string, outcome model.JobState) bool {
		return user == s.User && (nonce == s.Nonce || key != "" && key == s.Key && outcome <= model.JobSucceeded)
	}
	for id, active := range jt.jobs {
		outcome := model.JobPrep
		if active.key != "" {
			if admitted := c.Cluster().Job(id); admitted != nil {
				outcome = admitted.Outcome
			}
		}
		if repeats(active.user, active.spec.Nonce, active.key, outcome) {
			found = max(found, id)
		}
	}
	for _, past := range jt.history.Select(func(j *api.Job) bool { return repeats(j.User, j.Nonce, j.Key, j.State) }) {
		found = max(found, past.ID)
	}
	return found
}

// awaitVerdict takes the submission back if its client leaves first.
func (jt *JobTracker) awaitVerdict(ctx context.Context, id model.JobID, active *activeJob) error {
	select {
	case <-active.judged:
	case <-ctx.Done():
	case <-jt.stopped:
	}
	jt.step(func(c *core.Core) {
		if c.Withdraw(id) {
			jt.admitted(core.Admission{Job: id, Err: ErrUnavailable})
		}
	})
	<-active.judged
	return active.refusal
}

func (jt *JobTracker) admitted(verdict core.Admission) {
	active := jt.jobs[verdict.Job]
	if active.refusal = verdict.Err; verdict.Err != nil {
		delete(jt.jobs, verdict.Job)
	}
	close(active.judged)
}

func (jt *JobTracker) retire(finished *model.JobInProgress) {
	jt.history.Add(&history.Record{Job: finished, Spec: jt.jobs[finished.ID].public()})
	delete(jt.jobs, finished.ID)
}
