package jobtracker

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/jobtracker/backup"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/jobtracker/store"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Backup takes the state of this moment, and returns what writes its backup.
func (jt *JobTracker) Backup(ctx context.Context) (write func(io.Writer) error, err error) {
	var state store.State
	var needed []job.Blob
	journalOwner{jt}.Snapshot(func(events []model.Event) {
		state, needed = store.State{Events: events, Records: jt.journal.List("")}, jt.blobsInUse()
	})
	return func(w io.Writer) error { return backup.Write(ctx, w, state, needed, jt.shelf) },
		jt.serve(ctx, func(*core.Core) error { return nil })
}

// blobsInUse needs the core's lock.
func (jt *JobTracker) blobsInUse() (used []job.Blob) {
	for _, active := range jt.jobs {
		used = append(used, active.Spec.Blobs()...)
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// restoredEpochs keeps new attempts' numbers clear of those that ran after a backup was made.
const restoredEpochs = 100

// Restored returns the state to start on after going back to a backup, and the number of its jobs. Those that are
// known to have finished since are left out. It is another cluster to the trackers, which have seen later epochs.
func Restored(backedUp store.State, finished []model.JobID) (state store.State, jobs int) {
	cluster := model.NewCluster()
	for _, event := range backedUp.Events {
		cluster.Apply(event)
	}
	configuration := cluster.Configuration
	configuration.Epoch += restoredEpochs
	state.Events = cluster.AppendStandings([]model.Event{&model.Configured{Configuration: configuration}})
	state.Records = maps.Clone(backedUp.Records)
	delete(state.Records, clusterKey)
	for _, tracker := range cluster.Trackers() {
		state.Events = append(state.Events, &model.TrackerChanged{TrackerStatus: tracker.TrackerStatus})
	}
	for _, j := range cluster.Jobs() {
		if slices.Contains(finished, j.ID) {
			delete(state.Records, jobKey(j.ID))
		} else {
			state.Events, jobs = j.AppendSnapshot(state.Events), jobs+1
		}
	}
	return state, jobs
}
