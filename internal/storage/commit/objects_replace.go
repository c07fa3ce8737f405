package commit

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
)

// S3 cannot set an earlier output aside without copying it. A replacement therefore has a point of no return: the
// commit stores a [decision], which holds all that is needed to finish it. It then removes _SUCCESS, completes its
// uploads over the earlier objects, deletes the rest of those, and writes _SUCCESS.
//
// An abort tries to store an empty decision under the same name. If it finds the commit's there, it commits instead.
const decisionName = "decision" + storedSuffix

type decision struct {
	Version int `json:"v"`
	// Outcome is nil if the job has been aborted.
	Outcome    *Outcome        `json:"outcome,omitempty"`
	Properties conf.Properties `json:"properties,omitempty"`
	// Owner is the job that made the earlier output, and Names are its files.
	Owner string   `json:"owner,omitempty"`
	Names []string `json:"names,omitempty"`
}

// decided are the properties that a commit reads.
var decided = append([]*conf.Definition{
	conf.OutputCompress.Definition, conf.OutputCodec.Definition, conf.CSVForSpreadsheet.Definition, conf.Fingerprint.Definition,
}, conf.OutputShape...)

// decide stores a decision unless there is one, and returns the one that holds.
func (o *objectCommitter) decide(ctx context.Context, d *decision) (*decision, error) {
	d.Version = tablesVersion
	content, err := json.Marshal(d)
	if err == nil {
		err = storage.WriteFile(ctx, o.bucket, o.staging().Join(decisionName), content)
	}
	if errors.Is(err, fs.ErrExist) {
		return o.decision(ctx)
	}
	return d, err
}

// decision returns the job's decision, or nil.
func (o *objectCommitter) decision(ctx context.Context) (d *decision, _ error) {
	err := readJSON(ctx, o.bucket, o.staging().Join(decisionName), &d)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && d.Version != tablesVersion:
		return nil, permanent("a newer Muster has begun to replace output %s: upgrade this one", o.output.Display())
	}
	return d, err
}

// prepareToReplace checks the existing output of a job that may overwrite it. It first finishes any replacement that
// another job has begun there.
func (o *objectCommitter) prepareToReplace(ctx context.Context) error {
	jobs, _, _ := o.claimants(ctx) // An error comes again below.
	for _, nonce := range jobs {
		earlier := o.of(nonce)
		d, err := earlier.decision(ctx)
		if err == nil {
			_, err = earlier.finish(ctx, d)
		}
		if err != nil {
			return err
		}
	}
	jobs, isComplete, _ := o.claimants(ctx)
	if len(jobs) > 0 && !isComplete {
		return o.noteUnfinished(ctx)
	}
	if _, err := o.earlierOutput(ctx, jobs); err != nil {
		return err
	}
	return o.noteReplaced(ctx, jobs)
}

// of returns the committer of another job with the same output.
func (o *objectCommitter) of(nonce string) *objectCommitter {
	return &objectCommitter{bucket: o.bucket, destination: destination{output: o.output, nonce: nonce}}
}

// earlierOutput describes the output that the job is to replace, beside which these jobs may have their claims.
func (o *objectCommitter) earlierOutput(ctx context.Context, claimants []string) (*decision, error) {
	files, err := o.replaceable(ctx, o.bucket)
	if err != nil {
		return nil, err
	}
	d := &decision{Properties: maps.Clone(o.properties)}
	maps.DeleteFunc(d.Properties, func(name, _ string) bool { return !slices.Contains(decided, conf.Known(name)) })
	for _, f := range files {
		d.Names = append(d.Names, f.Name)
	}
	d.Owner, err = o.bucket.Owner(ctx, o.output.Join(successName))
	if err != nil {
		return nil, err
	}
	return d, o.checkOwners(ctx, append(claimants, d.Owner), o.errNotReplaceable("not all of its objects are from one job"))
}

// beginReplacing takes the earlier output's _SUCCESS away. It returns nil if there is no such output.
func (o *objectCommitter) beginReplacing(ctx context.Context, outcome *Outcome) (*decision, error) {
	d, err := o.decision(ctx)
	if d == nil && err == nil {
		var isComplete, isOwn bool
		isComplete, err = storage.Exists(ctx, o.bucket, o.output.Join(successName))
		if isComplete {
			isOwn, err = o.owns(ctx, o.output.Join(successName))
		}
		if !isComplete || isOwn || err != nil {
			return nil, err
		}
		d, err = o.earlierOutput(ctx, []string{o.nonce})
		if err == nil {
			d.Outcome = outcome
			d, err = o.decide(ctx, d)
		}
	}
	if err != nil {
		return nil, err
	}
	if d == nil || d.Outcome == nil {
		return nil, permanent("the job was aborted while its output was published")
	}
	// An abort may have come and gone, and taken its own decision with it.
	if err := o.checkLive(ctx); err != nil {
		return nil, err
	}
	o.hasUnmarked = true
	return d, o.bucket.DeleteOwned(ctx, o.output.Join(successName), d.Owner)
}

// markAgain is for a commit that has failed. If another commit of the job has overtaken it, the _SUCCESS that it has
// deleted may have been the new one. Once the decision is made, live goes only after the output is whole.
func (o *objectCommitter) markAgain(ctx context.Context) {
	if !o.hasUnmarked {
		return
	}
	if live, err := o.owns(ctx, o.staging().Join(liveName)); live || err != nil {
		return
	}
	// A later job may have begun to replace the output in its turn.
	jobs, _, err := o.claimants(ctx)
	if err != nil || slices.ContainsFunc(jobs, func(nonce string) bool { return nonce != o.nonce }) {
		return
	}
	if isOwn, _ := o.owns(ctx, o.output.Join(o.jobMark().Name)); isOwn {
		_ = o.claim(ctx, o.output.Join(successName)) // The caller looks whether it is there.
	}
}

// finishInstead is the first step of an abort. It reports whether it has finished a replacement, which leaves nothing
// to abort. Otherwise none can begin any more.
func (o *objectCommitter) finishInstead(ctx context.Context) (bool, error) {
	if o.properties != nil && !o.overwrites() {
		return false, nil
	}
	if live, err := o.owns(ctx, o.staging().Join(liveName)); !live {
		return false, err
	}
	d, err := o.decide(ctx, new(decision))
	if err != nil {
		return false, err
	}
	return o.finish(ctx, d)
}

// finish commits the job if d says that it has begun to replace an output, and reports whether it does.
func (o *objectCommitter) finish(ctx context.Context, d *decision) (bool, error) {
	if d == nil || d.Outcome == nil {
		return false, nil
	}
	o.properties = d.Properties
	return true, o.commit(ctx, d.Outcome)
}
