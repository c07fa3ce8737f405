package runner

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/job/sample"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/job"
)

// addRanges ships the ranges of keys with a streaming job that sorts in total order.
//
// The mapper may need what only the trackers have, and must not run on a host that it was not meant for. So it runs on
// the sample as a small job of its own. If that fails, the order is still right, and the job itself reports any error
// that lasts.
func (r *Runner) addRanges(ctx context.Context, own *submission) error {
	p := own.Spec.Properties
	reduces := conf.Reduces.Get(p)
	if own.Spec.Entry != job.StreamingEntry || reduces < 2 || conf.Partitioner.Get(p) != conf.TotalOrderPartitioner {
		return nil
	}
	var keys sample.Keys
	err := r.sampleKeys(ctx, own, &keys)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failed, ok := errors.AsType[*JobError](err); ok && failed.Job.Failure != nil {
		err = failed.Job.Failure
	}
	if err != nil {
		r.reporter.Warn(fmt.Sprintf("sampling the input for even parts failed, so they may be uneven: %v", err))
	}
	ranges, err := record.ChooseRanges(keys.Samples, reduces)
	own.Spec.Files = append(own.Spec.Files, job.File{Name: sample.RangesFile, Blob: own.uploads.addBytes("the ranges of keys", ranges)})
	return err
}

func (r *Runner) sampleKeys(ctx context.Context, own *submission, keys *sample.Keys) error {
	files, err := plan.List(ctx, own.Store, own.request.Inputs, own.Spec.Properties)
	if err != nil {
		return err
	}
	spec := own.Spec
	splits, properties := sample.Job(files, spec.Properties, r.summary.MapSlots)
	if len(splits) == 0 {
		return nil
	}
	spec.Properties = properties
	folders := driver.Folders{Store: own.Store, Tag: rand.Text()}
	dir, err := folders.Beside(own.Spec.Output)
	if err != nil {
		return err
	}
	defer func() { _ = folders.Remove(ctx) }() // It is hidden and small.
	fresh, err := plan.FromSpec(spec, dir)
	if err != nil {
		return err
	}
	// The copy keeps the stores that the job has opened, and so their credentials.
	planned := *own.Plan
	planned.Spec, planned.Splits, planned.Maps = fresh.Spec, splits, nil
	if err := r.runQuietly(ctx, &submission{Plan: &planned, uploads: own.uploads}); err != nil {
		return err
	}
	parts, _, err := openParts(ctx, own.Store, dir)
	for _, part := range parts {
		err = errors.Join(err, readKeys(io.NewSectionReader(part, 0, part.Size()), keys), part.Close())
	}
	return err
}

// runQuietly runs a job that the user has not asked for to its end.
func (r *Runner) runQuietly(ctx context.Context, s *submission) error {
	r.recordStaged(s.Spec)
	if err := s.Stage(ctx); err != nil {
		return err
	}
	accepted, err := r.send(ctx, s, 0)
	if err == nil {
		r.reporter.Note("Sampling the keys in " + accepted.ID.String())
		_, err = (&Runner{cluster: r.cluster, reporter: quiet{r.reporter}}).attach(ctx, accepted, s)
	}
	return err
}

func readKeys(part io.Reader, keys *sample.Keys) error {
	lines := bufio.NewScanner(part)
	for lines.Scan() {
		key, err := hex.DecodeString(lines.Text())
		if err != nil {
			return err
		}
		keys.Add(key)
	}
	return lines.Err()
}

// quiet passes on only notes and warnings.
type quiet struct{ Reporter }

func (quiet) Start(api.JobSummary, string)      {}
func (quiet) Progress(api.JobDetail, time.Time) {}
func (quiet) Finish(api.JobDetail)              {}
