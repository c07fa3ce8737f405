package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/storage"
)

// rewriter is what each protocol supplies to [rewriteAll].
type rewriter struct {
	store storage.FileSystem
	// source says where the content of a staged file can be read.
	source func(file) storage.URL
	// stage starts the file that takes its place, under a name of that commit's own.
	stage func(ctx context.Context, name, staged string) (stagedWriter, error)
	alive func()
}

// rewriteAll stages new content for the files that need it, and makes their entries describe that.
// Each may hold a row group in memory, so only a few are written at a time.
func (r rewriter) rewriteAll(ctx context.Context, files []file) error {
	const most = 4
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), most))
	for i := range files {
		if files[i].rewrite != nil && groupCtx.Err() == nil {
			group.Go(func() error { return r.rewrite(groupCtx, &files[i]) })
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (r rewriter) rewrite(ctx context.Context, f *file) error {
	var old output.Source
	if f.Staged != "" {
		info, err := r.store.Stat(ctx, r.source(*f))
		if err != nil {
			return err
		}
		old = storage.OpenRanges(ctx, r.store, info)
		defer old.Close()
	}
	staged, err := r.stage(ctx, f.Name, "commit."+rand.Text())
	if err != nil {
		return err
	}
	w := &writer{staged: staged, onWrite: r.alive}
	err = f.rewrite(w, old)
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		staged.Abort()
		return err
	}
	rewrite := f.rewrite
	*f = w.record()
	f.rewrite = rewrite
	return nil
}
