// Package blobs keeps shipped files and split lists, named by the hash of their content.
package blobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/muster-mr/muster/internal/job"
)

// Store holds blobs. One that is absent gives [fs.ErrNotExist].
type Store interface {
	// Keep checks that a blob is there, and counts as a use of it.
	Keep(ctx context.Context, blob job.Blob) error
	Open(ctx context.Context, blob job.Blob) (io.ReadCloser, error)
	// Put stores content whole, or gives [ErrMismatch] if its hash is not blob.
	Put(ctx context.Context, blob job.Blob, content io.Reader) error
	// Sweep removes the blobs that have not been used since a time.
	Sweep(ctx context.Context, before time.Time) error
}

// ErrMismatch means that content does not have the hash that it was sent under.
var ErrMismatch = errors.New("the content does not match its hash: the file may have changed while it was read, so submit again")

// Valid reports whether blob has the form of a hash.
func Valid(blob job.Blob) bool {
	return len(blob) == 2*sha256.Size && strings.Trim(string(blob), "0123456789abcdef") == ""
}

// Folder is a [Store] on a file system. Several processes may share it.
type Folder string

func (f Folder) path(blob job.Blob) string {
	if !Valid(blob) {
		blob = "invalid"
	}
	return filepath.Join(string(f), string(blob))
}

// Keep implements [Store].
func (f Folder) Keep(_ context.Context, blob job.Blob) error {
	return os.Chtimes(f.path(blob), time.Time{}, time.Now())
}

// Open implements [Store].
func (f Folder) Open(_ context.Context, blob job.Blob) (io.ReadCloser, error) {
	return os.Open(f.path(blob))
}

// Put implements [Store].
func (f Folder) Put(_ context.Context, blob job.Blob, content io.Reader) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(f.path(blob), renameio.WithTempDir(string(f)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	hash := sha256.New()
	if _, err := io.Copy(file, io.TeeReader(content, hash)); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != string(blob) {
		return ErrMismatch
	}
	return file.CloseAtomicallyReplace()
}

// Sweep implements [Store].
func (f Folder) Sweep(_ context.Context, before time.Time) error {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(string(f), entry.Name())))
		}
	}
	return err
}
