package storagetest

import (
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// SubmitWith prepares the output of a job that has properties, each as NAME=VALUE.
func (f Folder) SubmitWith(output string, definitions ...string) (*StagedJob, error) {
	j := f.newJob(output)
	j.Spec.Properties = conf.Properties{}
	for _, definition := range definitions {
		f.Must(j.Spec.Properties.Define(definition))
	}
	err := commit.Prepare(f.Context(), f.Store, &j.Spec)
	j.Spec.Secrets = f.Store.Secrets()
	return j, err
}

// WinLines runs a winning attempt that writes lines in the job's output format.
func (j *StagedJob) WinLines(lines ...string) {
	j.Helper()
	attempt, id := j.begin()
	w := output.NewWriter(output.Task{
		Properties: j.Spec.Properties, Part: fmt.Sprintf("part-%05d", len(j.Winners)), Memory: 1 << 20, Tick: func() error { return nil },
		Create: func(name string) (io.WriteCloser, error) { return attempt.Create(j.Context(), name) },
	})
	for _, line := range lines {
		j.Must(w.Output("").Put([]byte(line), nil))
	}
	j.Must(w.Close(j.Context()))
	attempt.Describe(w.Report())
	manifest, err := attempt.Finish(j.Context())
	j.Must(err)
	j.Winners = append(j.Winners, task.Winner{Attempt: id, Manifest: manifest})
}

// Replacement publishes an output, and runs the tasks of a job that overwrites it with parts that the commit has to
// widen. It returns what the folder holds before and after that job's commit.
func (f Folder) Replacement(dir string) (j *StagedJob, before, after map[string]string) {
	f.Helper()
	first := f.Submit(dir)
	first.Win(map[string]string{"part-00000.csv": "old", "part-00007": "", "side/notes": "old"})
	f.Must(first.Commit())
	before = f.Files()
	j, err := f.SubmitWith(dir, conf.Overwrite.Name()+"=true", conf.OutputFormat.Name()+"=csv")
	f.Must(err)
	j.WinLines(`{"a":1,"b":2}`)
	j.WinLines(`{"b":4,"a":3}`)
	return j, before, map[string]string{dir + "/_SUCCESS": "", dir + "/part-00000.csv": "a,b\n1,2\n", dir + "/part-00001.csv": "a,b\n3,4\n"}
}

// OneOrUnmarked checks that, if dir has a _SUCCESS, it holds one of the outputs and nothing else.
func (f Folder) OneOrUnmarked(dir string, before, after map[string]string) (marked bool) {
	f.Helper()
	got := f.Files()
	maps.DeleteFunc(got, func(name, _ string) bool {
		return !strings.HasPrefix(name, dir+"/") || strings.HasPrefix(name, dir+"/_COMMITTING")
	})
	_, marked = got[dir+"/_SUCCESS"]
	if marked && !maps.Equal(got, before) && !maps.Equal(got, after) {
		f.Fatalf("the output is marked complete with %q", got)
	}
	return marked
}

func overwrite(f Folder) {
	j, before, _ := f.Replacement("out")
	f.Must(j.Abort())
	f.Holds(before)
	f.Must(f.Store.Remove(f.Context(), f.URL.Join("out")))

	j, _, after := f.Replacement("out")
	f.Must(j.Commit())
	f.Holds(after)
	f.Must(j.Commit())
	f.Must(j.Abort())
	f.Holds(after)

	replace := conf.Overwrite.Name() + "=true"
	late, err := f.SubmitWith("out", replace)
	f.Must(err)
	late.Work("out")
	f.Write("out/day/notes.txt", "mine")
	after["out/day/notes.txt"] = "mine"
	f.wantFailure(late.Commit(), true, `such as "day/notes.txt"`)
	f.Must(late.Abort())
	f.Write("mine/part-00000", "mine")
	after["mine/part-00000"] = "mine"
	for dir, want := range map[string]string{"out": "notes.txt", "mine": "no _SUCCESS", "mine/part-00000": "no _SUCCESS"} {
		_, err := f.SubmitWith(dir, replace)
		f.wantFailure(err, true, want)
	}
	f.Holds(after)
}

func partitions(f Folder) {
	j, err := f.SubmitWith("out", conf.OutputFormat.Name()+"=csv", conf.PartitionBy.Name()+"=p")
	f.Must(err)
	want := map[string]string{"out/_SUCCESS": "", "out/p=..%2F%3A é/part-00001.csv": "a,b\n,1\n", "out/_INCOMPLETE": "gaps"}
	var lines []string
	for i := range 20 {
		lines = append(lines, fmt.Sprintf(`{"p":%d,"a":"x"}`, i))
		want[fmt.Sprintf("out/p=%d/part-00000.csv", i)] = "a,b\nx,\n"
	}
	j.WinLines(lines...)
	j.WinLines(`{"p":"../: é","b":1}`)
	if size := len(j.Winners[0].Manifest); size > 200 {
		f.Errorf("the JobTracker is given a manifest of %d bytes", size)
	}
	for range 2 {
		f.Must(commit.Commit(f.Context(), &j.Spec, commit.Outcome{Winners: j.Winners, Gaps: "gaps"}))
		f.Holds(want)
	}
}
