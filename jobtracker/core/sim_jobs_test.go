package core_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// plan is a job as its user knows it.
type plan struct {
	maps, reduces int
	// A job with mustSucceed has attempts to spare and is never killed, so only a failed commit may keep it from succeeding.
	mustSucceed bool
	// A random job's maps write something else each time, and the first poisoned maps always fail.
	random     bool
	poisoned   int
	output     bool
	properties conf.Properties

	id mr.JobID
	// acknowledged, killed, outcome and finished say what is durable.
	acknowledged, killed bool
	outcome              model.JobState
	finished             bool
	// launched, winners, aborted and published say what happened on the trackers.
	launched           []mr.AttemptID
	winners            []task.Winner
	aborted, published bool
}

func (w *world) plan(id mr.JobID) *plan {
	return w.plans[slices.IndexFunc(w.plans, func(p *plan) bool { return p.id == id })]
}

func (w *world) randomJob() *plan {
	p := &plan{maps: w.random.IntN(9), reduces: w.random.IntN(4), mustSucceed: w.chance(0.6), random: w.chance(0.5), output: w.chance(0.9), properties: conf.Properties{}}
	set := func(chance float64, property *conf.Definition, values ...any) {
		if w.chance(chance) {
			p.properties.Set(property.Name(), fmt.Sprint(pick(w, values)))
		}
	}
	size := w.trackers[0].Status.Capacity.Slots
	set(0.2, conf.MemoryMB[mr.Map].Definition, 1024*size)
	set(0.2, conf.MemoryMB[mr.Reduce].Definition, 1024*size)
	set(0.1, conf.Cores[mr.Map].Definition, size)
	set(0.1, conf.Resources[mr.Map].Definition, "gpu=1")
	set(0.1, conf.Resources[mr.Reduce].Definition, "gpu=1")
	set(0.1, conf.Labels.Definition, "ssd")
	set(0.1, conf.TaskLabels[mr.Map].Definition, "ssd", "")
	set(0.1, conf.TaskLabels[mr.Reduce].Definition, "ssd", "")
	set(0.2, conf.RunningLimit[mr.Map].Definition, 1, 3)
	set(0.2, conf.RunningLimit[mr.Reduce].Definition, 1, 2)
	set(0.5, conf.SlowStart.Definition, 0, 0.5, 1)
	set(0.9, conf.Speculation[mr.Map].Definition, true)
	set(0.9, conf.Speculation[mr.Reduce].Definition, true)
	set(0.3, conf.TrackerFailures.Definition, 1, 2)
	set(0.1, conf.Recover.Definition, false)
	set(0.3, conf.Priority.Definition, "HIGH", "LOW")
	if !p.mustSucceed {
		p.poisoned = w.random.IntN(4) / 3
		set(0.5, conf.MaxAttempts[mr.Map].Definition, 1, 2)
		set(0.5, conf.MaxAttempts[mr.Reduce].Definition, 1, 2)
		set(0.6, conf.FailuresPercent[mr.Map].Definition, 50, 100)
		set(0.3, conf.FailuresPercent[mr.Reduce].Definition, 50, 100)
	}
	return p
}

// submit tries again until the JobTracker takes the job.
func (w *world) submit(p *plan) {
	s := core.Submission{User: "user", Properties: conf.Properties{}, Splits: make([]model.Split, p.maps)}
	conf.Reduces.Set(s.Properties, p.reduces)
	conf.StoragePatience.Set(s.Properties, simPatience)
	conf.WaitForTrackers.Set(s.Properties, true)
	conf.Speculation[mr.Map].Set(s.Properties, false)
	conf.Speculation[mr.Reduce].Set(s.Properties, false)
	if p.mustSucceed {
		conf.MaxAttempts[mr.Map].Set(s.Properties, 1000)
		conf.MaxAttempts[mr.Reduce].Set(s.Properties, 1000)
	}
	for name, value := range p.properties {
		s.Properties.Set(name, value)
	}
	for i := range s.Splits {
		s.Splits[i] = model.Split{Bytes: 1 << 20, Hosts: pick(w, [][]string{nil, {"h0"}, {"h1", "h2"}, {"elsewhere"}})}
	}
	if p.output {
		s.Output = "/out"
	}
	if w.core != nil {
		if id, err := w.core.Submit(s); err == nil {
			p.id, w.plans = id, append(w.plans, p)
			return
		}
	}
	w.after(time.Second, func() { w.submit(p) })
}

// follow notes what an event will mean to the job's user once it is durable.
func (w *world) follow(event modelevent.Event) {
	switch e := event.(type) {
	case *modelevent.JobEnding:
		w.checkEnding(w.plan(e.Job), e)
		w.whenDurable(func() { w.plan(e.Job).outcome = e.Outcome })
	case *modelevent.JobFinished:
		w.whenDurable(func() { w.plan(e.Job).finished = true })
	}
}

func (w *world) checkEnding(p *plan, e *modelevent.JobEnding) {
	commitFailed := e.Failure != nil && e.Failure.Attempt.Task.Kind == mr.Commit
	switch {
	case p.outcome != model.JobPrep && !commitFailed:
		w.failf("%s was ending as %s and now ends as %s", p.id, p.outcome, e.Outcome)
	case e.Outcome == model.JobSucceeded:
	case e.Failure == nil || e.Failure.Cause == "" || e.Failure.Message == "":
		w.failf("%s ends as %s without a cause", p.id, e.Outcome)
	case p.mustSucceed && !commitFailed:
		w.failf("%s should have succeeded: %v", p.id, e.Failure)
	}
}

