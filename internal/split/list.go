package split

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/codec"
	"github.com/muster-mr/muster/internal/storage"
)

// lister gathers the files that a job's input paths stand for.
type lister struct {
	ctx                    context.Context
	store                  *storage.Client
	recursive, skipFolders bool
	// several means that there are other input paths.
	several bool
	files   []storage.Info
}

// List returns the files of a job's input, in the order named. A file named twice is there twice.
func List(ctx context.Context, store *storage.Client, inputs []string, p conf.Properties) ([]storage.Info, error) {
	l := lister{ctx: ctx, store: store, recursive: conf.InputRecursive.Get(p), skipFolders: conf.InputSkipFolders.Get(p), several: len(inputs) > 1}
	for _, list := range inputs {
		if err := l.addList(list); err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

// addList takes paths with commas between them or, failing that, one that has commas in its name.
func (l *lister) addList(list string) error {
	before, paths := l.files, storage.SplitList(list)
	for _, path := range paths {
		err := l.addPath(path)
		if err != nil && len(paths) > 1 {
			if _, missing := l.store.Glob(l.ctx, list); missing == nil {
				l.files = before
				return l.addPath(list)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hidden(entry storage.Info) bool {
	name := entry.URL.Name()
	return name[0] == '_' || name[0] == '.'
}

func (l *lister) addPath(path string) error {
	if path == "" {
		return errors.New("an input path is empty: look for an unset variable or a stray comma")
	}
	matches, err := l.store.Glob(l.ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(path, "*?[{"):
		return fmt.Errorf("input pattern %s matches no file", path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("input path does not exist: %s", path)
	case err != nil:
		return fmt.Errorf("input %s: %w", path, err)
	}
	visible := false
	for _, match := range matches {
		if hidden(match) {
			continue
		}
		visible = true
		if err := l.add(match, 0); err != nil {
			return err
		}
	}
	// The shell's out/* names _SUCCESS beside the parts, and nothing is lost with it.
	isMarker := l.several && len(matches) == 1 && matches[0].Mode.IsRegular() && matches[0].Size == 0
	if !visible && !isMarker {
		return fmt.Errorf("input %s is hidden: names that start with _ or . are never read, so rename it", path)
	}
	return nil
}

// isDescriptor reports whether u stands for another file in each process.
func isDescriptor(u storage.URL) bool {
	return u.IsLocal() && (u.Path == "/dev/stdin" || strings.HasPrefix(u.Path, "/dev/fd/") || strings.HasPrefix(u.Path, "/proc/self/"))
}

// add takes a file, or the files of a folder that lies depth levels below a path that the user named.
// A loop of links ends when the store refuses to follow so many.
func (l *lister) add(entry storage.Info, depth int) error {
	name := entry.URL.Display()
	switch {
	case entry.Mode.IsRegular() && codec.Unreadable(name):
		return fmt.Errorf("input %s is in a compression format that Muster cannot read: use gzip, bzip2, deflate or zstd", name)
	case isDescriptor(entry.URL):
		return fmt.Errorf("input %s is open only in this command: tasks need a file that they can read again", name)
	case entry.Mode.IsRegular():
		l.files = append(l.files, entry)
		return nil
	case !entry.IsDir():
		return fmt.Errorf("input %s is a pipe, a device or a broken link: tasks need a file that they can read again", name)
	case depth > 0 && !l.recursive && l.skipFolders:
		return nil
	case depth > 0 && !l.recursive:
		return fmt.Errorf("input %s is a folder, not a file: add -D %s=true to read folders within folders", name, conf.InputRecursive.Name())
	}
	entries, err := l.store.List(l.ctx, entry.URL)
	if err != nil {
		return fmt.Errorf("input: %w", err)
	}
	for _, entry := range entries {
		if hidden(entry) {
			continue
		}
		if err := l.add(entry, depth+1); err != nil {
			return err
		}
	}
	return l.ctx.Err()
}
