package commit_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
	"github.com/muster-mr/muster/internal/storage/storagetest"
)

var errCrashed = errors.New("crashed")

// interrupted is a store that calls meanwhile just before its nth call. If that returns an error, the
// process has crashed, and the store does nothing more.
type interrupted struct {
	storage.FileSystem
	mu        sync.Mutex
	n         int
	meanwhile func() error
	err       error
}

func (s *interrupted) step() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.n--
	if s.n == 0 {
		s.err = s.meanwhile()
	}
	return s.err
}

func stepped[T any](s *interrupted, call func() (T, error)) (zero T, _ error) {
	if err := s.step(); err != nil {
		return zero, err
	}
	return call()
}

func (s *interrupted) do(call func() error) error {
	_, err := stepped(s, func() (any, error) { return nil, call() })
	return err
}

func (s *interrupted) Stat(ctx context.Context, u storage.URL) (storage.Info, error) {
	return stepped(s, func() (storage.Info, error) { return s.FileSystem.Stat(ctx, u) })
}

func (s *interrupted) List(ctx context.Context, u storage.URL) ([]storage.Info, error) {
	return stepped(s, func() ([]storage.Info, error) { return s.FileSystem.List(ctx, u) })
}

func (s *interrupted) Create(ctx context.Context, u storage.URL) (storage.Writer, error) {
	return stepped(s, func() (storage.Writer, error) { return s.FileSystem.Create(ctx, u) })
}

func (s *interrupted) Mkdir(ctx context.Context, u storage.URL) error {
	return s.do(func() error { return s.FileSystem.Mkdir(ctx, u) })
}

func (s *interrupted) Remove(ctx context.Context, u storage.URL) error {
	return s.do(func() error { return s.FileSystem.Remove(ctx, u) })
}

func (s *interrupted) Rename(ctx context.Context, from, to storage.URL) error {
	return s.do(func() error { return s.FileSystem.Rename(ctx, from, to) })
}

func newFolder(t *testing.T) storagetest.Folder {
	return storagetest.NewFolder(t, storage.ForUser(nil), storage.URL{Scheme: storage.SchemeFile, Path: t.TempDir()})
}

// atEveryStep runs a scenario with the interruption at its first step, its second, and so on to its end.
func atEveryStep(t *testing.T, output string, scenario func(j *storagetest.StagedJob, store *interrupted, want map[string]string)) {
	for n := 1; ; n++ {
		j := newFolder(t).Submit(output)
		store := &interrupted{FileSystem: j.Store, n: n, meanwhile: func() error { return errCrashed }}
		scenario(j, store, j.Work(output))
		if store.n > 0 {
			if n < 4 {
				t.Fatalf("the scenario has only %d steps", n-1)
			}
			return
		}
	}
}

// published reports whether the output exists, in which case it must be whole.
func published(j *storagetest.StagedJob, output string, want map[string]string) bool {
	j.Helper()
	exists, err := storage.Exists(j.Context(), j.Store, j.URL.Join(output))
	j.Must(err)
	if exists != j.WholeOrUnmarked(output, want) {
		j.Fatal("the output exists without _SUCCESS")
	}
	return exists
}

func TestCommitIsRepeatableAfterACrash(t *testing.T) {
	atEveryStep(t, "new/out", func(j *storagetest.StagedJob, store *interrupted, want map[string]string) {
		err := commit.CommitThrough(t.Context(), store, &j.Spec, j.Winners)
		if !published(j, "new/out", want) && err == nil {
			t.Fatal("the commit succeeded without output")
		}
		j.Must(j.Commit())
		j.Holds(want)
	})
}

func TestAbortAfterACrashedCommitLeavesAllOrNothing(t *testing.T) {
	atEveryStep(t, "out", func(j *storagetest.StagedJob, store *interrupted, want map[string]string) {
		_ = commit.CommitThrough(t.Context(), store, &j.Spec, j.Winners)
		j.Must(j.Abort())
		if !published(j, "out", want) {
			clear(want)
		}
		j.Holds(want)
	})
}

