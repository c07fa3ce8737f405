package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/muster-mr/muster/jobtracker/internal/view"

	"golang.org/x/sync/semaphore"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/daemon"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/jobtracker/internal/shell"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// submissionMemory bounds the process's memory, however many large submissions come at once.
var submissionMemory = semaphore.NewWeighted(submissionMemoryBytes)

func submitJob(r *request) (any, error) {
	size := r.ContentLength
	if size < 0 {
		size = maxSubmissionBytes
	}
	if size > largeSubmissionBytes && size <= maxSubmissionBytes {
		if submissionMemory.Acquire(r.Context(), size) != nil {
			return nil, shell.ErrUnavailable
		}
		defer submissionMemory.Release(size)
	}
	var submission api.Submission
	if err := r.decode(&submission, maxSubmissionBytes); err != nil {
		return nil, err
	}
	return r.jt.Submit(r.Context(), r.who, submission)
}

func listJobs(r *request) (any, error) {
	query := r.URL.Query()
	filter := view.JobFilter{User: query.Get("user"), Queue: query.Get("queue"), Key: query.Get("key"), Search: query.Get("q")}
	if filter.User == "me" {
		filter.User = r.who.User
	}
	window, err := r.window()
	if err == nil {
		filter.States, err = choices[model.JobState](strings.ReplaceAll(strings.ToLower(query.Get("state")), "active", "prep,running"))
	}
	if err != nil {
		return nil, err
	}
	return r.jt.Jobs(r.Context(), filter, window)
}

func getJob(r *request) (any, error) {
	detail, _, err := r.jt.JobFor(r.Context(), r.who, r.job)
	return detail, err
}

func getSpec(r *request) (any, error) {
	published, err := r.jt.Job(r.Context(), r.job)
	if err != nil {
		return nil, err
	}
	return published.Spec, nil
}

func getWhy(r *request) (any, error)  { return r.jt.Why(r.Context(), r.job) }
func killJob(r *request) (any, error) { return r.jt.Kill(r.Context(), r.who.User, r.job) }

func listTasks(r *request) (any, error) {
	window, badWindow := r.window()
	kinds, badKind := choices[mr.TaskKind](r.URL.Query().Get("kind"))
	states, badState := choices[model.TaskState](r.URL.Query().Get("state"))
	may, err := r.jt.MayManage(r.Context(), r.who, r.job)
	if err := cmp.Or(badWindow, badKind, badState, err); err != nil {
		return nil, err
	}
	page, err := r.jt.Tasks(r.Context(), r.job, shell.TaskFilter{Kinds: kinds, States: states}, window)
	for i := 0; !may && i < len(page.Items); i++ {
		page.Items[i].Conceal()
	}
	return page, err
}

func setPriority(r *request) (any, error) {
	var change struct{ Priority *model.Priority }
	if err := r.decode(&change, maxOtherBytes); err != nil || change.Priority == nil {
		return nil, cmp.Or(err, invalid(`name the priority, as in {"priority": "HIGH"}`))
	}
	return r.jt.SetPriority(r.Context(), r.job, *change.Priority)
}

func getExpiries(r *request) (any, error) { return r.jt.RenewSecrets(r.Context(), r.job, nil) }

func renewSecrets(r *request) (any, error) {
	var renewal api.Renewal
	if err := r.decode(&renewal, maxRenewalBytes); err != nil {
		return nil, err
	}
	return r.jt.RenewSecrets(r.Context(), r.job, renewal.Secrets)
}

// maxRenewalBytes has room for a bundle of certificates beside the keys.
const maxRenewalBytes = 4 << 20

func endAttempt(state mr.AttemptState) func(*request) (any, error) {
	return func(r *request) (any, error) {
		return struct{}{}, r.jt.EndAttempt(r.Context(), r.who.User, r.attempt, state)
	}
}

func getLog(r *request) (any, error) {
	follow, err := r.flag("follow")
	if err != nil {
		return nil, err
	}
	log, err := r.jt.AttemptLog(r.Context(), r.attempt, follow)
	if err != nil {
		return nil, err
	}
	return r.stream(daemon.PlainText, log)
}

const (
	// progressInterval is the shortest time between two events of a running job. Its end is sent at once.
	progressInterval = 200 * time.Millisecond
	// keepAlive is the longest silence on an event stream.
	keepAlive = 2 * time.Second
)

// watchJob sends a job whenever a change of it is published, until it has finished.
func watchJob(r *request) (any, error) {
	detail, published, err := r.jt.JobFor(r.Context(), r.who, r.job)
	if err != nil {
		return nil, err
	}
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("Cache-Control", "no-store")
	events, concealed := daemon.Flushing(r.w), detail.Concealed
	silence := time.NewTicker(keepAlive)
	defer silence.Stop()
	var sent []byte
	var notBefore time.Time
	for err == nil {
		detail = published.Detail
		if concealed {
			detail.Conceal()
		}
		if event, _ := json.Marshal(detail); !bytes.Equal(event, sent) {
			_, _ = fmt.Fprintf(events, "data: %s\n\n", event)
			sent, notBefore = event, time.Now().Add(progressInterval)
			silence.Reset(keepAlive)
		}
		if detail.State.Finished() {
			break
		}
		select {
		case <-published.Superseded():
			select {
			case <-time.After(time.Until(notBefore)):
			case <-published.Finished():
			}
			published, err = r.jt.LastPublished(r.Context(), r.job)
		case <-silence.C:
			_, _ = io.WriteString(events, ":\n\n")
		case <-r.jt.Done():
			return nil, nil
		case <-r.Context().Done():
			return nil, nil
		}
	}
	return nil, nil
}
