package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"syscall"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/storage"
)

// folderCommitter is the protocol for stores with an atomic rename. The staging folder holds:
//
//	ATTEMPT.N    the Nth file of an attempt
//	ATTEMPT/     its side files
//	ATTEMPT.json its manifest, if that is large
//	ready/       the future output folder
//	parent.N/    an empty folder for each parent that the output lacks
//
// A commit moves the winners' files into ready/, checks that all are there, and renames ready/ to the output. That
// rename is the moment of publication, and it replaces nothing. Only prepare makes ready/, so of any number of
// commits exactly one can publish it. A commit that fails succeeds after all if it finds that the output is this
// job's own. An abort first renames ready/ away, so that no commit can publish it half deleted.
//
// The staging folder lies in the nearest folder above the output that existed at submission. The commit puts missing
// parents in place, so a job that fails has none to remove.
type folderCommitter struct {
	destination
	store   storage.FileSystem
	staging storage.URL
	created int
	// umask is nil unless the job sets one.
	umask *fs.FileMode
}

const (
	readyName     = "ready"
	withdrawnName = "withdrawn"
	// removeTries bounds how often removal starts again because a losing attempt has added a file.
	removeTries = 8
)

var errNoStaging = errors.New("no staging folder")

func (f *folderCommitter) prepare(ctx context.Context) error {
	exists, err := storage.Exists(ctx, f.store, f.output)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return permanent("output %s lies below a file: choose another folder", f.output.Display())
	case err != nil:
		return err
	case exists:
		if _, err := f.replaceable(ctx, f.store); err != nil {
			return err
		}
	}
	for dir, missing := f.output, 0; ; dir, missing = dir.Parent(), missing+1 {
		if storage.IsBrokenLink(dir) {
			return permanent("%s is a link to nothing, so it cannot hold the output: remove it or choose another folder", dir.Display())
		}
		f.staging = dir.Parent().Join(f.stagingName())
		err := f.mkdir(ctx, f.staging)
		if errors.Is(err, fs.ErrNotExist) && !dir.Parent().IsRoot() {
			continue
		}
		if cause, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrExist) {
			return permanent("cannot create output %s: %s: %v", f.output.Display(), dir.Parent().Display(), cause.Err)
		}
		inside := []storage.URL{f.staging.Join(readyName)}
		if f.overwrites() {
			inside = append(inside, f.staging.Join(swapName))
		}
		for height := range missing {
			inside = append(inside, f.stagedParent(height))
		}
		for _, folder := range inside {
			if err := f.mkdir(ctx, folder); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		if exists {
			return f.inheritPermissions(ctx, f.staging, f.staging.Join(readyName))
		}
		return nil
	}
}

// locate finds the staging folder, or returns errNoStaging.
func (f *folderCommitter) locate(ctx context.Context) error {
	for dir := f.output; f.staging == (storage.URL{}); {
		if dir.IsRoot() {
			return errNoStaging
		}
		dir = dir.Parent()
		staging := dir.Join(f.stagingName())
		if found, err := storage.Exists(ctx, f.store, staging); found {
			f.staging = staging
		} else if err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	return nil
}

// explain names the likely cause when the staging folder is missing or cannot be written.
func (f *folderCommitter) explain(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, errNoStaging) || errors.Is(err, fs.ErrNotExist):
		if err := f.checkNotComplete(ctx, f.store); err != nil {
			return err
		}
		return &mr.Failure{Cause: mr.CauseOutput, Message: fmt.Sprintf(
			"this tracker does not see the folder %s that the client made for output %s: put the output (for stdout, %s) "+
				"on a file system that all hosts share at one path, or on HDFS or S3, and keep that folder until the job ends",
			f.stagingName(), f.output.Display(), conf.ScratchDir.Name())}
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: the account that runs the tasks must be able to write beside the output", err)
	}
	return err
}

func (f *folderCommitter) create(ctx context.Context, attempt mr.AttemptID, name string) (stagedWriter, error) {
	if err := f.locate(ctx); err != nil {
		return nil, f.explain(ctx, err)
	}
	f.created++
	return f.stage(ctx, name, attempt.String()+"."+strconv.Itoa(f.created))
}

