package commit

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

// AttemptOutput is the output of one map or reduce attempt. It touches no store until it is asked for a file
// or a work folder. Create may be called from any goroutine, and the other methods once those are done.
type AttemptOutput struct {
	spec      *job.Spec
	task      *task.Task
	committer committer
	// mu guards committer and writers.
	mu      sync.Mutex
	writers []*writer
	// closing runs the late closes of small files.
	closing   errgroup.Group
	report    *output.Report
	workDir   string
	finished  bool
	sideBytes int64
}

// NewAttempt begins an attempt's output. Defer [AttemptOutput.Discard], and call [AttemptOutput.Finish] on success.
func NewAttempt(spec *job.Spec, t *task.Task) *AttemptOutput {
	a := &AttemptOutput{spec: spec, task: t}
	a.closing.SetLimit(promptFiles)
	return a
}

// To close a file is to wait for a disk or a server. An attempt does so for its first promptFiles files and for large
// ones. It closes the others several at a time, and syncs them together when it finishes.
const (
	promptFiles    = 16
	largeFileBytes = 1 << 20
)

func (a *AttemptOutput) connect() (err error) {
	if a.spec.Output == "" {
		return permanent("a task wrote output, but the job has no output folder")
	}
	if a.committer == nil {
		a.committer, err = committerFor(storage.ForJob(a.spec.Secrets), a.spec)
	}
	return err
}

// Create starts the file that will have this path inside the output, such as "part-00003".
// Writes are not buffered. Closing it is optional: Finish does.
func (a *AttemptOutput) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := errors.Join(checkName(name), a.connect()); err != nil {
		return nil, asFailure(err)
	}
	staged, err := a.committer.create(ctx, a.task.Attempt, name)
	if err != nil {
		return nil, asFailure(err)
	}
	w := &writer{staged: staged}
	if len(a.writers) >= promptFiles {
		w.closing = &a.closing
	}
	a.writers = append(a.writers, w)
	return w, nil
}

// WorkDir returns a local folder whose files join the output if this attempt wins: Hadoop's
// mapreduce.task.output.dir. It is empty for a job without output.
func (a *AttemptOutput) WorkDir(ctx context.Context) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.workDir != "" || a.spec.Output == "" {
		return a.workDir, nil
	}
	err := a.connect()
	if err != nil {
		return "", asFailure(err)
	}
	if f, ok := a.inPlace(); ok {
		a.workDir, err = f.makeWorkDir(ctx, a.task.Attempt)
	} else {
		a.workDir = filepath.Join(a.task.ScratchDir, "side-files")
		err = os.MkdirAll(a.workDir, 0o700)
	}
	return a.workDir, asFailure(err)
}

// inPlace reports whether side files are written straight into the staging folder, and so need no copy.
func (a *AttemptOutput) inPlace() (*folderCommitter, bool) {
	f, ok := a.committer.(*folderCommitter)
	return f, ok && f.output.IsLocal()
}

// Describe gives the commit the report of the attempt's parts.
func (a *AttemptOutput) Describe(report *output.Report) { a.report = report }

// Finish makes all files durable and returns the attempt's manifest, which is nil if it wrote none.
func (a *AttemptOutput) Finish(ctx context.Context) ([]byte, error) {
	files, err := a.collectSideFiles(ctx)
	if err != nil {
		return nil, asFailure(err)
	}
	if err := a.closeAll(); err != nil {
		return nil, asFailure(err)
	}
	for _, w := range a.writers {
		files = append(files, w.record())
	}
	content, err := a.manifestOf(ctx, files)
	a.finished = err == nil
	return content, asFailure(err)
}

func (a *AttemptOutput) closeAll() error {
	var unsynced []storage.URL
	for _, w := range a.writers {
		if err := w.Close(); err != nil {
			return err
		}
		if w.unsynced != nil {
			unsynced = append(unsynced, w.unsynced.url)
		}
	}
	if err := a.closing.Wait(); err != nil {
		return err
	}
	return storage.SyncAll(unsynced)
}

