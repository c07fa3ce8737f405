package commit

import (
	"context"
	"errors"
	"testing"

	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

func through(store storage.FileSystem, spec *job.Spec) *folderCommitter {
	output, _ := storage.Parse(spec.Output)
	return &folderCommitter{store: store, destination: destination{output, spec.Nonce, spec.Properties}}
}

// CommitThrough is Commit on a store of the test's choosing.
func CommitThrough(ctx context.Context, store storage.FileSystem, spec *job.Spec, winners []task.Winner) error {
	return through(store, spec).commit(ctx, &Outcome{Winners: winners})
}

// AbortThrough is Abort on a store of the test's choosing.
func AbortThrough(ctx context.Context, store storage.FileSystem, spec *job.Spec) error {
	return through(store, spec).abort(ctx)
}

// WithoutExchange makes local files lack the exchange of two folders until the test ends, as HDFS and NFS do.
func WithoutExchange(t *testing.T) {
	exchange = func(_, _ storage.URL) error { return errors.ErrUnsupported }
	t.Cleanup(func() { exchange = storage.Exchange })
}