// checkOrders checks that a commit or an abort agrees with the stored outcome.
func (w *world) checkOrders(tracker string, orders *wire.Orders) {
	for _, launch := range orders.Launch {
		w.checkRoom(tracker, launch.Attempt)
		switch p := w.plan(launch.Attempt.Task.Job); launch.Attempt.Task.Kind {
		case mr.Abort:
			p.aborted = true
			if p.outcome != model.JobFailed && p.outcome != model.JobKilled {
				w.failf("%s is aborted while its stored outcome is %s", p.id, p.outcome)
			}
		case mr.Commit:
			if p.aborted || p.killed || p.outcome != model.JobSucceeded {
				w.failf("%s is committed, though aborted=%t, killed=%t, and its stored outcome is %s", p.id, p.aborted, p.killed, p.outcome)
			}
			w.checkWinners(p, launch.Winners)
		}
	}
	for _, id := range orders.Purge {
		if p := w.plan(id); p.acknowledged && !p.finished {
			w.failf("%s is purged before its end is stored", id)
		}
	}
}

// checkWinners proves that no record is lost or doubled: each task that did not fail has one winner,
// and every reduce read exactly the maps that won.
func (w *world) checkWinners(p *plan, winners []task.Winner) {
	if p.winners != nil && !slices.EqualFunc(p.winners, winners, func(a, b task.Winner) bool { return a.Attempt == b.Attempt }) {
		w.failf("%s is committed with %v, and before with %v", p.id, winners, p.winners)
	}
	p.winners = winners
	versions, won := slices.Repeat([]uint64{skipped}, p.maps), map[mr.TaskID]bool{}
	var count mr.PerKind[int]
	for _, winner := range winners {
		id := winner.Attempt.Task
		read, succeeded := w.reads[winner.Attempt]
		if won[id] || !succeeded {
			w.failf("%s is a second winner, or never succeeded", winner.Attempt)
		}
		won[id] = true
		count[id.Kind]++
		if id.Kind == mr.Map {
			versions[id.Index] = read[0]
		} else if !slices.Equal(read, versions) {
			w.failf("%s read %v, and the winning maps wrote %v", winner.Attempt, read, versions)
		}
	}
	job, percent := w.core.Cluster().Job(p.id), mr.PerKind[int]{conf.FailuresPercent[mr.Map].Get(p.properties), conf.FailuresPercent[mr.Reduce].Get(p.properties)}
	for kind, total := range []int{mr.Map: p.maps, mr.Reduce: p.reduces} {
		if 100*(total-count[kind]) > percent[kind]*total {
			w.failf("%s is committed with %d of %d %s tasks", p.id, count[kind], total, mr.TaskKind(kind))
		}
	}
	if records := job.Counters.Get(mr.MapInputRecords); records != int64(count[mr.Map]) {
		w.failf("%s counts the records of %d maps, and %d won", p.id, records, count[mr.Map])
	}
}

// checkSurvivors compares a restarted JobTracker with what its users and trackers had been told.
func (w *world) checkSurvivors(stored *model.Cluster) {
	for _, p := range w.plans {
		job := w.core.Cluster().Job(p.id)
		if p.acknowledged && !p.finished && job == nil || p.killed && job != nil && !job.Ending() {
			w.failf("%s did not survive the restart as it was", p.id)
		}
		if job == nil || !conf.Recover.Get(job.Properties) || p.random || !p.mustSucceed {
			continue
		}
		for _, kind := range model.ScheduledKinds {
			tasks := stored.Job(p.id).Tasks(kind)
			for i := range tasks {
				winner := tasks[i].Winner
				if winner != nil && (kind == mr.Reduce || stored.Tracker(winner.Tracker) != nil) && job.Tasks(kind)[i].Winner == nil {
					w.failf("%s had won before the restart", winner.ID())
				}
			}
		}
	}
}

// finish waits for every job to end and every tracker to be clean.
func (w *world) finish() {
	settled := func() bool {
		return w.core != nil && w.core.Cluster().JobCount() == 0 && len(w.store.waiting) == 0 &&
			!slices.ContainsFunc(w.trackers, func(t *fakeTracker) bool {
				return len(t.Runs())+len(t.feeds) > 0 || len(t.Hello().Attempts) > 0 && w.interval < time.Hour
			})
	}
	// Submissions may still be on their way when the cluster is first seen empty.
	w.runFor(2 * time.Second)
	if !w.runUntil(5*time.Minute, settled) {
		for _, job := range w.core.Cluster().Jobs() {
			w.failf("%s has not ended: %+v %+v %v", job.ID, job.Counts(mr.Map), job.Counts(mr.Reduce), w.core.Why(job.ID))
		}
		w.failf("something is left on a tracker")
	}
	for _, p := range w.plans {
		if p.acknowledged && !p.finished || p.output && p.outcome == model.JobSucceeded && !p.published || p.killed && p.published {
			w.failf("%s ended badly: %+v", p.id, p)
		}
	}
}

func (w *world) checkEachTaskRanOnce() {
	for _, p := range w.plans {
		ran := map[mr.TaskID]bool{}
		for _, id := range p.launched {
			if ran[id.Task] && id.Task.Kind.Scheduled() && p.acknowledged {
				w.failf("%s ran twice", id.Task)
			}
			ran[id.Task] = true
		}
	}
}