func (a *AttemptOutput) manifestOf(ctx context.Context, files []file) ([]byte, error) {
	if len(files) == 0 {
		return nil, nil
	}
	m := manifest{Version: manifestVersion, Files: files, Report: a.report}
	if a.report != nil {
		m.Version = tablesVersion
	}
	content, err := json.Marshal(m)
	if err != nil || len(content) <= maxManifestBytes {
		return content, err
	}
	m = manifest{Version: tablesVersion, Stored: a.task.Attempt.String() + storedSuffix}
	if err := a.committer.keep(ctx, m.Stored, content); err != nil {
		return nil, err
	}
	return json.Marshal(m)
}

// SideBytes returns the size of the files that [AttemptOutput.Finish] found in the work folder.
func (a *AttemptOutput) SideBytes() int64 { return a.sideBytes }

// collectSideFiles returns the side files if they were written inside the staging folder. Otherwise it copies them
// there through [AttemptOutput.Create], and returns none.
func (a *AttemptOutput) collectSideFiles(ctx context.Context) (files []file, err error) {
	// Most tasks write none, and removing the folder is the cheapest way to learn that.
	if a.workDir == "" || os.Remove(a.workDir) == nil {
		return nil, nil
	}
	local, dir := storage.ForJob(nil), storage.URL{Scheme: storage.SchemeFile, Path: a.workDir}
	_, inPlace := a.inPlace()
	err = storage.Walk(ctx, local, dir, func(info storage.Info) error {
		name, _ := info.URL.Below(dir)
		switch {
		case info.Link || !info.IsDir() && !info.Mode.IsRegular():
			return permanent("side file %q is a link or a device: write a plain file", name)
		case info.IsDir():
			return nil
		}
		if err := checkSideName(name); err != nil {
			return err
		}
		a.sideBytes += info.Size
		if !inPlace {
			return a.copyIn(ctx, info.URL.Path, name)
		}
		if err := storage.Sync(info.URL); err != nil {
			return err
		}
		info, err := local.Stat(ctx, info.URL) // on NFS the time is final only after the sync
		files = append(files, file{Name: name, Size: info.Size, Staged: dir.Name() + "/" + name, Modified: info.Modified.UnixNano()})
		return err
	})
	return files, err
}

func (a *AttemptOutput) copyIn(ctx context.Context, source, name string) error {
	r, err := os.Open(source)
	if err != nil {
		return err
	}
	defer r.Close()
	w, err := a.Create(ctx, name)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, r); err != nil {
		return err
	}
	return w.Close()
}

// Discard frees what an attempt that did not finish has written. After Finish it does nothing.
func (a *AttemptOutput) Discard() {
	if a.finished {
		return
	}
	a.finished = true
	_ = a.closing.Wait() // The attempt has failed already.
	for _, w := range a.writers {
		w.staged.Abort()
	}
	if a.workDir != "" {
		os.RemoveAll(a.workDir)
	}
}

// writer counts a file's bytes and remembers its first error, so that a file with a hole is never reported as
// written.
type writer struct {
	staged stagedWriter
	// onWrite, if set, is called for each write.
	onWrite func()
	// closing, if set, may close the file later. unsynced is then the file, if it is one of a folder.
	closing  *errgroup.Group
	unsynced *stagedFile
	size     int64
	closed   bool
	err      error
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, err = w.staged.Write(p)
		w.size += int64(n)
		w.err = asFailure(err)
	}
	if w.onWrite != nil {
		w.onWrite()
	}
	return n, w.err
}

func (w *writer) Close() error {
	switch {
	case w.closed || w.err != nil:
	case w.closing == nil || w.size >= largeFileBytes:
		w.err = asFailure(w.staged.Close())
	default:
		if file, inFolder := w.staged.(*stagedFile); inFolder {
			file.Writer, w.unsynced = storage.Unsynced(file.Writer), file
		}
		w.closing.Go(w.staged.Close)
	}
	w.closed = true
	return w.err
}

// record describes the file once it is closed.
func (w *writer) record() file {
	f := w.staged.record()
	f.Size = w.size
	return f
}
