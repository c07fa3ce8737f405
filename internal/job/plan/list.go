package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// lister gathers the files that a job's input paths stand for.
type lister struct {
	ctx                    context.Context
	store                  *storage.Client
	recursive, skipFolders bool
	// several means that the job has more than one input path.
	several bool
	// metLink means that a symbolic link has been followed.
	metLink bool
	// format is that of the input which is being listed, if it has its own.
	format string
	files  []format.File
	// firsts holds the first file of each input.
	firsts []format.File
}

// List returns the files of a job's input, in the order named. A file named twice is there twice.
func List(ctx context.Context, store *storage.Client, inputs []string, p conf.Properties) ([]format.File, error) {
	l, err := list(ctx, store, inputs, p)
	return l.files, err
}

func list(ctx context.Context, store *storage.Client, inputs []string, p conf.Properties) (lister, error) {
	l := lister{ctx: ctx, store: store, recursive: conf.InputRecursive.Get(p), skipFolders: conf.InputSkipFolders.Get(p), several: len(inputs) > 1}
	if l.skipFolders && !conf.InputRecursive.IsSet(p) {
		l.recursive = false
	}
	for _, list := range inputs {
		first := len(l.files)
		if err := l.addList(list); err != nil {
			return lister{}, err
		}
		if first < len(l.files) && len(l.firsts) < maxFirsts {
			l.firsts = append(l.firsts, l.files[first])
		}
	}
	return l, nil
}

// maxFirsts bounds the files whose columns the planner reads, since a shell may have made an input of each of thousands.
const maxFirsts = 8

// CutFormat separates the PATH#FORMAT of an input. Any other # is part of the path.
func CutFormat(input string) (path, inputFormat string) {
	path, name := SplitAlias(input)
	inputFormat, err := conf.ParseInputFormat(name)
	if err != nil {
		return input, ""
	}
	return path, inputFormat
}

// addList adds the paths of a comma list. If one fails and the whole list names a file, the commas were part of its name.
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
	return content.IsHidden(entry.URL.Name())
}

func (l *lister) addPath(path string) error {
	path, l.format = CutFormat(path)
	if l.format == conf.NLineInput || l.format == conf.CombineInput {
		return fmt.Errorf("%s plans all of a job's maps, so it cannot be the format of one input: use -inputformat", l.format)
	}
	if path == "" {
		return errors.New("an input path is empty: look for an unset variable or a stray comma")
	}
	matches, err := l.store.GlobInput(l.ctx, path, content.IsHidden)
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(path, "*?[{"):
		return fmt.Errorf("input pattern %s matches no file", path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("input path does not exist: %s", path)
	case err != nil:
		return fmt.Errorf("input %s: %w", path, err)
	}
	first, visible := len(l.files), false
	for _, match := range matches {
		if hidden(match) {
			continue
		}
		visible = true
		if err := l.add(match, 0); err != nil {
			return err
		}
	}
	if len(matches) > 1 || l.metLink {
		l.files = append(l.files[:first], distinct(l.files[first:])...)
	}
	// A shell expands out/* to _SUCCESS as well as the parts. Skipping such an empty file loses no input.
	isMarker := l.several && len(matches) == 1 && matches[0].Mode.IsRegular() && matches[0].Size == 0
	if !visible && !isMarker {
		return fmt.Errorf("input %s is hidden: names that start with _ or . or end in ._COPYING_ are never read, so rename it", path)
	}
	return nil
}

// distinct drops the files that one path has led to twice: by a pattern that matches a folder and something
// in it, or by a link such as "latest" to a file or folder that is there under its own name.
func distinct(files []format.File) []format.File {
	if len(files) < 2 {
		return files
	}
	// top is the deepest folder that holds all the files. A link above it affects them all alike, so it causes no repeat.
	top := files[0].URL.Parent()
	for _, f := range files {
		for !top.IsRoot() && !isBelow(f.URL, top) {
			top = top.Parent()
		}
	}
	realTop, realFolders := followLinks(top), map[storage.URL]storage.URL{}
	named, kept := map[storage.URL]bool{}, map[storage.URL]bool{}
	own := func(f format.File) storage.URL {
		below, _ := f.URL.Below(top)
		return realTop.Join(below)
	}
	for _, f := range files {
		named[own(f)] = true
	}
	return slices.DeleteFunc(files, func(f format.File) bool {
		folder := f.URL.Parent()
		if _, known := realFolders[folder]; !known {
			realFolders[folder] = followLinks(folder)
		}
		target := realFolders[folder].Join(f.URL.Name())
		if f.Link {
			target = followLinks(f.URL)
		}
		isRepeat := kept[f.URL] || target != own(f) && named[target]
		kept[f.URL] = true
		return isRepeat
	})
}

func isBelow(u, folder storage.URL) bool {
	_, below := u.Below(folder)
	return below
}

func followLinks(u storage.URL) storage.URL {
	if u.IsLocal() {
		if path, err := filepath.EvalSymlinks(u.Path); err == nil {
			u.Path = path
		}
	}
	return u
}

// isDescriptor reports whether u means a different file in each process or on each host.
func isDescriptor(u storage.URL) bool {
	return u.IsLocal() && (u.Path == "/dev/stdin" || strings.HasPrefix(u.Path, "/dev/fd/") || strings.HasPrefix(u.Path, "/proc/"))
}

// add takes a file, or the files of a folder that lies depth levels below a path that the user named.
// A loop of links needs no check, because the store refuses a path with too many links.
func (l *lister) add(entry storage.Info, depth int) error {
	name := entry.URL.Display()
	l.metLink = l.metLink || entry.Link
	switch {
	case isDescriptor(entry.URL):
		return fmt.Errorf("input %s is made up for each process that opens it: tasks need a file that they can read again", name)
	case entry.Mode.IsRegular():
		l.files = append(l.files, format.File{Info: entry, Format: l.format})
		return nil
	case !entry.IsDir():
		return fmt.Errorf("input %s is a pipe, a device, a broken link or a loop of links: tasks need a file that they can read again", name)
	case depth > 0 && !l.recursive && l.skipFolders:
		return nil
	case depth > 0 && !l.recursive:
		return fmt.Errorf("input %s is a folder within a folder, and %s is false: set it to true", name, conf.InputRecursive.Name())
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

// Names returns the names under which the maps will read files: their own or, for an archive, those of its members.
func Names(ctx context.Context, store storage.FileSystem, files []format.File, p conf.Properties) []string {
	names := make([][]string, len(files))
	indexes := make([]int, len(files))
	for i, info := range files {
		// A file that yields no name keeps its own. The job that reads it will say what is wrong with it.
		indexes[i], names[i] = i, []string{info.URL.Display()}
	}
	_ = storage.Each(ctx, indexes, func(ctx context.Context, i int) error { // None of them fails.
		whole := job.Split{Pieces: []job.Piece{{URL: job.Path(files[i].URL.String()), Whole: true, Format: files[i].Format}}}
		r := format.Open(ctx, store, whole, p, format.ReadOptions{})
		defer r.Close()
		var found []string
		for r.NextPiece() {
			found = append(found, r.Name())
		}
		if len(found) > 0 {
			names[i] = found
		}
		return nil
	})
	return slices.Concat(names...)
}
