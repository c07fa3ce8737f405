package storage

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
)

// Exists reports whether there is a file or folder at u.
func Exists(ctx context.Context, store FileSystem, u URL) (bool, error) {
	_, err := store.Stat(ctx, u)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// WriteFile creates a file with this content.
func WriteFile(ctx context.Context, store FileSystem, u URL, content []byte) error {
	w, err := store.Create(ctx, u)
	if err != nil {
		return err
	}
	if _, err := w.Write(content); err != nil {
		w.Abort()
		return err
	}
	return w.Close()
}

// MkdirAll makes a folder and its missing parents. A folder that exists is no error.
func MkdirAll(ctx context.Context, store FileSystem, dir URL) error {
	err := store.Mkdir(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) && !dir.IsRoot() {
		if err = MkdirAll(ctx, store, dir.Parent()); err == nil {
			err = store.Mkdir(ctx, dir)
		}
	}
	if err != nil {
		if info, statErr := store.Stat(ctx, dir); statErr == nil && info.IsDir() {
			return nil
		}
	}
	return err
}

// Walk visits all that lies below a folder, by name, each folder before its entries.
// It follows links, and fails at one that leads back to a folder above it.
func Walk(ctx context.Context, store FileSystem, dir URL, visit func(Info) error) error {
	entries, err := store.List(ctx, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := errors.Join(ctx.Err(), visit(entry)); err != nil {
			return err
		}
		if !entry.IsDir() {
			continue
		}
		if entry.Link && leadsBack(entry.URL) {
			return pathError("list", entry.URL, syscall.ELOOP)
		}
		if err := Walk(ctx, store, entry.URL, visit); err != nil {
			return err
		}
	}
	return nil
}

// leadsBack reports whether a local link points at a folder on its own path.
func leadsBack(link URL) bool {
	target, _ := filepath.EvalSymlinks(link.Path)
	for dir := link; !dir.IsRoot(); {
		dir = dir.Parent()
		if above, _ := filepath.EvalSymlinks(dir.Path); above == target {
			return true
		}
	}
	return false
}
