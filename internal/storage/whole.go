package storage

import (
	"context"
	"crypto/rand"
)

// renamer is a store that can rename a file over another in one step.
type renamer interface {
	FileSystem
	replace(from, to URL) error
}

// CreateWhole starts a file that gets its name only when it is closed, so that no reader sees a part of it. With
// replace, it then takes the place of any file of that name.
//
// A local file that replaces nothing is not synced, just as cp(1) does not sync. A sync for each file would make
// copying small files many times slower.
func (c *Client) CreateWhole(ctx context.Context, u URL, replace bool) (Writer, error) {
	store, err := c.Store(u)
	if err != nil {
		return nil, err
	}
	if bucket, ok := store.(*Bucket); ok {
		return bucket.newWriter(ctx, u, replace), nil
	}
	temp := u.Parent().Join("." + rand.Text() + "._COPYING_")
	w, err := store.Create(ctx, temp)
	if err != nil {
		return nil, pathError("create", u, err)
	}
	if file, ok := w.(*localWriter); ok && !replace {
		w = unsyncedWriter{file}
	}
	return &tempFileWriter{w, func() error {
		if replace {
			return store.(renamer).replace(temp, u)
		}
		return store.Rename(ctx, temp, u)
	}}, nil
}

// tempFileWriter writes under a hidden name.
type tempFileWriter struct {
	Writer
	publish func() error
}

func (w *tempFileWriter) Close() error {
	err := w.Writer.Close()
	if err == nil {
		err = w.publish()
	}
	if err != nil {
		w.Abort()
	}
	return err
}

// unsyncedWriter is a local file that is written without waiting for the disk.
type unsyncedWriter struct{ *localWriter }

func (w unsyncedWriter) Write(p []byte) (int, error) { return w.file.Write(p) }
func (w unsyncedWriter) Close() error                { return w.file.Close() }