func (f *folderCommitter) keep(ctx context.Context, name string, content []byte) error {
	return f.explain(ctx, storage.WriteFile(ctx, f.store, f.staging.Join(name), content))
}

// stage starts a file under a name in the staging folder.
func (f *folderCommitter) stage(ctx context.Context, name, stagedName string) (stagedWriter, error) {
	staged := f.staging.Join(stagedName)
	w, err := f.store.Create(ctx, staged)
	if err != nil {
		return nil, f.explain(ctx, err)
	}
	return &stagedFile{Writer: w, ctx: ctx, store: f.store, url: staged, file: file{Name: name, Staged: staged.Name()}}, nil
}

func (f *folderCommitter) makeWorkDir(ctx context.Context, attempt mr.AttemptID) (string, error) {
	if err := f.locate(ctx); err != nil {
		return "", f.explain(ctx, err)
	}
	dir := f.staging.Join(attempt.String())
	return dir.Path, f.explain(ctx, f.store.Mkdir(ctx, dir))
}

func (f *folderCommitter) commit(ctx context.Context, o *Outcome) error {
	files, err := f.finalFiles(ctx, o)
	if err == nil {
		err = f.publish(ctx, files, o)
	}
	// Whatever went wrong, an earlier or concurrent commit may have done the work. While the store is away
	// nobody can tell, so the commit runs again.
	if err != nil && !errors.Is(err, storage.ErrUnavailable) {
		if doubt := f.checkPublished(ctx, files); doubt == nil || errors.Is(doubt, storage.ErrUnavailable) {
			err = doubt
		}
	}
	if errors.Is(err, errNoStaging) {
		return f.explain(ctx, err)
	} else if err != nil {
		return err
	}
	if err := f.syncParents(); err != nil {
		return err
	}
	_ = f.abort(ctx) // the output stands, even if a loser's file cannot be removed
	return nil
}

// finalFiles returns all that the output will hold, and stages what of it the commit has to write. If the staging
// folder is gone, it returns the files with that error, as far as it can know them.
func (f *folderCommitter) finalFiles(ctx context.Context, o *Outcome) ([]file, error) {
	lost := f.locate(ctx)
	files, needsStaging, err := f.files(ctx, f.store, f.staging, o)
	if err == nil && needsStaging {
		err = lost
	}
	if err == nil {
		source := func(staged file) storage.URL { return f.staging.Join(staged.Staged) }
		err = rewriter{f.store, source, f.stage, o.alive}.rewriteAll(ctx, files)
	}
	if err != nil {
		return nil, cmp.Or(lost, err)
	}
	return append(append(files, f.marks(files, needsStaging)...), file{Name: successName}), lost
}

func (f *folderCommitter) publish(ctx context.Context, files []file, o *Outcome) error {
	if f.overwrites() {
		if taken, found, err := f.takenBefore(ctx); found {
			return f.replace(ctx, taken)
		} else if err != nil {
			return err
		}
	}
	ready := f.staging.Join(readyName)
	if err := f.gather(ctx, ready, files, o); err != nil {
		return err
	}
	found, err := f.verify(ctx, ready, files, func(want file, got storage.Info) bool { return want.Size == got.Size })
	if err != nil {
		return err
	}
	if err := f.copyFolderPermissions(ctx, ready, found, files); err != nil {
		return err
	}
	if err := f.placeParent(ctx, f.output.Parent(), 0); err != nil {
		return err
	}
	if f.overwrites() {
		return f.replace(ctx, ready)
	}
	err = f.store.Rename(ctx, ready, f.output)
	if errors.Is(err, fs.ErrExist) {
		return f.errAppeared()
	}
	return err
}

