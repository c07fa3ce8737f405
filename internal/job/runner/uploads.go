package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

const (
	// The cluster is asked whether it has a blob only above askAbove bytes. A smaller one is cheaper to send.
	askAbove        = 64 << 10
	parallelUploads = 4
)

// uploads holds the blobs of a job, ready to be read as often as an upload needs.
type uploads struct {
	store *storage.Client
	// room is what remains of limit.
	limit, room int64
	blobs       map[job.Blob]blob
	files       []*os.File
	// sources are the files and folders that are shipped.
	sources []storage.URL
}

type blob struct {
	what    string
	content *io.SectionReader
}

func newUploads(planned *plan.Plan) *uploads {
	limit := int64(conf.ShipLimitMB.Get(planned.Spec.Properties)) << 20
	return &uploads{store: planned.Store, limit: limit, room: limit, blobs: map[job.Blob]blob{}}
}

func (u *uploads) close() {
	for _, file := range u.files {
		file.Close()
	}
}

// charge counts bytes against the limit before they are read, so that a refusal is quick.
func (u *uploads) charge(bytes int64) error {
	u.room -= bytes
	if u.room < 0 {
		return fmt.Errorf("with it the job ships more than the limit of %d MB: give large data as input, or raise %s", u.limit>>20, conf.ShipLimitMB.Name())
	}
	return nil
}

func (u *uploads) addBytes(what string, content []byte) job.Blob {
	id, _ := u.add(what, bytes.NewReader(content), int64(len(content))) // Memory cannot fail to be read.
	return id
}

func (u *uploads) add(what string, content io.ReaderAt, size int64) (job.Blob, error) {
	hash := job.NewBlobHash()
	if _, err := io.Copy(hash, io.NewSectionReader(content, 0, size)); err != nil {
		return "", err
	}
	id := hash.Blob()
	u.blobs[id] = blob{what, io.NewSectionReader(content, 0, size)}
	return id, nil
}

// addFile ships a regular file. A local one is read in place; any other is copied here first.
func (u *uploads) addFile(ctx context.Context, info storage.Info) (job.Blob, error) {
	if !info.Mode.IsRegular() {
		return "", errNotRegular
	}
	if err := u.charge(info.Size); err != nil {
		return "", err
	}
	if !info.URL.IsLocal() {
		return u.addWritten(info.URL.Display(), func(w io.Writer) error { return u.copy(ctx, w, info) })
	}
	file, err := os.Open(info.URL.Path)
	if err != nil {
		return "", err
	}
	u.files = append(u.files, file)
	return u.add(info.URL.Display(), file, info.Size)
}

func (u *uploads) copy(ctx context.Context, w io.Writer, info storage.Info) error {
	content, _, err := u.store.Open(ctx, info.URL, 0, storage.ToEnd)
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := io.CopyN(w, content, info.Size); err != nil {
		return fmt.Errorf("reading %s: %w", info.URL.Display(), err)
	}
	return ctx.Err()
}

// addWritten ships what write produces. It is kept in a file without a name, which no crash can leave behind.
func (u *uploads) addWritten(what string, write func(io.Writer) error) (job.Blob, error) {
	file, err := os.CreateTemp("", "muster-ship")
	if err != nil {
		return "", err
	}
	u.files = append(u.files, file)
	if err := os.Remove(file.Name()); err != nil {
		return "", err
	}
	if err := write(file); err != nil {
		return "", err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return "", err
	}
	return u.add(what, file, size)
}

func (u *uploads) upload(ctx context.Context, cluster *client.Client) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for id, b := range u.blobs {
		group.Go(func() error {
			if b.content.Size() > askAbove {
				if there, err := cluster.HasBlob(ctx, id); there || err != nil {
					return err
				}
			}
			err := cluster.PutBlob(ctx, id, b.content)
			if err != nil && !client.IsUnreachable(err) {
				err = fmt.Errorf("cannot ship %s: %w", b.what, err)
			}
			return err
		})
	}
	return group.Wait()
}
