package sharing

import (
	"slices"

	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/queuetree"
)

// eviction makes room on a tracker for one task. It has no victims if the evictions before it leave enough.
type eviction struct {
	earmark
	tracker *model.Tracker
	victims []victim
}

// planner chooses the evictions of one ledger. It works on the accounts as they will be, by supposing that victims
// have gone and starved tasks have started, so the usual limits apply; and takes all that back at the end.
type planner struct {
	*Scheduler
	partition *partition
	ledger    *queuetree.Ledger
	supposed  []supposition
	// promised counts the tasks that room has been found for.
	promised map[earmark]int
	// change is what the plan does to each tracker's free capacity.
	change map[*model.Tracker]model.Resources
	// roomy holds the trackers that may have room without more victims.
	roomy     []*model.Tracker
	victims   []*victim
	onTracker map[*model.Tracker][]*victim
	evictions []eviction
}

type supposition struct {
	claim *queuetree.Account
	kind  model.TaskKind
	tasks int
}

func (s *Scheduler) plan(partition *partition, lane int) []eviction {
	p := &planner{
		Scheduler: s, partition: partition, ledger: partition.own[lane],
		promised: map[earmark]int{}, change: map[*model.Tracker]model.Resources{}, onTracker: map[*model.Tracker][]*victim{},
	}
	defer p.takeBack(0)
	p.supposeEarlierPlans()
	p.ledger.Share(s.policy.Stake)
	starved, surplus := s.policy.Assess(p.ledger, s.manager.Now())
	for _, level := range starved {
		s.preemptor.owed[level.Leaf] = owed(level)
	}
	if len(starved) == 0 || p.utilization() <= s.rules.Preemption.Utilization {
		return nil
	}
	if p.victims = s.findVictims(partition, lane, surplus); len(p.victims) > 0 {
		p.survey()
		p.feedAll(starved)
	}
	return p.evictions
}

// survey finds each tracker's victims, and the trackers with room.
func (p *planner) survey() {
	for _, v := range p.victims {
		p.onTracker[v.tracker] = append(p.onTracker[v.tracker], v)
	}
	for _, tracker := range p.trackerList() {
		if p.partitionFor(tracker.Labels) == p.partition && p.ledger.Unit.FitsIn(p.room(tracker)) {
			p.roomy = append(p.roomy, tracker)
		}
	}
}

// hunger is a starved leaf, with the claims that may yet be fed in order of rank.
type hunger struct {
	due    Level
	claims []*queuetree.Account
}

// feedAll finds room for one task of each leaf in turn, so that they share what little there may be.
func (p *planner) feedAll(starved []Level) {
	slices.SortStableFunc(starved, func(a, b Level) int { return queuetree.Compare(a.Leaf, b.Leaf) })
	hungry := make([]*hunger, len(starved))
	for i, due := range starved {
		hungry[i] = &hunger{due, slices.SortedFunc(slices.Values(due.Leaf.Below()), queuetree.Compare)}
	}
	for len(hungry) > 0 {
		hungry = slices.DeleteFunc(hungry, func(h *hunger) bool { return !p.feed(h) })
	}
}

// owed returns what a starved leaf lacks of the resources that it is due.
func owed(level Level) (amount model.Resources) {
	for _, r := range level.Leaf.Ledger.Measures {
		if tally := &level.Leaf.Of[r]; level.Use[r] < tally.Demand() || r == level.Leaf.Ledger.Primary() {
			amount[r] = max(min(level.Use[r], tally.Demand())-tally.Used, 0)
		}
	}
	return amount
}

func (p *planner) utilization() (most float64) {
	for _, r := range p.ledger.Measures {
		used := p.ledger.Root.Of[r].Used
		if lane := slices.Index(p.partition.own, p.ledger); p.partition.lent != nil {
			used += p.partition.lent[lane].Root.Of[r].Used
		}
		most = max(most, float64(used)/float64(max(p.ledger.Capacity[r], 1)))
	}
	return most
}

// supposeEarlierPlans counts the kills that have yet to be confirmed, so that nothing is taken twice.
func (p *planner) supposeEarlierPlans() {
	for _, v := range p.preemptor.killed {
		if slices.Contains(p.ledger.Kinds, v.kind()) && v.claim.Ledger.Label == p.ledger.Label {
			p.suppose(v.claim, v.kind(), -1)
			p.change[v.tracker] = p.change[v.tracker].Plus(v.size())
		}
	}
	for tracker, earmarks := range p.preemptor.earmarks {
		for _, e := range earmarks {
			if e.wanted() && e.job.claim(e.kind).Ledger == p.ledger {
				p.promise(e, tracker)
			}
		}
	}
}

func (p *planner) suppose(claim *queuetree.Account, kind model.TaskKind, tasks int) {
	claim.Suppose(kind, tasks)
	p.supposed = append(p.supposed, supposition{claim, kind, tasks})
}

// takeBack undoes all suppositions but the first few.
func (p *planner) takeBack(keep int) {
	for _, s := range p.supposed[keep:] {
		s.claim.Suppose(s.kind, -s.tasks)
	}
	p.supposed = p.supposed[:keep]
}

