package storagetest

import (
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// StagedJob is a job that has only an output.
type StagedJob struct {
	Folder
	Spec     job.Spec
	Winners  []task.Winner
	attempts int
}

func (f Folder) newJob(output string) *StagedJob {
	return &StagedJob{Folder: f, Spec: job.Spec{Output: f.URL.Join(output).String(), Nonce: rand.Text()}}
}

// Submit prepares a job's output.
func (f Folder) Submit(output string) *StagedJob {
	f.Helper()
	j := f.newJob(output)
	f.Must(commit.Prepare(f.Context(), f.Store, &j.Spec))
	j.Spec.Secrets = f.Store.Secrets()
	return j
}

func (j *StagedJob) begin() (*commit.AttemptOutput, mr.AttemptID) {
	j.attempts++
	id := mr.AttemptID{Task: mr.TaskID{Job: 10001, Index: j.attempts}}
	return commit.NewAttempt(&j.Spec, &task.Task{Attempt: id, ScratchDir: j.TempDir()}), id
}

// run writes files as an attempt would: those named part-* directly, and others as side files.
func (j *StagedJob) run(files map[string]string) (task.Winner, error) {
	attempt, id := j.begin()
	defer attempt.Discard()
	dir, err := attempt.WorkDir(j.Context())
	if err != nil {
		return task.Winner{}, err
	}
	for name, content := range files {
		if !strings.HasPrefix(name, "part-") {
			j.Must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			j.Must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
			continue
		}
		w, err := attempt.Create(j.Context(), name)
		if err != nil {
			return task.Winner{}, err
		}
		_, _ = io.WriteString(w, content) // Finish must report it
	}
	manifest, err := attempt.Finish(j.Context())
	return task.Winner{Attempt: id, Manifest: manifest}, err
}

// Win runs an attempt whose files count.
func (j *StagedJob) Win(files map[string]string) {
	j.Helper()
	j.Must(j.TryToWin(files))
}

// TryToWin is Win for an attempt that may fail.
func (j *StagedJob) TryToWin(files map[string]string) error {
	winner, err := j.run(files)
	if err == nil {
		j.Winners = append(j.Winners, winner)
	}
	return err
}

// Work runs winning and losing attempts, and returns what their commit must leave, below output.
func (j *StagedJob) Work(output string) map[string]string {
	j.Helper()
	_, err := j.run(map[string]string{"part-00000": "lost", "lost.txt": "lost"})
	j.Must(err)
	want := map[string]string{output + "/_SUCCESS": ""}
	for _, files := range []map[string]string{{"part-00000": j.Spec.Nonce, "side/é %.txt": "side"}, {"part-00001": ""}, nil} {
		j.Win(files)
		for name, content := range files {
			want[output+"/"+name] = content
		}
	}
	return want
}

// Commit publishes the winners.
func (j *StagedJob) Commit() error {
	return commit.Commit(j.Context(), &j.Spec, commit.Outcome{Winners: j.Winners})
}

// Abort gives the job up.
func (j *StagedJob) Abort() error { return commit.Abort(j.Context(), &j.Spec) }

func (f Folder) wantFailure(err error, permanent bool, text string) {
	f.Helper()
	failure, ok := errors.AsType[*mr.Failure](err)
	if !ok || failure.Cause != mr.CauseOutput || failure.Permanent != permanent || !strings.Contains(failure.Message, text) {
		f.Fatalf("got %#v, want an output failure with %q, permanent: %t", err, text, permanent)
	}
}

func publish(f Folder) {
	j := f.Submit("new/parent/out")
	want := j.Work("new/parent/out")
	loser, _ := j.begin()
	w, err := loser.Create(f.Context(), "part-00000")
	f.Must(err)
	_, err = w.Write(Noise(9 << 20))
	f.Must(err)
	if _, err := f.Store.Stat(f.Context(), f.URL.Join("new/parent/out")); err == nil {
		f.Fatal("the output exists before the commit")
	}

	var commits sync.WaitGroup
	errs := make([]error, 3)
	for i := range errs {
		commits.Go(func() { errs[i] = j.Commit() })
	}
	commits.Wait()
	f.Must(errors.Join(errs...))

	_, _ = w.Write([]byte("late")) // a loser may fail or not, but must change nothing
	_, _ = loser.Finish(f.Context())
	loser.Discard()
	_, err = j.run(map[string]string{"part-00000": "zombie"})
	if failure, ok := errors.AsType[*mr.Failure](err); !ok || failure.Cause != commit.CausePublished {
		f.Errorf("an attempt after the commit gave %v", err)
	}
	f.Holds(want)
	f.Must(j.Commit())
	f.Must(j.Abort())
	f.Holds(want)
}

func existing(f Folder) {
	f.Write("file", "1")
	f.Write("dir/file", "2")
	for _, output := range []string{"file", "dir"} {
		f.wantFailure(commit.Prepare(f.Context(), f.Store, &f.newJob(output).Spec), true, "already exists")
	}
	f.Holds(map[string]string{"file": "1", "dir/file": "2"})
}

func appeared(f Folder) {
	want := map[string]string{}
	for _, name := range []string{"a/other", "b/part-00000", "c"} {
		j := f.Submit(name[:1])
		j.Work("")
		f.Write(name, "theirs")
		want[name] = "theirs"
		f.wantFailure(j.Commit(), true, "appeared")
		f.Must(j.Abort())
		f.Holds(want)
	}
}

func aborted(f Folder) {
	j := f.Submit("new/parent/out")
	j.Work("")
	f.Must(j.Abort())
	f.Must(j.Abort())
	_, err := j.run(map[string]string{"part-00009": "zombie"})
	f.wantFailure(err, false, "does not see")
	f.wantFailure(j.Commit(), false, "does not see")
	f.Holds(map[string]string{})

	again := f.Submit("new/parent/out")
	want := again.Work("new/parent/out")
	f.Must(j.Abort())
	f.Must(again.Commit())
	if j.Commit() == nil {
		f.Error("an aborted job took another's output for its own")
	}
	f.Holds(want)
}

func rivals(f Folder) {
	jobs := []*StagedJob{f.Submit("out"), f.Submit("out")}
	wants := []map[string]string{jobs[0].Work("out"), jobs[1].Work("out")}
	errs := make([]error, len(jobs))
	var commits sync.WaitGroup
	for i, j := range jobs {
		commits.Go(func() { errs[i] = j.Commit() })
	}
	commits.Wait()
	winner := map[bool]int{true: 0, false: 1}[errs[0] == nil]
	f.Must(errs[winner])
	f.wantFailure(errs[1-winner], true, "appeared")
	f.Must(jobs[1-winner].Abort())
	f.Holds(wants[winner])
}

func clash(f Folder) {
	for _, second := range []string{"notes", "notes/inner"} {
		j := f.Submit("out")
		j.Win(map[string]string{"notes": "1"})
		j.Win(map[string]string{second: "2"})
		f.wantFailure(j.Commit(), true, `both wrote "notes"`)
		f.Must(j.Abort())
		f.Holds(map[string]string{})
	}
}

// WholeOrUnmarked checks that, if the folder has a _SUCCESS in output, all of want is there too.
func (f Folder) WholeOrUnmarked(output string, want map[string]string) bool {
	f.Helper()
	got := f.Files()
	_, marked := got[output+"/_SUCCESS"]
	maps.DeleteFunc(got, func(name, _ string) bool { _, wanted := want[name]; return !wanted })
	if marked && !maps.Equal(got, want) {
		f.Fatalf("the output is marked complete with %q, want %q", got, want)
	}
	return marked
}
