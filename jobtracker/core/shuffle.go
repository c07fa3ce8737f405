package core

import (
	"slices"

	"github.com/muster-mr/muster/internal/task"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// shuffleState follows a job's map outputs to its reduces.
//
// The invariant that keeps records from being lost or doubled: a job succeeds only when all its winning
// reduces report the same digest of what they read, and that is the digest of the winning maps if all have one.
type shuffleState struct {
	subscribers []*visit
	// stranded holds winners whose output vanished while no reduce needed it.
	stranded []*model.Attempt
	// complaints counts the reports against each winner, and condemned names the first tracker whose
	// output each reduce could not reach.
	complaints map[*model.Attempt]int
	condemned  map[*model.Attempt]string
	// verified is the digest that the winning reduces were last held against.
	verified uint64
}

// fetchComplaints is how many reports make a map output count as unreachable.
const fetchComplaints = 3

// subscribe sends a tracker the job's map outputs so far, and signs it up for the rest.
func (c *Core) subscribe(j *job, v *visit) {
	if v.subscribed == nil {
		j.shuffle.subscribers = append(j.shuffle.subscribers, v)
	}
	v.subscribed = v.tracker.link
	orders, maps := c.orders(v.subscribed), j.Tasks(model.Map)
	for i := range maps {
		if output, ok := c.mapOutput(&maps[i]); ok {
			orders.MapOutputs = append(orders.MapOutputs, output)
		}
	}
}

// announce tells the job's subscribers of a map's output, or that it will have none.
func (c *Core) announce(j *job, ended *model.TaskInProgress) {
	output, ok := c.mapOutput(ended)
	for _, v := range j.shuffle.subscribers {
		if ok && v.subscribed.live() {
			orders := c.orders(v.subscribed)
			orders.MapOutputs = append(orders.MapOutputs, output)
		}
	}
}

func (c *Core) mapOutput(m *model.TaskInProgress) (task.MapOutput, bool) {
	if m.State() == model.TaskFailed {
		return task.MapOutput{Attempt: model.AttemptID{Task: m.ID}, Skipped: true}, true
	}
	if m.Winner == nil {
		return task.MapOutput{}, false
	}
	// After a restart, a tracker's address is unknown until it registers, which announces its outputs.
	holder := c.trackers[m.Winner.Tracker]
	if holder == nil || holder.info.URL == "" {
		return task.MapOutput{}, false
	}
	return task.MapOutput{Attempt: m.Winner.ID(), Digest: m.Winner.Result.Digest, Tracker: holder.Name, URL: holder.info.URL}, true
}

// shareOutput publishes a map's new winner. If the output differs from before, running reduces may have read
// the old one; their digests would give them away in the end, and stopping them now saves the wait.
func (c *Core) shareOutput(j *job, winner, previous *model.Attempt) {
	c.trackers[winner.Tracker].hold(winner)
	c.announce(j, winner.Task)
	if previous != nil && previous.Result.Digest != winner.Result.Digest {
		for _, reduce := range j.Running(model.Reduce) {
			c.stop(reduce, model.AttemptKilled, readStaleOutput())
		}
	}
}

func readStaleOutput() *model.Failure {
	return because(model.CauseSuperseded, "it read the output of a map that ran again with a different result")
}

// staleState is how a reduce with the wrong digest ends. Unless some map ran twice it has misread its
// input, and must count as failed so that the job cannot go round for ever.
func (j *job) staleState() model.AttemptState {
	if maps := j.Counts(model.Map); maps.FailedAttempts+maps.KilledAttempts == 0 && !j.recovered {
		return model.AttemptFailed
	}
	return model.AttemptKilled
}

// checkShuffle revokes the reduces that break the invariant, and the vanished map outputs that are needed after all.
func (c *Core) checkShuffle(j *job) {
	reference := j.MapDigest()
	check := j.Done(model.Map) && j.shuffle.verified != reference
	reduces := j.Tasks(model.Reduce)
	if !j.Done(model.Map) && j.Done(model.Reduce) {
		var last *model.Attempt
		for i := range reduces {
			if winner := reduces[i].Winner; winner != nil && (last == nil || winner.Finished.After(last.Finished)) {
				last, reference, check = winner, winner.Result.Digest, true
			}
		}
	}
	if !j.Done(model.Map) {
		j.shuffle.verified = 0
	} else if check {
		j.shuffle.verified = reference
	}
	for i := 0; check && i < len(reduces); i++ {
		if winner := reduces[i].Winner; winner != nil && winner.Result.Digest != reference {
			c.revoke(j, winner, model.AttemptKilled, readStaleOutput())
		}
	}
	if len(j.shuffle.stranded) > 0 && j.needsMapOutputs() {
		for _, winner := range j.shuffle.stranded {
			c.revoke(j, winner, model.AttemptKilled, because(model.CauseTrackerLost, "its output on %s is gone", winner.Tracker))
		}
		j.shuffle.stranded = nil
	}
}

func (j *job) needsMapOutputs() bool {
	return j.Runnable(model.Reduce) > 0 || j.Counts(model.Reduce).Pending > 0 ||
		slices.ContainsFunc(j.Running(model.Reduce), func(a *model.Attempt) bool { return a.Phase <= model.PhaseShuffle })
}

// revoke makes a task run again, unless the attempt is no longer its winner or the job's outcome is fixed.
func (c *Core) revoke(j *job, winner *model.Attempt, state model.AttemptState, failure *model.Failure) {
	if winner.Task.Winner != winner || j.Ending() {
		return
	}
	c.emit(&model.WinnerRevoked{Attempt: winner.ID(), State: state, Failure: located(failure, winner)})
	delete(j.shuffle.complaints, winner)
	if state == model.AttemptFailed {
		c.countFailure(j, winner)
	}
}

// strand notes that the outputs of some winners are gone. They run again as soon as a reduce needs them.
func (c *Core) strand(winners []*model.Attempt) {
	winners = slices.DeleteFunc(winners, func(winner *model.Attempt) bool { return !needed(winner) })
	for _, winner := range winners {
		j := c.jobs[winner.Task.ID.Job]
		j.shuffle.stranded = append(j.shuffle.stranded, winner)
	}
	for _, winner := range winners {
		if j := c.jobs[winner.Task.ID.Job]; j != nil {
			c.advance(j)
		}
	}
}

// needed reports whether a map attempt's output may still be read.
func needed(attempt *model.Attempt) bool {
	return attempt != nil && attempt.Task.Winner == attempt && attempt.Task.ID.Kind == model.Map && !attempt.Task.Job.Ending()
}

// fetchFailed weighs a reduce's complaint about a map output.
func (c *Core) fetchFailed(t *tracker, complaint task.FetchFailure) {
	winner, reduce := c.cluster.Attempt(complaint.Map), c.cluster.Attempt(complaint.Reduce)
	if !needed(winner) || reduce == nil || !reduce.Live() || reduce.Tracker != t.Name || reduce.Task.Job != winner.Task.Job {
		return
	}
	j, holder := c.jobs[complaint.Map.Task.Job], c.trackers[winner.Tracker]
	switch {
	case holder == nil || slices.Contains(j.shuffle.stranded, winner):
		c.revoke(j, winner, model.AttemptKilled, because(model.CauseTrackerLost, "its output on %s is gone", winner.Tracker))
	case complaint.Gone:
		c.revoke(j, winner, model.AttemptFailed, because(model.CauseFetch, "its output on %s is missing or corrupt: %s", holder.Name, complaint.Message))
	case holder.link != nil:
		c.unreachable(j, winner, reduce, complaint.Message)
	}
	c.advance(j)
}

// unreachable blames the holder of a map output, unless the reduce has already condemned another tracker.
func (c *Core) unreachable(j *job, winner, reduce *model.Attempt, message string) {
	s := &j.shuffle
	if s.complaints == nil {
		s.complaints, s.condemned = map[*model.Attempt]int{}, map[*model.Attempt]string{}
	}
	if s.complaints[winner]++; s.complaints[winner] < fetchComplaints {
		return
	}
	if first := s.condemned[reduce]; first != "" && first != winner.Tracker {
		delete(s.complaints, winner)
		c.stop(reduce, model.AttemptFailed, because(model.CauseFetch, "%s can reach neither %s nor %s: %s", reduce.Tracker, first, winner.Tracker, message))
		return
	}
	s.condemned[reduce] = winner.Tracker
	c.revoke(j, winner, model.AttemptFailed, because(model.CauseFetch,
		"%s cannot reach tracker %s at %s: check the address that it advertises, and the firewall: %s",
		reduce.Tracker, winner.Tracker, c.trackers[winner.Tracker].info.URL, message))
}