func TestCommitOvertakenByAnotherSucceeds(t *testing.T) {
	atEveryStep(t, "new/out", func(j *storagetest.StagedJob, store *interrupted, want map[string]string) {
		store.meanwhile = func() error { j.Must(j.Commit()); return nil }
		j.Must(commit.CommitThrough(t.Context(), store, &j.Spec, j.Winners))
		j.Holds(want)
	})
}

func TestCommitOvertakenByAnAbortLeavesAllOrNothing(t *testing.T) {
	atEveryStep(t, "out", func(j *storagetest.StagedJob, store *interrupted, want map[string]string) {
		store.meanwhile = func() error { j.Must(j.Abort()); return nil }
		if err := commit.CommitThrough(t.Context(), store, &j.Spec, j.Winners); err != nil {
			clear(want)
		}
		j.Holds(want)
	})
}

func TestAbortIsRepeatableAfterACrash(t *testing.T) {
	atEveryStep(t, "new/out", func(j *storagetest.StagedJob, store *interrupted, _ map[string]string) {
		_ = commit.AbortThrough(t.Context(), store, &j.Spec)
		j.Must(j.Abort())
		j.Holds(map[string]string{})
	})
}

func TestAnEmptyFolderThatAppearsIsNotReplaced(t *testing.T) {
	j := newFolder(t).Submit("out")
	j.Work("out")
	j.Must(os.Mkdir(j.URL.Join("out").Path, 0o755))
	if err := j.Commit(); err == nil || !strings.Contains(err.Error(), "appeared") {
		t.Fatal(err)
	}
}

func TestDamagedStagingIsNotPublished(t *testing.T) {
	for name, damage := range map[string]func(string) error{
		"removed":   os.Remove,
		"truncated": func(path string) error { return os.Truncate(path, 0) },
	} {
		j := newFolder(t).Submit("out")
		j.Win(map[string]string{"part-00000": "data"})
		staged, _ := filepath.Glob(j.URL.Path + "/.muster-*/attempt_*")
		j.Must(damage(staged[0]))
		if err := j.Commit(); err == nil || published(j, "out", nil) {
			t.Errorf("a %s part was published", name)
		}
	}
}

func TestALookAlikeIsNotTakenForTheOutput(t *testing.T) {
	j := newFolder(t).Submit("out")
	j.Win(map[string]string{"part-00000": "ours"})
	j.Must(j.Abort())
	theirs := map[string]string{"out/part-00000": "else", "out/_SUCCESS": ""}
	for name := range theirs {
		j.Write(name, theirs[name])
		j.Must(os.Chtimes(j.URL.Join(name).Path, time.Time{}, time.Unix(1e9, 0)))
	}
	if j.Commit() == nil {
		t.Fatal("the commit succeeded")
	}
	j.Holds(theirs)
}

func TestPrepareRefuses(t *testing.T) {
	f := newFolder(t)
	f.Write("file", "")
	f.Must(os.Symlink("nowhere", f.URL.Join("link").Path))
	for spec, want := range map[*job.Spec]string{
		{Output: f.URL.Join("file/a/out").String(), Nonce: "n"}: "below a file",
		{Output: f.URL.Join("link").String(), Nonce: "n"}:       "link to nothing",
		{Output: f.URL.Join("link/out").String(), Nonce: "n"}:   "link to nothing",
		{Output: f.URL.Join("caf\xe9").String(), Nonce: "n"}:    "UTF-8",
		{Output: f.URL.Join("out").String(), Nonce: "/../file"}: "nonce",
	} {
		if err := commit.Prepare(t.Context(), f.Store, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec.Output, err, want)
		}
	}
	if entries, _ := os.ReadDir(f.URL.Path); len(entries) != 2 {
		t.Errorf("a refusal left %v", entries)
	}
}
