// Package submit turns a job as its author states it into one that a cluster has accepted.
package submit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/internal/commit"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/split"
	"github.com/muster-mr/muster/internal/storage"
)

// Job is a checked job whose output is staged. Close it.
type Job struct {
	// Note, if set, tells the author why the number of maps may surprise them.
	Note string
	// Doubts are the [conf.Properties.Doubts] of the job.
	Doubts     []string
	submission api.Submission
	cargo      *cargo
}

// Prepare checks a request, plans its input, reads what it ships and, last, stages its output.
// After an error nothing has changed.
func Prepare(ctx context.Context, request job.Request, cluster api.Cluster) (*Job, error) {
	properties, err := request.Properties.Resolved()
	if err != nil {
		return nil, err
	}
	store := storage.ForUser(properties)
	j := &Job{Doubts: properties.Doubts(), cargo: newCargo(store, int64(conf.ShipLimitMB.Get(properties))<<20)}
	j.submission.Spec = job.Spec{Properties: withoutCredentials(properties), Entry: request.Entry, Nonce: strings.ToLower(rand.Text())}
	err = j.plan(ctx, store, request, cluster.MapSlots)
	if err == nil {
		j.submission.Files, err = j.cargo.loadFiles(ctx, request)
	}
	if err == nil && request.Executable != "" {
		j.submission.Program, err = j.cargo.loadProgram(ctx, request.Executable, cluster.Platforms)
	}
	if err == nil {
		err = j.stage(ctx, store, request)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// withoutCredentials drops the stores' credentials, which travel as the job's secrets.
func withoutCredentials(properties conf.Properties) conf.Properties {
	public := maps.Clone(properties)
	maps.DeleteFunc(public, func(name, _ string) bool { return strings.HasPrefix(name, "fs.") && conf.LooksSecret(name) })
	return public
}

func (j *Job) plan(ctx context.Context, store *storage.Client, request job.Request, mapSlots int) error {
	properties := j.submission.Properties
	if len(request.Inputs) == 0 {
		if err := checkTasks(request.SyntheticMaps, properties); err != nil {
			return err
		}
		j.submission.Maps = make([]api.MapInput, request.SyntheticMaps)
		return nil
	}
	set, err := split.Plan(ctx, store, request.Inputs, properties, mapSlots)
	if err != nil {
		return err
	}
	splits, err := json.Marshal(set.Splits)
	j.Note, j.submission.Maps, j.submission.Splits = set.Note, set.Maps, j.cargo.addBytes("the list of splits", splits)
	return errors.Join(err, checkTasks(len(set.Maps), properties))
}

func checkTasks(mapTasks int, properties conf.Properties) error {
	if reduces := conf.Reduces.Get(properties); mapTasks < 0 || mapTasks > conf.MaxTasks-reduces {
		return fmt.Errorf("the job would have %d maps and %d reduces, but may have from 0 to %d tasks", mapTasks, reduces, conf.MaxTasks)
	}
	return nil
}

func (j *Job) stage(ctx context.Context, store *storage.Client, request job.Request) (err error) {
	if j.submission.Output, err = OutputURL(request); err != nil {
		return err
	}
	err = commit.Prepare(ctx, store, &j.submission.Spec)
	j.submission.Secrets = store.Secrets()
	return err
}

// OutputURL returns where a request's output goes, as the cluster will name it; nothing if it has none.
func OutputURL(request job.Request) (string, error) {
	properties, err := request.Properties.Resolved()
	if err != nil || request.Output == "" {
		return "", err
	}
	output, err := storage.ForUser(properties).Resolve(request.Output)
	return output.String(), err
}

// Send uploads what the cluster lacks and submits the job. It is safe to repeat after any error.
// With a key, the answer may be an earlier job: see [Job.Is].
func (j *Job) Send(ctx context.Context, c *client.Client, key string) (api.Job, error) {
	if err := cmp.Or(j.cargo.upload(ctx, c), ctx.Err()); err != nil {
		return api.Job{}, err
	}
	j.submission.Key = key
	// An interrupted caller still needs the id, or it would leave behind a job that it cannot kill.
	return c.Submit(context.WithoutCancel(ctx), j.submission)
}

// Is reports whether the cluster's job was made from this one.
func (j *Job) Is(accepted api.Job) bool { return accepted.Nonce == j.submission.Nonce }

// Unstage removes the staged output of a job that was refused or did not succeed. Published output is safe from it.
func (j *Job) Unstage(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return commit.Abort(ctx, &j.submission.Spec)
}

// Close frees the files that the job holds for shipping.
func (j *Job) Close() { j.cargo.close() }
