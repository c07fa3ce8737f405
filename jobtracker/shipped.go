package jobtracker

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/jobtracker/auth"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// A hash is no secret, so a blob exists for a user only once that user has uploaded its content. The proof is a
// receipt: a small blob that expires and fails over like any other, and whose mark nobody may upload.
const receiptMark = "\x00muster receipt 1\x00"

func receipt(who auth.Principal, blob job.Blob) (name job.Blob, content string) {
	content = receiptMark + who.User + "\x00" + string(blob)
	return job.Blob(fmt.Sprintf("%x", sha256.Sum256([]byte(content)))), content
}

// HasBlob counts as a use of a blob. It gives [fs.ErrNotExist] unless someone's jobs may ship that blob.
func (jt *JobTracker) HasBlob(ctx context.Context, who auth.Principal, blob job.Blob) error {
	if !who.IsAdmin() {
		name, _ := receipt(who, blob)
		if err := jt.blobs.Keep(ctx, name); err != nil {
			return err
		}
	}
	return jt.blobs.Keep(ctx, blob)
}

// PutBlob stores a blob for someone's jobs to ship.
func (jt *JobTracker) PutBlob(ctx context.Context, who auth.Principal, blob job.Blob, content io.Reader) error {
	if jt.HasBlob(ctx, who, blob) == nil {
		return nil
	}
	if who.IsAdmin() {
		return jt.blobs.Put(ctx, blob, content)
	}
	buffered := bufio.NewReader(content)
	if start, _ := buffered.Peek(len(receiptMark)); string(start) == receiptMark {
		return refuse(core.Invalid, "a shipped file may not start with %q: put it in an archive", receiptMark)
	}
	if err := jt.blobs.Put(ctx, blob, buffered); err != nil {
		return err
	}
	name, text := receipt(who, blob)
	return jt.blobs.Put(ctx, name, strings.NewReader(text))
}

// OpenShipped opens a blob if a job ships it, and gives [fs.ErrNotExist] otherwise.
func (jt *JobTracker) OpenShipped(ctx context.Context, id model.JobID, blob job.Blob) (io.ReadCloser, error) {
	spec, err := jt.Spec(ctx, id)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(spec.Blobs(), blob) {
		return nil, fs.ErrNotExist
	}
	return jt.blobs.Open(ctx, blob)
}
