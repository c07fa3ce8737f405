package core_test

import (
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/simulator/virtual"
)

// The versions of a map's output that a reduce can hold besides real ones.
const (
	unfetched = 0
	skipped   = 1
)

// fakeAttempt is an attempt on a fake tracker. Its data is a version for each map: a map writes its own,
// and a reduce reads them all.
type fakeAttempt struct {
	tracker  *fakeTracker
	run      *virtual.Run
	feed     map[int]task.MapOutput
	plan     *plan
	id       mr.AttemptID
	versions []uint64
	// began and takes are zero while a reduce shuffles.
	began time.Time
	takes time.Duration
	dying bool
}

func (t *fakeTracker) launch(run *virtual.Run) {
	w, id := t.w, run.ID
	a := &fakeAttempt{tracker: t, run: run, feed: t.feeds[id.Task.Job], plan: w.plan(id.Task.Job), id: id}
	if a.feed == nil {
		w.failf("%s was launched on %s before its job", id, t.Name)
	}
	if slices.Contains(a.plan.launched, id) {
		w.failf("%s was launched twice", id)
	}
	a.plan.launched, t.attempts[run] = append(a.plan.launched, id), a
	if id.Task.Kind == mr.Reduce {
		a.versions = make([]uint64, a.plan.maps)
		a.shuffle()
	} else {
		a.work()
	}
}

// after does something later, if the attempt is still at work then.
func (a *fakeAttempt) after(wait time.Duration, do func()) {
	a.tracker.after(wait, func() {
		if !a.dying {
			do()
		}
	})
}

// shuffle fetches the maps' outputs until it has them all. It fetches an output again if that has been replaced.
func (a *fakeAttempt) shuffle() {
	w := a.tracker.w
	var failures []task.FetchFailure
	for i := range a.versions {
		output, told := a.feed[i]
		switch {
		case !told || a.versions[i] == output.Digest && !output.Skipped:
		case output.Skipped:
			a.versions[i] = skipped
		default:
			holder := w.trackers[slices.IndexFunc(w.trackers, func(t *fakeTracker) bool { return t.URL == output.URL })]
			answered, intact := holder.serve(output.Attempt)
			a.versions[i] = unfetched
			if intact {
				a.versions[i] = w.reads[output.Attempt][0]
			} else {
				failures = append(failures, task.FetchFailure{Map: output.Attempt, Reduce: a.id, Gone: answered, Message: "no"})
			}
		}
	}
	if len(failures) > 0 {
		a.tracker.send(&wire.Heartbeat{FetchFailures: failures})
	}
	if slices.Contains(a.versions, unfetched) {
		a.after(w.upTo(500*time.Millisecond), a.shuffle)
	} else {
		a.work()
	}
}

func (a *fakeAttempt) work() {
	t, w := a.tracker, a.tracker.w
	a.began, a.takes = w.now, (200*time.Millisecond+w.upTo(400*time.Millisecond))*t.slowdown
	switch {
	case t.noStorage || w.storageAway:
		failure := &mr.Failure{Cause: mr.CauseStorage, Message: "no answer"}
		a.after(w.upTo(simPatience), func() { a.end(wire.AttemptReport{State: mr.AttemptFailed, Failure: failure}) })
	case t.broken || w.chance(w.odds.failure) || a.id.Task.Kind == mr.Map && a.id.Task.Index < a.plan.poisoned:
		failure := &mr.Failure{Cause: mr.CauseExit, Message: "exit 1", Permanent: !a.plan.mustSucceed && w.chance(0.05)}
		a.after(w.upTo(a.takes), func() { a.end(wire.AttemptReport{State: mr.AttemptFailed, Failure: failure}) })
	case w.chance(w.odds.hang):
		failure := &mr.Failure{Cause: mr.CauseTimeout, Message: "silent"}
		a.after(5*time.Second, func() { a.end(wire.AttemptReport{State: mr.AttemptFailed, Failure: failure}) })
	default:
		a.after(a.takes, a.succeed)
	}
}

func (a *fakeAttempt) progress() task.Progress {
	if a.takes == 0 {
		return task.Progress{Phase: mr.PhaseShuffle}
	}
	progress := task.Progress{Phase: mr.PhaseMap, Fraction: min(float64(a.tracker.w.now.Sub(a.began))/float64(a.takes), 1)}
	if a.id.Task.Kind == mr.Reduce {
		progress.Phase = mr.PhaseReduce
	}
	return progress
}

// succeed gives every map a manifest, as if it had written a side file.
func (a *fakeAttempt) succeed() {
	w, result := a.tracker.w, mr.Result{Manifest: []byte("files")}
	switch a.id.Task.Kind {
	case mr.Map:
		result.Digest, result.OutputBytes = skipped+1, 1<<20
		if a.plan.random {
			result.Digest += w.random.Uint64N(1 << 62)
		}
		result.Counters.Add(mr.MapInputRecords, 1)
		a.versions = []uint64{result.Digest}
	case mr.Reduce:
		for i, version := range a.versions {
			if version != skipped {
				result.Digest += mr.DigestTerm(i, version)
			}
		}
		result.Counters.AddUser("test", "reduces", 1)
	case mr.Commit:
		a.plan.published = true
	}
	w.reads[a.id] = a.versions
	a.end(wire.AttemptReport{State: mr.AttemptSucceeded, Result: result})
}

// kill takes a while, as processes do.
func (a *fakeAttempt) kill() {
	if !a.dying {
		a.dying = true
		a.tracker.after(a.tracker.w.latency(), func() {
			a.end(wire.AttemptReport{State: mr.AttemptKilled, Failure: &mr.Failure{Cause: mr.CauseRequested, Message: "killed"}})
		})
	}
}

func (a *fakeAttempt) end(report wire.AttemptReport) {
	t := a.tracker
	report.ID, a.dying = a.id, true
	t.End(a.run, report)
	delete(t.attempts, a.run)
	t.send(&wire.Heartbeat{Attempts: []wire.AttemptReport{report}})
}
