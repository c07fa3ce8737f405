package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// entryCost is what a member counts for besides its content, which bounds the number of empty ones.
const entryCost = 4096

type member struct {
	name string
	info fs.FileInfo
	// link is the target of a symlink or, with hard set, of a hard link.
	link string
	hard bool
}

// writer creates members through a root, which refuses any path that a symlink leads out of it.
// Its Limit is what remains.
type writer struct {
	ctx  context.Context
	root *os.Root
	Options
}

// inside reads an absolute name as a relative one, as tar does.
func inside(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

func (w *writer) add(m member, content io.Reader) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	name := inside(m.name)
	if !filepath.IsLocal(name) {
		return fmt.Errorf("its member %q lies outside the archive's folder", m.name)
	}
	// Both readers fail on content that is longer than its header says.
	if size := m.info.Size(); size < 0 || size > w.Limit-entryCost {
		return ErrTooLarge
	}
	w.Limit -= entryCost + m.info.Size()
	if err := w.create(name, m, content); err != nil {
		return fmt.Errorf("its member %q: %w", m.name, err)
	}
	return nil
}

// create leaves out devices and pipes.
func (w *writer) create(name string, m member, content io.Reader) error {
	if m.info.IsDir() {
		return w.root.MkdirAll(name, 0o755)
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if m.hard && inside(m.link) == name {
		return nil // tar records a file that it was given twice in this way.
	}
	_ = w.root.Remove(name) // A later member replaces an earlier one.
	switch {
	case m.hard:
		return w.root.Link(inside(m.link), name)
	case m.info.Mode()&fs.ModeSymlink != 0:
		return w.root.Symlink(m.link, name)
	case !m.info.Mode().IsRegular():
		return nil
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, w.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), w.root.Chtimes(name, time.Time{}, m.info.ModTime()))
}
