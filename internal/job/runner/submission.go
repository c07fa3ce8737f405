package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// submission is a planned job together with the blobs that it ships.
type submission struct {
	*plan.Plan
	request job.Request
	key     string
	uploads *uploads
}

// newSubmission starts a request's plan and reads the files that it ships. It looks at neither the input nor the
// output. platforms are those of the cluster's trackers. The caller closes the uploads.
func newSubmission(ctx context.Context, request job.Request, platforms []string) (*submission, error) {
	planned, err := plan.New(request)
	if err != nil {
		return nil, err
	}
	if err := output.Check(planned.Spec.Properties); err != nil {
		return nil, err
	}
	s := &submission{Plan: planned, request: request, uploads: newUploads(planned)}
	s.Spec.Files, err = s.uploads.loadFiles(ctx, request)
	if err == nil && request.Executable != "" {
		s.Spec.Program, err = s.uploads.loadProgram(ctx, request.Executable, platforms)
	}
	if err != nil {
		s.uploads.close()
		return nil, err
	}
	return s, nil
}

// prepare splits the input and stages the output. After an error nothing has changed. read holds the files that the
// jobs before this one have read, and gains this job's.
func (s *submission) prepare(ctx context.Context, mapSlots int, read map[job.Path]bool) error {
	if err := s.SplitInput(ctx, mapSlots); err != nil {
		return err
	}
	for _, split := range s.Splits {
		for _, piece := range split.Pieces {
			read[piece.URL] = true
		}
	}
	if conf.Overwrite.Get(s.Spec.Properties) {
		var inputs []storage.URL
		for path := range read {
			u, _ := storage.Parse(string(path)) // The planner has made it.
			inputs = append(inputs, u)
		}
		if err := cmp.Or(commit.CheckApart(&s.Spec, inputs, "the input"), commit.CheckApart(&s.Spec, s.uploads.sources, "the shipped file")); err != nil {
			return err
		}
	}
	return s.Stage(ctx)
}

// send uploads what the cluster lacks and submits the job. It is safe to repeat after any error.
// The cluster gets the deadline of ctx, if it has one, and kills the job then.
// For a job with a key, the answer may be another job with that key whose id is above after.
func (s *submission) send(ctx context.Context, c *client.Client, after mr.JobID) (api.JobSummary, error) {
	if s.HasInput() && s.Spec.Splits == "" {
		splits, err := json.Marshal(s.Splits)
		if err != nil {
			return api.JobSummary{}, err
		}
		s.Spec.Splits = s.uploads.addBytes("the list of splits", splits)
	}
	if err := cmp.Or(s.uploads.upload(ctx, c), ctx.Err()); err != nil {
		return api.JobSummary{}, err
	}
	if deadline, limited := ctx.Deadline(); limited {
		left := max(time.Until(deadline), 0).Truncate(time.Millisecond) + time.Millisecond // Zero would mean no limit.
		if own := conf.JobTimeout.Get(s.Spec.Properties); own == 0 || left < own {
			conf.JobTimeout.Set(s.Spec.Properties, left)
		}
	}
	message := api.Submission{Spec: s.Spec, Maps: make([]api.MapInput, len(s.Splits)), Key: s.key, After: after}
	for i, input := range s.Maps {
		message.Maps[i] = api.MapInput(input)
	}
	// An interrupted caller still needs the id, or it would leave behind a job that it cannot kill.
	return c.Submit(context.WithoutCancel(ctx), message)
}

// is reports whether a job on the cluster was made from this submission.
func (s *submission) is(accepted api.JobSummary) bool { return accepted.Nonce == s.Spec.Nonce }
