package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// CheckFree returns an error if [Prepare] is sure to find something in the way of a job with these properties.
// It returns nil if the store does not answer, or holds an unfinished commit.
func CheckFree(ctx context.Context, client *storage.Client, u storage.URL, p conf.Properties) error {
	d := destination{output: u, properties: p}
	store, err := client.Store(u)
	if err != nil {
		return nil //nolint:nilerr // The job will report it.
	}
	if exists, _ := storage.Exists(ctx, store, u); !exists {
		return nil
	}
	entries, _ := store.List(ctx, u)
	if slices.ContainsFunc(entries, func(entry storage.Info) bool { return strings.HasPrefix(entry.URL.Name(), claimName) }) {
		return nil
	}
	_, err = d.replaceable(ctx, store)
	return err
}

// replaceable returns the files of the existing output, if the job may delete them. That is so if it asks to, and if
// they are what one job has published: _SUCCESS, parts that are no newer, and the other files that a mark vouches for.
func (d destination) replaceable(ctx context.Context, store storage.FileSystem) ([]file, error) {
	if !d.overwrites() {
		return nil, d.errExists()
	}
	if _, err := os.Readlink(d.output.Path); err == nil && d.output.IsLocal() {
		return nil, d.errNotReplaceable("it is a link, and --overwrite would replace the link and not the folder")
	}
	success, err := store.Stat(ctx, d.output.Join(successName))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, d.errNotReplaceable("it has no %s, and --overwrite replaces only what a job has made", successName)
	} else if err != nil {
		return nil, err
	}
	var files []file
	_, isBucket := store.(*storage.Bucket)
	err = storage.Walk(ctx, store, d.output, func(info storage.Info) error {
		name, _ := info.URL.Below(d.output)
		switch {
		case info.Link:
			return d.errNotReplaceable("no job made the link %q in it", name)
		case info.IsDir(), strings.HasPrefix(name, claimName) && info.Size == 0:
			return nil
		// On S3 a repeated commit may write a part again, and each object says which job made it.
		case !isBucket && info.Modified.After(success.Modified) && output.IsPart(info.URL.Name()):
			return d.errNotReplaceable("%q in it is newer than the job that made it", name)
		}
		files = append(files, file{Name: name, Size: info.Size, Modified: info.Modified.UnixNano()})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if mark, others := sideMark(files); len(others) > 0 && !hasFile(files, mark.Name) {
		newest := others[0]
		for _, other := range others {
			if other.Modified > newest.Modified {
				newest = other
			}
		}
		return nil, d.errNotReplaceable("it holds files that are not as a job wrote them, such as %q", newest.Name)
	}
	return files, nil
}

func (d destination) errNotReplaceable(format string, args ...any) error {
	return permanent("output %s was left as it is, because %s: remove it yourself, or choose another folder", d.output.Display(), fmt.Sprintf(format, args...))
}

// CheckApart returns an error if the output that a job is to replace holds one of the files that are used.
func CheckApart(spec *job.Spec, used []storage.URL, what string) error {
	out, err := storage.Parse(spec.Output)
	if err != nil {
		return nil //nolint:nilerr // The job has no output.
	}
	holds := holder(out)
	for _, u := range used {
		if holds(u) {
			return permanent("output %s holds %s %s, which --overwrite would delete: choose another folder", out.Display(), what, u.Display())
		}
	}
	return nil
}

// holder returns a function that reports whether a file lies in a folder, by whatever name each was reached.
func holder(dir storage.URL) func(storage.URL) bool {
	if !dir.IsLocal() {
		return func(u storage.URL) bool {
			// One HDFS has several names, and S3 has two schemes.
			sameStore := !u.IsLocal() && (u.Host == dir.Host || u.Scheme == storage.SchemeHDFS && dir.Scheme == storage.SchemeHDFS)
			return sameStore && strings.HasPrefix(u.Path+"/", dir.Path+"/")
		}
	}
	folder, missing := os.Stat(dir.Path)
	seen := map[string]bool{}
	return func(u storage.URL) bool {
		if missing != nil || !u.IsLocal() {
			return false
		}
		path, err := filepath.EvalSymlinks(u.Path)
		for ; err == nil && !seen[path]; path = filepath.Dir(path) {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, folder) {
				return true
			}
			seen[path] = true
		}
		return false
	}
}
