package sharing

import (
	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/queuetree"
)

// turn is the filling of one tracker.
type turn struct {
	tracker   *model.Tracker
	partition *partition
	serial    int
	// counts means that the turn counts towards locality delays.
	counts bool
	// started counts the turn's tasks by kind, and offSwitch its maps of that distance.
	started   [2]int
	offSwitch int
	// freeAtStart and taken are in the primary resource of maps.
	freeAtStart, taken int64

	// launching spares the listener a look-up of the job that it is about to hear of.
	launching *job

	// The rest describes one walk. full means that not even the smallest task fits, and looks is how many more
	// jobs are then asked whether they would reserve.
	full, crowded bool
	looks         int
}

// maxLooks keeps the heartbeats of full trackers cheap.
const maxLooks = 8

// AssignTasks implements [taskscheduler.TaskScheduler].
func (s *Scheduler) AssignTasks(offer taskscheduler.Offer) {
	s.sync()
	switch {
	case s.rules.AsyncInterval > 0:
		if offer.Cause != model.Woken {
			s.armAsync()
		}
	case offer.Cause != model.AfterAssignment || !s.rules.Pace.PerHeartbeat:
		s.fill(offer.Tracker, offer.Cause == model.Heartbeat)
	}
}

// fill starts tasks on a tracker for as long as the pace allows and some job takes one.
func (s *Scheduler) fill(tracker *model.Tracker, counts bool) {
	t, pace := &s.turn, &s.rules.Pace
	*t = turn{tracker: tracker, partition: s.partitionFor(tracker.Labels), serial: t.serial + 1, counts: counts}
	r := t.partition.own[0].Primary()
	t.freeAtStart = tracker.Capacity[r] - tracker.Used[r]
	open := [2]bool{true, len(t.partition.own) > 1}
	for (open[0] || open[1]) && !pace.spent(t) {
		lane := 0
		if !open[0] || open[1] && pace.Alternate && tracker.Used[model.ReduceSlots] < tracker.Used[model.MapSlots] {
			lane = 1
		}
		before := t.started
		s.startOne(lane)
		open[lane] = t.started != before
	}
}

// startOne starts at most one task from one of the partition's ledgers.
func (s *Scheduler) startOne(lane int) {
	t := &s.turn
	ledger := t.partition.own[lane]
	if len(ledger.Kinds) == 1 && !s.rules.Pace.allows(t, ledger.Kinds[0]) || s.serveEarmark(ledger) || s.serveReservation(ledger) {
		return
	}
	if t.full, t.looks = !t.tracker.HasRoom(&ledger.Unit), maxLooks; t.full && !s.worthReserving(ledger) {
		return
	}
	t.crowded = s.rules.Pace.crowded(s.cluster, t.tracker, ledger.Primary())
	if t.partition.lent != nil && !ledger.Root.Waiting() {
		ledger = t.partition.lent[lane]
	}
	ledger.Root.Walk(s.visit)
}

func (s *Scheduler) visitClaim(claim *queuetree.Account) (verdict queuetree.Verdict) {
	if t := &s.turn; t.full {
		if t.looks--; t.looks < 0 {
			return queuetree.Done
		}
	}
	for _, kind := range claim.Ledger.Kinds {
		if claim.Tasks[kind].Runnable > 0 && verdict != queuetree.Done {
			verdict = max(verdict, s.offerTo(claim, kind))
		}
	}
	return verdict
}

// offerTo lets a job start a task of a kind on the turn's tracker, or reserve it.
func (s *Scheduler) offerTo(claim *queuetree.Account, kind model.TaskKind) queuetree.Verdict {
	t, j := &s.turn, claim.Owner.(*job)
	fits := !t.full && t.tracker.HasRoom(&j.Request[kind])
	var traded *model.Tracker
	if limit := s.limitOn(claim, kind); limit.reached() {
		if fits {
			traded = s.tradeReservation(claim, kind)
		}
		if traded == nil {
			return limit.verdict(claim.Tasks[kind])
		}
	}
	if !s.rules.Pace.allows(t, kind) {
		return queuetree.Pass
	}
	if !fits {
		return s.reserve(claim, kind)
	}
	spread := t.crowded && s.spreads(j, kind)
	if spread && (kind != model.Map || !j.located) {
		return queuetree.Done
	}
	task := j.Next(kind, t.tracker, model.Anywhere)
	if task == nil || spread && !s.worthCrowding(task, t.tracker) || !s.closeEnough(j, task) || !s.launch(claim, task) {
		return queuetree.Pass
	}
	if traded != nil {
		s.release(j, kind, traded)
	}
	return queuetree.Done
}

// launch starts a task on the turn's tracker, unless the job has an obstacle there.
func (s *Scheduler) launch(claim *queuetree.Account, task *model.TaskInProgress) bool {
	t, j, kind := &s.turn, claim.Owner.(*job), task.ID.Kind
	fresh := len(task.Attempts) == 0
	t.launching = j
	attempt := s.manager.Assign(task, t.tracker)
	if attempt == nil {
		return false
	}
	t.started[kind]++
	t.taken += j.Request[kind][t.partition.own[0].Primary()]
	if attempt.Locality == model.OffSwitch {
		t.offSwitch++
	}
	if fresh && attempt.Locality != model.Anywhere && s.rules.Delay != nil {
		s.rules.Delay.Launched(&j.wait, attempt.Locality)
	}
	delete(j.reserved, t.tracker)
	if claim.Ledger.Lent {
		j.borrowed = append(j.borrowed, loan{attempt, t.partition})
		s.recount(j)
	}
	return true
}

// launchHere starts a job's best task on the turn's tracker without any delay.
func (s *Scheduler) launchHere(claim *queuetree.Account, kind model.TaskKind) bool {
	task := claim.Owner.(*job).nextOn(kind, s.turn.tracker)
	return task != nil && s.launch(claim, task)
}

// limit is what keeps a job from one more task. The zero value is nothing.
type limit struct {
	// queue is at its maximum, or is the leaf in which the user is at the limit.
	queue    *queuetree.Account
	ofUser   bool
	resource model.Resource
	amount   int64
}

func (l limit) reached() bool { return l.queue != nil }

func (l limit) verdict(tasks queuetree.Counts) queuetree.Verdict {
	if l.ofUser && tasks.Reserved == 0 {
		return queuetree.Held
	}
	return queuetree.Pass
}

func (s *Scheduler) limitOn(claim *queuetree.Account, kind model.TaskKind) limit {
	if queue, r := claim.OverMax(kind); queue != nil {
		return limit{queue: queue, resource: r, amount: queue.Of[r].Max}
	}
	for _, r := range claim.Ledger.Measures {
		size := claim.Job.Request[kind][r]
		if most := s.policy.UserLimit(claim.Parent, claim.User, r, size); claim.User.Used[r]+size > most {
			return limit{queue: claim.Parent, ofUser: true, resource: r, amount: most}
		}
	}
	return limit{}
}
