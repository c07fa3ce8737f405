package core_test

import (
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/muster-mr/muster/plugins/fifo"
	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/protocol"
)

// policy is the kind of scheduler that a world runs.
type policy int

const (
	orderly policy = iota
	// erratic adds random calls of the SDK to FIFO, and hostile answers with nonsense and keeps no mirror.
	erratic
	hostile
	policies
)

// plugin is one scheduler process. It answers at once, and its answer takes a while to arrive.
type plugin struct {
	w       *world
	policy  policy
	session *taskscheduler.Session
	mirror  *model.Cluster
}

func newPlugin(w *world) *plugin {
	p := &plugin{w: w, policy: w.policy}
	p.session = taskscheduler.NewSession(func() taskscheduler.TaskScheduler { return &meddler{TaskScheduler: fifo.New(), plugin: p} })
	return p
}

func (p *plugin) offerRound() {
	w, c := p.w, p.w.core
	round := c.NextRound()
	if round == nil {
		return
	}
	answer := protocol.DecodeAnswer(overTheWire(w, protocol.EncodeAnswer(p.answer(round))))
	w.after(w.latency(), func() {
		if w.core == c && w.scheduler == p {
			for _, rejection := range c.Decide(answer) {
				w.tracef("rejected: %s: %s", answer.Proposals[rejection.Proposal], rejection.Reason)
			}
		}
	})
}

func overTheWire[M proto.Message](w *world, message M) M {
	data, err := proto.Marshal(message)
	w.must(err)
	received := message.ProtoReflect().New().Interface().(M)
	w.must(proto.Unmarshal(data, received))
	return received
}

func (p *plugin) answer(round *protocol.Round) *protocol.Answer {
	w := p.w
	if p.policy == hostile {
		return w.nonsense()
	}
	answer, err := p.session.Handle(protocol.DecodeRound(overTheWire(w, protocol.EncodeRound(round))))
	w.must(err)
	if answer.Drifted || len(answer.Proposals) == 0 {
		w.checkSame("the scheduler's mirror", describe(w.core.Cluster(), false), describe(p.mirror, false))
	}
	if answer.Drifted {
		w.failf("the mirror's checksum differs")
	}
	return answer
}

// meddler is FIFO. Under the erratic policy it also does whatever else the SDK allows.
type meddler struct {
	taskscheduler.TaskScheduler
	plugin  *plugin
	manager taskscheduler.TaskTrackerManager
}

func (m *meddler) Start(manager taskscheduler.TaskTrackerManager) error {
	m.manager, m.plugin.mirror = manager, manager.Cluster()
	return m.TaskScheduler.Start(manager)
}

func (m *meddler) AssignTasks(offer taskscheduler.Offer) {
	w := m.plugin.w
	for m.plugin.policy == erratic && w.chance(0.6) {
		m.meddle(w)
	}
	if m.plugin.policy == orderly || w.chance(0.5) {
		m.TaskScheduler.AssignTasks(offer)
	}
}

func (m *meddler) meddle(w *world) {
	cluster, kind := m.manager.Cluster(), pick(w, model.ScheduledKinds[:])
	job, tracker := pick(w, cluster.Jobs()), pick(w, cluster.Trackers())
	tasks, running := job.Tasks(kind), tracker.Running()
	switch dice := w.random.IntN(100); {
	case dice < 40 && len(tasks) > 0:
		m.manager.Assign(&tasks[w.random.IntN(len(tasks))], tracker)
	case dice < 50 && len(running) > 0:
		m.manager.KillTask(pick(w, running), "because")
	case dice < 60 && len(running) > 0:
		m.manager.WarnTask(pick(w, running), pick(w, []time.Time{{}, w.now.Add(time.Second)}))
	case dice < 85:
		m.manager.Reserve(job, kind, tracker, w.now.Add(w.upTo(2*time.Second)))
	case dice < 92:
		m.manager.Release(kind, tracker)
	case dice < 99:
		m.manager.WakeAt(w.now.Add(w.upTo(time.Second)))
	case !w.plan(job.ID).patient:
		m.manager.KillJob(job, "because")
	}
}

// nonsense is close enough to sense that some of it is carried out.
func (w *world) nonsense() *protocol.Answer {
	moment := func() time.Time {
		return pick(w, []time.Time{{}, w.now.Add(-time.Hour), w.now.Add(w.upTo(time.Second)), time.Unix(0, math.MaxInt64)})
	}
	answer := &protocol.Answer{KeepsMirror: w.chance(0.1), Drifted: w.chance(0.02), Queue: pick(w, []string{"", "root", "a.b"}), WakeAt: moment()}
	if !answer.WakeAt.After(w.now) && w.chance(0.9) {
		answer.WakeAt = time.Time{}
	}
	for w.chance(0.7) {
		p := protocol.Proposal{
			Action: protocol.Action(w.random.IntN(10)), Tracker: pick(w, []string{"t0", "t0", "t1", "t2", ""}), Farthest: model.Locality(w.random.IntN(6)),
			Backup: w.chance(0.1), Until: moment(), Reason: "\xff\x00",
		}
		p.Target = model.AttemptID{Task: model.TaskID{Kind: model.TaskKind(w.random.IntN(9) / 2 * w.random.IntN(2)), Index: w.random.IntN(6) - 1}, Number: w.random.IntN(3) - 1}
		if len(w.plans) > 0 && w.chance(0.9) {
			if plan := pick(w, w.plans); p.Action != protocol.KillJob || !plan.patient && w.chance(0.05) {
				p.Target.Task.Job = plan.id
			}
		}
		answer.Proposals = append(answer.Proposals, p)
		answer.Reasons = append(answer.Reasons, protocol.WaitingReason{Job: p.Target.Task.Job, Text: p.Reason})
	}
	return answer
}
