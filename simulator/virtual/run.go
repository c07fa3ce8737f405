package virtual

import (
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/proto/wire"
)

// Run is an attempt on a fake tracker.
type Run struct {
	ID      mr.AttemptID
	Tracker *Tracker
	// Progress goes out with each timed heartbeat.
	Progress task.Progress
	// Result is reported on success. A reduce's digest is filled in from the map outputs that it was told of.
	Result mr.Result
	// Lazy makes the ending wait for the tracker's next heartbeat.
	Lazy bool

	job *trackerJob
	// working is set once Hooks.Working has been called, and succeedWhenReady once a reduce has been told to succeed.
	working, succeedWhenReady, over bool
}

func (t *Tracker) launch(run *Run) {
	run.Tracker = t
	switch run.ID.Task.Kind {
	case mr.Map:
		run.Progress.Phase = mr.PhaseMap
		run.work()
	case mr.Reduce:
		run.Progress.Phase = mr.PhaseShuffle
		run.resume()
	default:
		run.Succeed()
	}
}

func (r *Run) work() {
	r.working = true
	if working := r.Tracker.cluster.Working; working != nil {
		working(r)
	}
}

// resume moves a reduce on, if it has been told of every map.
func (r *Run) resume() {
	switch {
	case r.working || !r.job.complete():
	case r.succeedWhenReady:
		r.Succeed()
	default:
		r.work()
	}
}

// Over reports whether the attempt has ended on its tracker.
func (r *Run) Over() bool { return r.over }

// Succeed makes the attempt succeed: at once or, for a reduce, when it has been told of every map.
// Like the other endings it does nothing to an attempt that is over.
func (r *Run) Succeed() {
	kind := r.ID.Task.Kind
	switch {
	case r.over:
		return
	case kind == mr.Reduce && !r.job.complete():
		r.succeedWhenReady = true
		return
	case r.Tracker.NoStorage:
		r.end(mr.AttemptFailed, &mr.Failure{Cause: mr.CauseStorage, Message: "the storage does not answer"})
	case kind == mr.Reduce:
		r.Result.Digest = r.job.digest
	}
	r.end(mr.AttemptSucceeded, nil)
}

// Fail ends the attempt as its program's crash would.
func (r *Run) Fail() {
	r.end(mr.AttemptFailed, &mr.Failure{Cause: mr.CauseExit, Message: "the task exited with code 1", ExitCode: 1})
}

func (r *Run) kill() {
	r.Lazy = r.Tracker.cluster.LazyKills
	r.end(mr.AttemptKilled, &mr.Failure{Cause: mr.CauseRequested, Message: "the JobTracker had it killed"})
}

func (r *Run) end(state mr.AttemptState, failure *mr.Failure) {
	r.Report(wire.AttemptReport{ID: r.ID, State: state, Result: r.Result, Failure: failure})
}

// Report ends the attempt with a report of the caller's making, however wrong.
func (r *Run) Report(report wire.AttemptReport) {
	if r.over {
		return
	}
	r.Tracker.End(r, report)
	if !r.Lazy {
		r.Tracker.reportSoon()
	}
}

// Vanish removes a running attempt from its tracker without a report, as if its launch had never arrived.
func (r *Run) Vanish() { r.Tracker.remove(r) }

// ReportFetchFailure has a reduce report a map's output as unreachable or, if gone, as missing or corrupt.
func (r *Run) ReportFetchFailure(about mr.AttemptID, gone bool) {
	r.Tracker.send(&wire.Heartbeat{FetchFailures: []task.FetchFailure{{Map: about, Reduce: r.ID, Gone: gone, Message: "the fetch failed"}}})
}
