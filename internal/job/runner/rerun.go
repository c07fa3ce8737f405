package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/streaming"
)

// MapRerun repeats one map of an earlier job, as a map-only job on another cluster.
type MapRerun struct {
	Attempt mr.AttemptID
	// Replacements are local files, as PATH or PATH#NAME, that take the place of the shipped files with their names.
	Replacements []string
	// Definitions set properties, as NAME=VALUE.
	Definitions []string
	// Records is the named pipe that the map writes its records to. Output is a new folder for the job to commit.
	Records, Output string
}

// placement holds the properties that fit a job to the cluster that it was written for, or to its output.
var placement = append([]*conf.Definition{
	conf.QueueName.Definition, conf.Labels.Definition, conf.Resources[mr.Map].Definition, conf.Cores[mr.Map].Definition,
	conf.MemoryMB[mr.Map].Definition, conf.FailuresPercent[mr.Map].Definition, conf.OutputCompress.Definition,
	conf.TaskLabels[mr.Map].Definition, conf.JobTimeout.Definition, conf.Fingerprint.Definition,
}, conf.OutputShape...)

// Submit gets the map's split, properties and files from origin, which knows its job, and submits them to target.
func (m MapRerun) Submit(ctx context.Context, origin, target *client.Client, warn func(string)) (api.JobSummary, error) {
	spec, err := m.spec(ctx, origin)
	if err != nil {
		return api.JobSummary{}, err
	}
	planned, err := plan.FromSpec(spec, m.Output)
	if err != nil {
		return api.JobSummary{}, err
	}
	s := &submission{Plan: planned, uploads: newUploads(planned)}
	defer s.uploads.close()
	if err := m.keepOneSplit(ctx, origin, planned); err != nil {
		return api.JobSummary{}, err
	}
	if err := m.copyFiles(ctx, origin, s); err != nil {
		return api.JobSummary{}, err
	}
	if err := s.Stage(ctx); err != nil {
		return api.JobSummary{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Properties)) {
		if strings.Contains(spec.Properties[name], conf.MaskedValue) {
			warn(fmt.Sprintf("the cluster does not give out the secret in %s; if the mapper needs it, add -D %[1]s=VALUE", name))
		}
	}
	return s.send(ctx, target, 0)
}

// spec returns the original job's spec, with the properties of a job that runs only this map.
func (m MapRerun) spec(ctx context.Context, origin *client.Client) (job.Spec, error) {
	id := m.Attempt.Task.Job.String()
	original, err := origin.Job(ctx, id)
	if err != nil {
		return job.Spec{}, err
	}
	if m.Attempt.Task.Index >= original.Maps.Total {
		return job.Spec{}, refusef("%s has no task %s", id, m.Attempt.Task)
	}
	spec, err := origin.Spec(ctx, id)
	if err != nil {
		return spec, err
	}
	p := spec.Properties
	for _, property := range placement {
		delete(p, property.Name())
	}
	maps.DeleteFunc(p, func(name, _ string) bool {
		return conf.IsResourceRequest(name)
	})
	streaming.Impersonate(p, m.Attempt, original.Maps.Total, original.Reduces.Total)
	conf.Reduces.Set(p, 0)
	conf.MaxAttempts[mr.Map].Set(p, 1)
	conf.Speculation[mr.Map].Set(p, false)
	conf.TaskTimeout.Set(p, 0)
	conf.OutputPipe.Set(p, m.Records)
	for _, definition := range m.Definitions {
		if err := p.Define(definition); err != nil {
			return spec, refusef("-D %s: %w", definition, err)
		}
	}
	return spec, refuse(p.Validate())
}

// keepOneSplit replaces the original job's list of splits with the split of this map.
func (m MapRerun) keepOneSplit(ctx context.Context, origin *client.Client, planned *plan.Plan) error {
	task := m.Attempt.Task
	if planned.Spec.Splits == "" {
		return planned.UseSplit(ctx, job.Split{})
	}
	content, err := origin.GetShipped(ctx, task.Job, planned.Spec.Splits)
	if err != nil {
		return fmt.Errorf("cannot get the job's splits: %w", err)
	}
	defer content.Close()
	var splits []job.Split
	if err := json.NewDecoder(content).Decode(&splits); err != nil {
		return err
	}
	if task.Index >= len(splits) {
		return fmt.Errorf("the job's list of splits lacks %s", task)
	}
	planned.Spec.Splits = ""
	return planned.UseSplit(ctx, splits[task.Index])
}

// copyFiles adds the original job's program and files to the uploads, or the user's replacements for them.
func (m MapRerun) copyFiles(ctx context.Context, origin *client.Client, s *submission) (err error) {
	replaced := map[string]string{}
	for _, typed := range m.Replacements {
		path, alias := plan.SplitAlias(typed)
		name := cmp.Or(alias, filepath.Base(path))
		if !slices.ContainsFunc(s.Spec.Files, func(f job.File) bool { return string(f.Name) == name }) {
			return refusef("--replace %s: the job ships no file called %s", typed, name)
		}
		replaced[name] = path
	}
	add := func(what string, blob job.Blob, replacement string) (job.Blob, error) {
		return s.uploads.addWritten(what, func(w io.Writer) (err error) {
			var content io.ReadCloser
			if replacement != "" {
				content, err = os.Open(replacement)
			} else {
				content, err = origin.GetShipped(ctx, m.Attempt.Task.Job, blob)
			}
			if err == nil {
				defer content.Close()
				_, err = io.Copy(w, content)
			}
			if err != nil {
				return fmt.Errorf("cannot get %s: %w", what, err)
			}
			return nil
		})
	}
	if s.Spec.Program != nil {
		if _, err := add("the job's program", s.Spec.Program.Blob, ""); err != nil {
			return err
		}
	}
	for i, file := range s.Spec.Files {
		s.Spec.Files[i].Blob, err = add(string(file.Name), file.Blob, replaced[string(file.Name)])
		if err != nil {
			return err
		}
	}
	return nil
}
