package tasktracker

import (
	"context"
	"maps"
	"slices"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/wire"
)

// applyOrders carries out the JobTracker's orders. It never blocks: slow work happens in other goroutines.
func (t *tracker) applyOrders(o *wire.Orders) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopping {
		return
	}
	for _, description := range o.Jobs {
		if known := t.jobs[description.ID]; known == nil {
			t.jobs[description.ID] = t.newJob(description)
		} else if len(description.Secrets) > 0 {
			known.renewed.Store(&description.Secrets)
			known.renewal.Notify()
		}
	}
	for _, output := range o.MapOutputs {
		if j := t.jobs[output.Attempt.Task.Job]; j != nil {
			output.File = ""
			if own, ok := j.outputs[output.Attempt]; ok {
				output.File = own.path
			}
			j.feed.Add(output)
		}
	}
	for _, order := range o.Launch {
		t.launch(order)
	}
	for _, id := range o.Kill {
		if a := t.running[id]; a != nil {
			a.stop(killOrdered)
		}
	}
	for _, id := range o.Acknowledge {
		delete(t.ended, id)
	}
	for _, id := range o.Purge {
		if j := t.jobs[id]; j != nil {
			t.purge(j, jobEnded)
		}
	}
}

func (t *tracker) launch(order wire.Launch) {
	id := order.Attempt
	j := t.jobs[id.Task.Job]
	_, ended := t.ended[id]
	if ended || t.running[id] != nil || j != nil && j.outputs[id].disk != nil {
		return // The tracker has launched this attempt before.
	}
	if j == nil {
		failure := &mr.Failure{Cause: mr.CauseLaunch, Message: "the tracker was not told of the attempt's job"}
		t.pending.Attempts = append(t.pending.Attempts, wire.AttemptReport{ID: id, State: mr.AttemptKilled, Failure: failure})
		t.sendSoon()
		return
	}
	a := &attempt{Launch: order, job: j, log: t.logs.Open(id, t.settings.Load().LogKB<<10), done: make(chan struct{}), oomKills: t.oomKills.Load()}
	a.ctx, a.cancel = context.WithCancelCause(j.ctx)
	t.running[id], t.launched = a, true
	j.users.Go(func() { t.finish(a, t.execute(a)) })
}

// purge forgets a job at once, and removes its files when its attempts and workers are gone.
func (t *tracker) purge(j *jobState, why *stopReason) {
	delete(t.jobs, j.ID)
	maps.DeleteFunc(t.ended, func(id mr.AttemptID, _ wire.AttemptReport) bool { return id.Task.Job == j.ID })
	j.cancel(why)
	trySignal(t.purged)
	t.stopIdle(func(w *workerProcess) bool { return w.job == j })
	t.cleanups.Go(func() {
		if err := j.remove(); err != nil {
			t.log.Warnf("cannot clean up after %s: %v", j.ID, err)
		}
		t.cache.Trim(t.settings.Load().CacheMB << 20)
	})
}

// purgeAll returns when nothing is left of any job.
func (t *tracker) purgeAll(why *stopReason) { t.purgeWhere(why, func(*jobState) bool { return true }) }

func (t *tracker) purgeWhere(why *stopReason, unwanted func(*jobState) bool) {
	t.mu.Lock()
	for _, j := range slices.Collect(maps.Values(t.jobs)) {
		if unwanted(j) {
			t.purge(j, why)
		}
	}
	t.mu.Unlock()
	t.cleanups.Wait()
}
