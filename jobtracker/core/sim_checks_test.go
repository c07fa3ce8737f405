package core_test

import (
	"fmt"
	"slices"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// checkModel compares the running totals with a recount, and the model with what its snapshot rebuilds.
func (w *world) checkModel() {
	cluster := w.core.Cluster()
	total := model.ClusterStatus{TrackerChanges: cluster.TrackerChanges}
	used, reserved := map[string]model.Resources{}, map[mr.TaskID]int{}
	for _, tracker := range cluster.Trackers() {
		for kind, reservation := range tracker.Reservations {
			reserved[mr.TaskID{Job: reservation.Job, Kind: mr.TaskKind(kind)}]++
		}
	}
	for _, job := range cluster.Jobs() {
		for _, kind := range model.ScheduledKinds {
			runnable := w.recount(job, kind)
			total.Runnable[kind] += runnable
			total.Running[kind] += len(job.Running(kind))
			total.Demand = total.Demand.Plus(job.Request[kind].Times(runnable))
			for _, attempt := range job.Running(kind) {
				used[attempt.Tracker] = used[attempt.Tracker].Plus(job.Request[kind])
			}
			if n := reserved[mr.TaskID{Job: job.ID, Kind: kind}]; n != job.Reserved(kind) {
				w.failf("%s counts %d reservations and has %d", job.ID, job.Reserved(kind), n)
			}
		}
	}
	for _, tracker := range cluster.Trackers() {
		total.Used = total.Used.Plus(tracker.Used)
		if tracker.Used != used[tracker.Name] {
			w.failf("%s counts %v as used, and its attempts hold %v", tracker.Name, tracker.Used, used[tracker.Name])
		}
		if tracker.State == model.TrackerActive {
			total.ActiveTrackers, total.Capacity = total.ActiveTrackers+1, total.Capacity.Plus(tracker.Capacity)
		}
	}
	if total != cluster.ClusterStatus {
		w.failf("the totals are %+v, and a recount gives %+v", cluster.ClusterStatus, total)
	}
	w.checkSame("the snapshot", describe(cluster, true), describe(replay(modelevent.Snapshot(cluster)), true))
}

// recount checks a job's tasks of one kind, and returns how many are runnable.
func (w *world) recount(job *model.JobInProgress, kind mr.TaskKind) (runnable int) {
	tasks := job.Tasks(kind)
	counts, live := model.TaskCounts{Total: job.Counts(kind).Total, Pending: job.Counts(kind).Total - len(tasks)}, 0
	for i := range tasks {
		task := &tasks[i]
		var states [mr.AttemptKilled + 1]int
		hopeless := false
		for _, attempt := range task.Attempts {
			states[attempt.State]++
			if attempt.State == mr.AttemptFailed && attempt.Failure.Cause == mr.CauseStorage {
				w.failf("%s counts an outage against its task", attempt.ID())
			}
			hopeless = hopeless || attempt.State == mr.AttemptFailed && attempt.Failure.Permanent
			if attempt.State == mr.AttemptSucceeded && attempt != task.Winner || attempt.Preemptible() && (job.Ending() || task.Winner != nil) {
				w.failf("%s is %s, though its task is decided", attempt.ID(), attempt.State)
			}
		}
		switch {
		case states[mr.AttemptSucceeded] > 0:
			counts.Complete++
		case hopeless || states[mr.AttemptFailed] >= job.MaxAttempts[kind]:
			counts.Failed++
		case states[mr.AttemptRunning] == 0:
			counts.Pending++
		default:
			counts.Running++
			if task.BackupWanted() && states[mr.AttemptRunning] == 1 {
				runnable++
			}
		}
		live += states[mr.AttemptRunning]
		counts.FailedAttempts += states[mr.AttemptFailed]
		counts.KilledAttempts += states[mr.AttemptKilled]
	}
	runnable += counts.Pending
	mapsFirst := job.Counts(mr.Map).Pending > 0 && (job.SharesRoom() || job.ReducesHeld)
	if job.State != model.JobRunning || job.Ending() || kind == mr.Reduce && (!job.SlowStartMet() || mapsFirst) {
		runnable = 0
	}
	if limit := job.RunningLimit[kind]; limit > 0 {
		runnable = min(runnable, max(limit-live, 0))
	}
	if counts != job.Counts(kind) || live != len(job.Running(kind)) || runnable != job.Runnable(kind) {
		w.failf("%s has %+v and %d runnable; a recount gives %+v and %d", job.ID, job.Counts(kind), job.Runnable(kind), counts, runnable)
	}
	return runnable
}

// checkRoom follows a launch order. A tracker that has shrunk may be overfull, but gets nothing more.
func (w *world) checkRoom(name string, id mr.AttemptID) {
	cluster := w.core.Cluster()
	if attempt := cluster.Attempt(id); id.Task.Kind.Scheduled() {
		tracker := cluster.Tracker(name)
		for i, want := range attempt.Task.Job.Request[id.Task.Kind] {
			if want > 0 && tracker.Used[i] > tracker.Capacity[i] {
				w.failf("%s overfills %s: %v of %v", id, name, tracker.Used, tracker.Capacity)
			}
		}
		if obstacle := attempt.Task.Job.Unsuited(id.Task.Kind, tracker); obstacle != model.NoObstacle || w.core.SafeMode() || w.core.Recovering() {
			w.failf("%s was launched while launches were held, or on a tracker that %q", id, obstacle)
		}
	}
}

// fact is one line of a model's description.
type fact struct {
	about  mr.AttemptID
	name   string
	values [10]int64
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// describe lists what two copies of a model must agree on. Mirrors have no results.
func describe(cluster *model.Cluster, results bool) (facts []fact) {
	note := func(about mr.AttemptID, name string, values ...int64) {
		facts = append(facts, fact{about: about, name: name})
		copy(facts[len(facts)-1].values[:], values)
	}
	var none mr.AttemptID
	note(none, "checksum, epoch", int64(modelevent.Checksum(cluster)), int64(cluster.Epoch))
	trackers := cluster.Trackers()
	for _, t := range trackers {
		r := &t.Reservations
		note(none, t.Name, int64(t.State), t.FreeDisk, int64(len(t.Running())), int64(r[0].Job), r[0].Until.UnixNano(), int64(r[1].Job), r[1].Until.UnixNano())
		note(none, t.Rack, t.Free()[0], t.Free()[1], t.Free()[2], t.Free()[3], t.Free()[4], t.Free()[5])
	}
	for _, job := range cluster.Jobs() {
		id := mr.AttemptID{Task: mr.TaskID{Job: job.ID}}
		note(id, "job", int64(job.State), int64(job.Outcome), int64(job.Priority), job.Started.UnixNano(), bit(job.ReducesHeld), bit(job.Failure != nil))
		if results {
			note(id, "results", int64(modelevent.MapDigest(job)), job.Counters.Get(mr.MapInputRecords), job.Counters.Get(mr.MapSlotMillis), job.Counters.Get(mr.KilledMaps))
		}
		for _, kind := range mr.AllKinds {
			id.Task.Kind = kind
			for _, t := range trackers {
				if next := describeChoice(job, kind, t); next >= 0 || kind == mr.Map {
					note(id, t.Name, next, int64(job.Avoids(t.Name)), bit(job.PausedOn(t.Name)), int64(job.Reserved(kind)))
				}
			}
			tasks := job.Tasks(kind)
			for i := range tasks {
				for _, a := range tasks[i].Attempts {
					note(a.ID(), a.Tracker, int64(a.State), int64(a.Locality), bit(a.Backup), bit(a.Revoked), bit(a == a.Task.LastWinner()), a.Started.UnixNano(), a.Finished.UnixNano())
					if a.Live() {
						note(a.ID(), "live", int64(a.Stopping), a.KillAt.UnixNano(), int64(a.Phase), a.EstimatedFinish.UnixNano(), bit(a.Task.BackupWanted()))
					}
				}
			}
		}
	}
	return facts
}

func describeChoice(job *model.JobInProgress, kind mr.TaskKind, tracker *model.Tracker) int64 {
	if kind.Scheduled() {
		if task := job.Select(kind, tracker, model.Anywhere); task != nil {
			return int64(task.ID.Index)
		}
	}
	return -1
}

func (w *world) checkSame(what string, want, got []fact) {
	if slices.Equal(want, got) {
		return
	}
	only := func(a, b []fact) string {
		return fmt.Sprint(slices.DeleteFunc(slices.Clone(a), func(f fact) bool { return slices.Contains(b, f) }))
	}
	w.failf("%s differs: it lacks\n%s\nand has\n%s", what, only(want, got), only(got, want))
}
