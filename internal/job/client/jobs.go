package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/job"
)

// Last stands for the caller's newest job wherever a method takes a job's id as text.
const Last = "last"

// Me stands for the caller in a [JobFilter].
const Me = "me"

// Submit asks for a job. Repeating it with the same nonce is safe.
func (c *Client) Submit(ctx context.Context, submission api.Submission) (api.JobSummary, error) {
	return Call[api.JobSummary](ctx, c, http.MethodPost, "/jobs", submission)
}

// JobFilter selects jobs. Empty fields match every job, and Limit 0 means all.
type JobFilter struct {
	State, User, Queue, Key, Search string
	Limit                           int
}

// Jobs lists jobs, newest first.
func (c *Client) Jobs(ctx context.Context, f JobFilter) ([]api.JobSummary, error) {
	query := filter(map[string]string{"state": f.State, "user": f.User, "queue": f.Queue, "key": f.Key, "q": f.Search})
	jobs, err := list[api.JobSummary](ctx, c, "/jobs", query, f.Limit)
	// A job that arrives between two pages pushes one from the first onto the second.
	seen := map[mr.JobID]bool{}
	return slices.DeleteFunc(jobs, func(j api.JobSummary) bool {
		repeated := seen[j.ID]
		seen[j.ID] = true
		return repeated
	}), err
}

// Job returns one job.
func (c *Client) Job(ctx context.Context, id string) (api.JobDetail, error) {
	return Call[api.JobDetail](ctx, c, http.MethodGet, route("jobs", id), nil)
}

// Spec returns what a job runs, without its secrets.
func (c *Client) Spec(ctx context.Context, id string) (job.Spec, error) {
	return Call[job.Spec](ctx, c, http.MethodGet, route("jobs", id, "spec"), nil)
}

// Why returns the reasons that a job has tasks waiting.
func (c *Client) Why(ctx context.Context, id string) (api.Why, error) {
	return Call[api.Why](ctx, c, http.MethodGet, route("jobs", id, "why"), nil)
}

// TaskFilter selects tasks. Empty fields match every task, and Limit 0 means all from Offset on.
type TaskFilter struct {
	Kind, State   string
	Offset, Limit int
}

// Tasks lists a job's tasks, those of each kind in the order of their numbers.
func (c *Client) Tasks(ctx context.Context, id string, f TaskFilter) ([]api.Task, error) {
	query := filter(map[string]string{"kind": f.Kind, "state": f.State, "offset": strconv.Itoa(f.Offset)})
	return list[api.Task](ctx, c, route("jobs", id, "tasks"), query, f.Limit)
}

// Kill kills a job.
func (c *Client) Kill(ctx context.Context, id string) (api.JobSummary, error) {
	return Call[api.JobSummary](ctx, c, http.MethodPost, route("jobs", id, "kill"), nil)
}

// SetPriority changes a job's priority.
func (c *Client) SetPriority(ctx context.Context, id string, priority mr.Priority) (api.JobSummary, error) {
	return Call[api.JobSummary](ctx, c, http.MethodPost, route("jobs", id, "priority"), api.PriorityChange{Priority: priority})
}

// SecretExpiries says when the temporary storage credentials of the caller's job expire, by store.
func (c *Client) SecretExpiries(ctx context.Context, id string) (map[string]time.Time, error) {
	answer, err := Call[api.Expiries](ctx, c, http.MethodGet, route("jobs", id, "secrets"), nil)
	return answer.Expires, err
}

// RenewSecrets gives the caller's job newer storage credentials, and answers as [Client.SecretExpiries] does.
func (c *Client) RenewSecrets(ctx context.Context, id string, secrets map[string]string) (map[string]time.Time, error) {
	answer, err := Call[api.Expiries](ctx, c, http.MethodPost, route("jobs", id, "secrets"), api.Renewal{Secrets: secrets})
	return answer.Expires, err
}

// EndAttempt kills an attempt. With fail, the attempt counts against its task's limit.
func (c *Client) EndAttempt(ctx context.Context, id mr.AttemptID, fail bool) error {
	action := "kill"
	if fail {
		action = "fail"
	}
	_, err := Call[struct{}](ctx, c, http.MethodPost, route("attempts", id, action), nil)
	return err
}

// Log opens an attempt's log. With follow, it ends when the attempt does.
func (c *Client) Log(ctx context.Context, id mr.AttemptID, follow bool) (io.ReadCloser, error) {
	return c.open(ctx, Request{Path: fmt.Sprintf("%s?follow=%t", route("attempts", id, "log"), follow), NoTimeout: follow})
}

// Watch calls seen with the job as it is and after each change, and returns nil once it has finished.
// If the stream breaks first, the error satisfies [IsUnreachable].
func (c *Client) Watch(ctx context.Context, id string, seen func(api.JobDetail)) error {
	stream, err := c.open(ctx, Request{Path: route("jobs", id, "events")})
	if err != nil {
		return err
	}
	defer stream.Close()
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return c.brokeOff(ctx, err)
		}
		// The server writes each event as one data line.
		data, ok := bytes.CutPrefix(line, []byte("data:"))
		if !ok {
			continue
		}
		var detail api.JobDetail
		if err := json.Unmarshal(data, &detail); err != nil {
			return fmt.Errorf("reading the events of job %s: %w", id, err)
		}
		seen(detail)
		if detail.State.Finished() {
			return nil
		}
	}
}