func (p *planner) promise(e earmark, tracker *model.Tracker) {
	p.suppose(e.job.claim(e.kind), e.kind, +1)
	p.promised[e]++
	p.change[tracker] = p.change[tracker].Minus(e.job.Request[e.kind])
}

func (p *planner) room(tracker *model.Tracker) model.Resources {
	return tracker.Free().Plus(p.change[tracker])
}

// feed finds room for one more task of a starved leaf, and reports whether it did.
func (p *planner) feed(h *hunger) bool {
	for ; len(h.claims) > 0; h.claims = h.claims[1:] {
		for _, kind := range p.ledger.Kinds {
			e := earmark{h.claims[0].Owner.(*job), kind}
			if h.claims[0].Tasks[kind].Runnable > p.promised[e] && p.findRoom(e, h.due) {
				return true
			}
		}
	}
	return false
}

func (p *planner) findRoom(e earmark, due Level) bool {
	claim, mark := e.job.claim(e.kind), len(p.supposed)
	if claim.Tasks[e.kind].Reserved > p.promised[e] {
		p.suppose(claim, e.kind, -1) // The task takes the place of a reservation, which counts as use.
	}
	if p.entitled(claim, e.kind, due) && (p.useFreeRoom(e) || p.makeRoom(e)) {
		return true
	}
	p.takeBack(mark)
	return false
}

// entitled reports whether one more task keeps a leaf within its due, and within the limits that no victim can ease.
func (p *planner) entitled(claim *queuetree.Account, kind model.TaskKind, due Level) bool {
	for _, r := range p.ledger.Measures {
		if due.Leaf.Of[r].Used+claim.Job.Request[kind][r] > due.Use[r] {
			return false
		}
	}
	return p.limitOn(claim, kind).queue != due.Leaf
}

func (p *planner) useFreeRoom(e earmark) bool {
	for len(p.roomy) > 0 && !p.ledger.Unit.FitsIn(p.room(p.roomy[0])) {
		p.roomy = p.roomy[1:]
	}
	for _, tracker := range p.roomy {
		if p.fits(e, p.room(tracker)) && e.job.Obstacle(e.kind, tracker) != model.ReservedForOther && p.suits(e, tracker) {
			if !e.job.Request[e.kind].FitsIn(tracker.Free()) {
				p.evictions = append(p.evictions, eviction{earmark: e, tracker: tracker})
			}
			p.promise(e, tracker)
			return true
		}
	}
	return false
}

func (p *planner) suits(e earmark, tracker *model.Tracker) bool {
	switch e.job.Obstacle(e.kind, tracker) {
	case model.NoObstacle, model.NoRoom, model.ReservedForOther:
		return e.job.nextOn(e.kind, tracker) != nil
	}
	return false
}

func (p *planner) fits(e earmark, room model.Resources) bool {
	return e.job.Request[e.kind].FitsIn(room) && !p.limitOn(e.job.claim(e.kind), e.kind).reached()
}

// makeRoom evicts on the tracker of the best victim where that helps.
func (p *planner) makeRoom(e earmark) bool {
	for len(p.victims) > 0 && !p.victims[0].spare() {
		p.victims = p.victims[1:]
	}
	for _, first := range p.victims {
		if first.spare() && p.suits(e, first.tracker) && p.evictOn(e, first) {
			return true
		}
	}
	return false
}

// evictOn takes victims on one tracker, from a given one on, until the task fits. If it never does, it takes none.
func (p *planner) evictOn(e earmark, first *victim) bool {
	tracker, mark := first.tracker, len(p.supposed)
	room, neighbours := p.room(tracker), p.onTracker[tracker]
	var chosen []*victim
	for _, v := range neighbours[slices.Index(neighbours, first):] {
		if !v.spare() || v.claim.Parent == e.job.claim(e.kind).Parent || !p.helps(e, v, room) {
			continue
		}
		p.suppose(v.claim, v.kind(), -1)
		if chosen, room = append(chosen, v), room.Plus(v.size()); p.fits(e, room) {
			p.record(e, tracker, chosen)
			return true
		}
	}
	p.takeBack(mark)
	return false
}

// helps reports whether a victim frees something that the task lacks: a resource, or room under a maximum.
func (p *planner) helps(e earmark, v *victim, room model.Resources) bool {
	size := v.size()
	for r, want := range e.job.Request[e.kind] {
		if want > room[r] && size[r] > 0 {
			return true
		}
	}
	full := p.limitOn(e.job.claim(e.kind), e.kind).queue
	for above := v.claim; above != nil; above = above.Parent {
		if above == full {
			return true
		}
	}
	return false
}

func (p *planner) record(e earmark, tracker *model.Tracker, chosen []*victim) {
	planned := eviction{earmark: e, tracker: tracker}
	for _, v := range chosen {
		v.taken, planned.victims = true, append(planned.victims, *v)
		p.change[tracker] = p.change[tracker].Plus(v.size())
		p.preemptor.asked[v.claim.Parent] = p.preemptor.asked[v.claim.Parent].Plus(v.size())
	}
	p.promise(e, tracker)
	if p.evictions = append(p.evictions, planned); p.ledger.Unit.FitsIn(p.room(tracker)) {
		p.roomy = append(p.roomy, tracker)
	}
}
