// Package blobs keeps shipped files and split lists, named by the hash of their content.
package blobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/jobtracker/shelf"
)

// Folder is the name of the blobs' folder.
const Folder = "blobs"

// Store holds blobs. One that is absent gives [io/fs.ErrNotExist].
type Store struct{ shelf *shelf.Shelf }

// Open returns the blobs below root.
func Open(root *shelf.Shelf) Store { return Store{root.Sub(Folder)} }

// ErrMismatch means that content does not have the hash that it was sent under.
var ErrMismatch = errors.New("the content does not match its hash: the file may have changed while it was read, so submit again")

// Valid reports whether blob has the form of a hash.
func Valid(blob job.Blob) bool {
	return len(blob) == 2*sha256.Size && strings.Trim(string(blob), "0123456789abcdef") == ""
}

func name(blob job.Blob) string {
	if !Valid(blob) {
		return "invalid"
	}
	return string(blob)
}

// Keep checks that a blob is there, and counts as a use of it.
func (s Store) Keep(ctx context.Context, blob job.Blob) error { return s.shelf.Touch(ctx, name(blob)) }

// Open reads a blob.
func (s Store) Open(ctx context.Context, blob job.Blob) (io.ReadCloser, error) {
	content, _, err := s.shelf.Open(ctx, name(blob), storage.ToEnd)
	return content, err
}

// Put stores content whole, or gives [ErrMismatch] if its hash is not blob.
func (s Store) Put(ctx context.Context, blob job.Blob, content io.Reader) error {
	return s.shelf.Put(ctx, name(blob), func(file io.Writer) error {
		hash := sha256.New()
		if _, err := io.Copy(file, io.TeeReader(content, hash)); err != nil {
			return err
		}
		if hex.EncodeToString(hash.Sum(nil)) != string(blob) {
			return ErrMismatch
		}
		return nil
	})
}

// Sweep removes the blobs that have not been used since a time.
func (s Store) Sweep(ctx context.Context, before time.Time) error {
	return s.shelf.SweepUntouched(ctx, before)
}
