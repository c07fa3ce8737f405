package commit_test

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
	"github.com/muster-mr/muster/internal/storage/storagetest"
)

// replacing is a job that overwrites "out", on a store that is interrupted.
type replacing struct {
	*storagetest.StagedJob
	store         *interrupted
	before, after map[string]string
}

func (r replacing) interruptedCommit() error {
	return commit.CommitThrough(r.Context(), r.store, &r.Spec, r.Winners)
}

// holdsOne checks that nothing is left but one of the two outputs, and reports whether that is the new one.
func (r replacing) holdsOne() bool {
	r.Helper()
	if maps.Equal(r.Files(), r.after) {
		r.Holds(r.after)
		return true
	}
	r.Holds(r.before)
	return false
}

func TestReplacementSurvivesEveryStep(t *testing.T) {
	scenarios := map[string]func(r replacing, canExchange bool){
		"a crash and a repeat": func(r replacing, canExchange bool) {
			_ = r.interruptedCommit()
			if !r.OneOrUnmarked("out", r.before, r.after) && canExchange {
				r.Fatal("the output was away for a moment")
			}
			r.Must(r.Commit())
			r.Must(r.Commit())
			r.Holds(r.after)
		},
		"a crash and an abort": func(r replacing, _ bool) {
			err := r.interruptedCommit()
			r.Must(r.Abort())
			if !r.holdsOne() && err == nil {
				r.Fatal("the commit succeeded without output")
			}
		},
		"overtaken by a commit": func(r replacing, _ bool) {
			r.store.meanwhile = func() error { r.Must(r.Commit()); return nil }
			r.Must(r.interruptedCommit())
			r.Holds(r.after)
		},
		"overtaken by an abort": func(r replacing, _ bool) {
			r.store.meanwhile = func() error { r.Must(r.Abort()); return nil }
			if err := r.interruptedCommit(); r.holdsOne() != (err == nil) {
				r.Fatalf("the commit gave %v", err)
			}
		},
	}
	for _, canExchange := range []bool{true, false} {
		if !canExchange {
			commit.WithoutExchange(t)
		}
		t.Run(map[bool]string{true: "exchange", false: "two renames"}[canExchange], func(t *testing.T) {
			for name, scenario := range scenarios {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					for n, isReached := 1, true; isReached; n++ {
						j, before, after := newFolder(t).Replacement("out")
						store := &interrupted{FileSystem: j.Store, n: n, meanwhile: func() error { return errCrashed }}
						scenario(replacing{j, store, before, after}, canExchange)
						isReached = store.n <= 0
					}
				})
			}
		})
	}
}

func TestAReplacementKeepsThePermissions(t *testing.T) {
	f := newFolder(t)
	first := f.Submit("out")
	first.Win(map[string]string{"part-00000": "old"})
	f.Must(first.Commit())
	out := first.URL.Join("out")
	f.Must(os.Chmod(out.Path, 0o750))
	for _, c := range []struct {
		definitions  []string
		folder, part os.FileMode
	}{{nil, 0o750, 0o640}, {[]string{conf.HDFSUmask.Name() + "=022"}, 0o755, 0o644}} {
		j, err := f.SubmitWith("out", append(c.definitions, conf.Overwrite.Name()+"=true")...)
		f.Must(err)
		j.Win(map[string]string{"part-00000": "new"})
		f.Must(j.Commit())
		for path, want := range map[string]os.FileMode{out.Path: c.folder, out.Join("part-00000").Path: c.part} {
			info, err := os.Stat(path)
			f.Must(err)
			if info.Mode().Perm() != want {
				t.Errorf("%q: %s has the mode %v, want %v", c.definitions, path, info.Mode().Perm(), want)
			}
		}
	}
}

func TestAnAbortThatCrashesStillPutsTheOutputBack(t *testing.T) {
	commit.WithoutExchange(t)
	for n, isReached := 1, true; isReached; n++ {
		j, before, _ := newFolder(t).Replacement("out")
		between := &interrupted{FileSystem: j.Store, n: 1}
		between.meanwhile = func() error {
			if _, err := os.Stat(j.URL.Join("out").Path); err != nil {
				return errCrashed
			}
			between.n = 1
			return nil
		}
		if commit.CommitThrough(t.Context(), between, &j.Spec, j.Winners) == nil {
			t.Fatal("the commit did not stop between its renames")
		}
		store := &interrupted{FileSystem: j.Store, n: n, meanwhile: func() error { return errCrashed }}
		_ = commit.AbortThrough(t.Context(), store, &j.Spec)
		j.Must(j.Abort())
		j.Holds(before)
		isReached = store.n <= 0
	}
}

func TestOverwriteRefusesWhatNoJobMade(t *testing.T) {
	for want, change := range map[string]func(out string) error{
		"is newer":   func(out string) error { return os.Chtimes(out+"/part-00007", time.Time{}, time.Now().Add(time.Hour)) },
		"side/notes": func(out string) error { return os.WriteFile(out+"/side/notes", []byte("edited"), 0o644) },
		"the link":   func(out string) error { return os.Symlink("..", out+"/up") },
		"is a link": func(out string) error {
			_ = os.Rename(out, out+"-real")
			return os.Symlink("out-real", out)
		},
	} {
		j, _, _ := newFolder(t).Replacement("out")
		j.Must(change(j.URL.Join("out").Path))
		if _, err := j.SubmitWith("out", conf.Overwrite.Name()+"=true"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckApartFollowsLinks(t *testing.T) {
	f := newFolder(t)
	f.Write("out/day/part-00000", "")
	f.Write("outer/file", "")
	f.Must(os.Symlink("out/day", f.URL.Join("days").Path))
	f.Must(os.Symlink("../days/part-00000", f.URL.Join("outer/link").Path))
	f.Must(os.Symlink(".", f.URL.Join("here").Path))
	for name, isHeld := range map[string]bool{"out": true, "days/part-00000": true, "outer/link": true, "outer/file": false, "outer": false} {
		err := commit.CheckApart(&job.Spec{Output: f.URL.Join("here/out").String()}, []storage.URL{f.URL.Join(name)}, "the input")
		if (err != nil) != isHeld {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSideFilesCannotTakeMustersNames(t *testing.T) {
	j := newFolder(t).Submit("out")
	for _, name := range []string{"_rejected/x", "_INCOMPLETE", ".muster-side-00"} {
		if err := j.TryToWin(map[string]string{name: "x"}); err == nil || !strings.Contains(err.Error(), "writes") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
