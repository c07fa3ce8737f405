package engine

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/datapath/record/recordtest"
	"github.com/muster-mr/muster/internal/datapath/shuffle"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
)

// testHost stands in for the tracker, and runs the attempts of one job one by one.
type testHost struct {
	t      interface{ Fatal(...any) }
	dir    string
	job    *task.JobContext
	stages Stages

	outputs  chan []task.MapOutput
	failures chan task.FetchFailure
	mu       sync.Mutex
	progress []task.Progress
}

func newTestHost(t interface{ Fatal(...any) }, dir string, maps, reduces int) *testHost {
	properties := conf.Properties{}
	conf.SortMB.Set(properties, 1)
	conf.OutputFormat.Set(properties, conf.NullOutput)
	return &testHost{
		t: t, dir: dir, job: &task.JobContext{ID: 10001, Spec: job.Spec{Properties: properties, Output: "file:/never/written"}, Maps: maps, Reduces: reduces, ShuffleSecret: "secret"},
		outputs: make(chan []task.MapOutput, 10), failures: make(chan task.FetchFailure, 100),
	}
}

func (r *testHost) Report(p task.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = append(r.progress, p)
}

func (r *testHost) MapOutputs(ctx context.Context) ([]task.MapOutput, error) {
	select {
	case outputs := <-r.outputs:
		return outputs, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *testHost) FetchFailed(f task.FetchFailure) { r.failures <- f }

func (*testHost) RenewFolder() error { return nil }

func (r *testHost) task(kind mr.TaskKind, index, number int) *task.Task {
	id := mr.AttemptID{Task: mr.TaskID{Job: r.job.ID, Kind: kind, Index: index}, Number: number}
	return &task.Task{Attempt: id, OutputFile: filepath.Join(r.dir, id.String()), ScratchDir: filepath.Join(r.dir, "scratch")}
}

func (r *testHost) run(ctx context.Context, t *task.Task, stages Stages) (mr.Result, error) {
	return Runner(func(*Attempt) (Stages, error) { return stages, nil })(ctx, r.job, t, r)
}

// runMap runs an attempt that emits records, and returns its output as a local one.
func (r *testHost) runMap(index, number int, records recordtest.List) task.MapOutput {
	t, stages := r.task(mr.Map, index, number), r.stages
	stages.Map = emitting(records)
	result, err := r.run(context.Background(), t, stages)
	if err != nil {
		r.t.Fatal(err)
	}
	return task.MapOutput{Attempt: t.Attempt, Digest: result.Digest, Tracker: "tracker", File: t.OutputFile}
}

type reduced struct {
	mr.Result
	records recordtest.List
	err     error
}

// startReduce starts a reduce that keeps what it reads.
func (r *testHost) startReduce(ctx context.Context, index int) <-chan reduced {
	done := make(chan reduced, 1)
	go func() {
		var out reduced
		stages := r.stages
		stages.Reduce = func(in Sorted, _ record.Sink) error { return record.Copy(&out.records, in) }
		out.Result, out.err = r.run(ctx, r.task(mr.Reduce, index, 0), stages)
		done <- out
	}()
	return done
}

// handler serves the host's map outputs as a tracker does.
func (r *testHost) handler() http.Handler {
	return shuffle.Handler(func(secret string, attempt mr.AttemptID) (*os.File, error) {
		if secret != "secret" {
			return nil, fs.ErrPermission
		}
		return os.Open(filepath.Join(r.dir, attempt.String()))
	})
}

func remote(output task.MapOutput, url string) task.MapOutput {
	output.File, output.URL = "", url
	return output
}

// cutOff breaks a reply after some bytes.
type cutOff struct {
	http.ResponseWriter
	after int
}

func (c *cutOff) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.after)])
	c.after -= n
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	return n, err
}

// emitting returns a map stage that reads nothing and emits records.
func emitting(records recordtest.List) func(*format.Reader, record.Sink) error {
	return func(_ *format.Reader, out record.Sink) error { return records.PutAll(out) }
}