// gather moves the files into ready. It skips those that it does not find, since another commit may have moved them.
// verify then checks that none is missing.
func (f *folderCommitter) gather(ctx context.Context, ready storage.URL, files []file, o *Outcome) error {
	dirs := []storage.URL{ready}
	for _, dir := range subfolders(files) {
		o.alive()
		dirs = append(dirs, ready.Join(dir))
		if err := f.store.Mkdir(ctx, ready.Join(dir)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	for _, file := range files {
		o.alive()
		err := fs.ErrNotExist
		if file.Staged != "" {
			err = f.store.Rename(ctx, f.staging.Join(file.Staged), ready.Join(file.Name))
		}
		// Empty files are not synced, so a host that crashed may have lost one. It is made again here.
		if errors.Is(err, fs.ErrNotExist) && file.Size == 0 {
			err = storage.WriteFile(ctx, f.store, ready.Join(file.Name), nil)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return storage.SyncAll(dirs)
}

// subfolders returns the folders that files need, parents first.
func subfolders(files []file) (dirs []string) {
	for _, f := range files {
		for dir := path.Dir(f.Name); dir != "."; dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// verify checks that dir holds each of the files, and returns all that it holds, by name.
func (f *folderCommitter) verify(ctx context.Context, dir storage.URL, files []file, same func(file, storage.Info) bool) (map[string]storage.Info, error) {
	found := make(map[string]storage.Info, len(files))
	err := storage.Walk(ctx, f.store, dir, func(info storage.Info) error {
		name, _ := info.URL.Below(dir)
		found[name] = info
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, want := range files {
		if got, ok := found[want.Name]; !ok || !same(want, got) {
			return nil, fmt.Errorf("%s was removed or changed in %s after its task had written it: run the job again", want.Name, f.staging.Display())
		}
	}
	return found, nil
}

// checkPublished returns nil if the output is this job's own.
func (f *folderCommitter) checkPublished(ctx context.Context, files []file) error {
	if _, err := f.store.Stat(ctx, f.output.Join(f.jobMark().Name)); !errors.Is(err, fs.ErrNotExist) || files == nil {
		return err
	}
	if f.staging != (storage.URL{}) {
		if waiting, err := storage.Exists(ctx, f.store, f.staging.Join(readyName)); waiting || err != nil {
			return cmp.Or(err, errors.New("the output is still staged"))
		}
	}
	_, err := f.verify(ctx, f.output, files, func(want file, got storage.Info) bool {
		return want.Size == got.Size && (want.Size == 0 || want.Modified == got.Modified.UnixNano())
	})
	return err
}

// syncParents makes the output's name durable, and those of the parents that the commit made.
func (f *folderCommitter) syncParents() error {
	for dir := f.output.Parent(); ; dir = dir.Parent() {
		// A folder that may be written but not read cannot be synced.
		if err := storage.Sync(dir); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		if f.staging == (storage.URL{}) || dir == f.staging.Parent() {
			return nil
		}
	}
}

func (f *folderCommitter) abort(ctx context.Context) error {
	err := f.locate(ctx)
	if errors.Is(err, errNoStaging) {
		return nil
	} else if err != nil {
		return err
	}
	// Taking ready/ away in one step keeps a concurrent commit from publishing it half deleted.
	if err := f.withdraw(ctx, readyName, withdrawnName); err != nil {
		return err
	}
	if err := f.restore(ctx); err != nil {
		return err
	}
	for range removeTries {
		err = f.store.Remove(ctx, f.staging)
		if err == nil || errors.Is(err, storage.ErrUnavailable) {
			break
		}
	}
	return err
}

// withdraw renames a folder in the staging folder, unless that has been done.
func (f *folderCommitter) withdraw(ctx context.Context, from, to string) error {
	err := f.store.Rename(ctx, f.staging.Join(from), f.staging.Join(to))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// stagedFile is a file in the staging folder.
type stagedFile struct {
	storage.Writer
	ctx   context.Context
	store storage.FileSystem
	url   storage.URL
	file  file
}

func (s *stagedFile) Close() error {
	if err := s.Writer.Close(); err != nil {
		return err
	}
	info, err := s.store.Stat(s.ctx, s.url)
	s.file.Modified = info.Modified.UnixNano()
	return err
}

func (s *stagedFile) record() file { return s.file }
