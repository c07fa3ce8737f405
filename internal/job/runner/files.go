package runner

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/muster-mr/muster/internal/job/plan"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/streaming/pipe"
)

// maxFiles is the most names that a job may ship into a task's folder. A folder or an archive counts as one.
const maxFiles = 1000

var errNotRegular = errors.New("it is neither a regular file nor a folder")

// manifest is what appears in each task's folder.
type manifest struct {
	files []job.File
	// sources holds, by position, where each file came from.
	sources []string
}

func (m *manifest) add(file job.File, source string) error {
	if file.Name == "" || file.Name == "." || file.Name == ".." || strings.ContainsAny(string(file.Name), "/\x00") {
		return fmt.Errorf("%q cannot be a name in the task's folder: put a plain file name after #", file.Name)
	}
	i := slices.IndexFunc(m.files, func(other job.File) bool { return other.Name == file.Name })
	switch {
	case i >= 0 && m.files[i] == file:
		return nil
	case i >= 0:
		return fmt.Errorf("%s is already shipped as %q: give one of them another name with PATH#NAME", m.sources[i], file.Name)
	case len(m.files) == maxFiles:
		return fmt.Errorf("a job ships at most %d files: ship their folder or an archive instead", maxFiles)
	}
	m.files, m.sources = append(m.files, file), append(m.sources, source)
	return nil
}

// loadFiles adds a request's files, archives and generated files to the uploads.
func (u *uploads) loadFiles(ctx context.Context, request job.Request) ([]job.File, error) {
	var m manifest
	for _, name := range slices.Sorted(maps.Keys(request.Generated)) {
		content := request.Generated[name]
		file := job.File{Name: job.Path(name), Blob: u.addBytes(name, content)}
		if err := cmp.Or(u.charge(int64(len(content))), m.add(file, "a file of the job's own")); err != nil {
			return nil, fmt.Errorf("cannot ship %s: %w", name, err)
		}
	}
	for i, typed := range slices.Concat(request.Files, request.Archives) {
		if err := u.loadPath(ctx, &m, typed, i >= len(request.Files)); err != nil {
			return nil, fmt.Errorf("cannot ship %s: %w", typed, err)
		}
	}
	return m.files, nil
}

func (u *uploads) loadPath(ctx context.Context, m *manifest, typed string, unpack bool) error {
	path, alias := plan.SplitAlias(typed)
	matches, err := u.store.GlobLocal(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such file")
	} else if err != nil {
		return err
	}
	for _, info := range matches {
		u.sources = append(u.sources, info.URL)
		file := job.File{Name: job.Path(cmp.Or(alias, info.URL.Name()))}
		if info.IsDir() {
			file.Archive = info.URL.Name() + ".tar"
			file.Blob, err = u.addFolder(ctx, info.URL)
		} else {
			file.Blob, err = u.addFile(ctx, info)
		}
		switch {
		case err != nil:
			return err
		case info.IsDir():
		case unpack:
			file.Archive = info.URL.Name()
		default:
			if script, converted := pipe.ConvertScript(string(file.Name), u.blobs[file.Blob].content); converted {
				file.Blob = u.addBytes(info.URL.Display(), script)
			}
		}
		if err := m.add(file, info.URL.Display()); err != nil {
			return err
		}
	}
	return nil
}

// addFolder ships a folder as a tar archive without times or owners, so that the same content is the same blob.
func (u *uploads) addFolder(ctx context.Context, folder storage.URL) (job.Blob, error) {
	var entries []storage.Info
	err := storage.Walk(ctx, u.store, folder, func(entry storage.Info) error {
		if !entry.IsDir() && !entry.Mode.IsRegular() {
			return fmt.Errorf("%s: %w", entry.URL.Display(), errNotRegular)
		}
		entries, u.sources = append(entries, entry), append(u.sources, entry.URL)
		return u.charge(entry.Size)
	})
	if err != nil {
		return "", err
	}
	return u.addWritten(folder.Display(), func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 256<<10)
		archive := tar.NewWriter(buffered)
		for _, entry := range entries {
			if err := u.archiveEntry(ctx, archive, folder, entry); err != nil {
				return err
			}
		}
		return errors.Join(archive.Close(), buffered.Flush())
	})
}

func (u *uploads) archiveEntry(ctx context.Context, archive *tar.Writer, folder storage.URL, entry storage.Info) error {
	name, _ := entry.URL.Below(folder)
	if entry.IsDir() {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
	}
	// Like a file that is shipped alone, a script in a folder runs without having had the execute bit.
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o755, Size: entry.Size}); err != nil {
		return err
	}
	return u.copy(ctx, archive, entry)
}
