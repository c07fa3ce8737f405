package main

import (
	"errors"
	"slices"
	"time"

	"github.com/muster-mr/muster/conf"
	ts "github.com/muster-mr/muster/taskscheduler"
)

type settings struct {
	// PreemptWithin is how near its deadline a job may take slots from others; 0 turns preemption off.
	PreemptWithin conf.Duration `toml:"preempt_within"`
	CheckEvery    conf.Duration `toml:"check_every"`
}

// preemptor is the scheduler with a clock: it gives up on missed deadlines, and makes room for near ones.
type preemptor struct {
	*scheduler
	settings settings
}

func newPreemptor() ts.TaskScheduler { return &preemptor{scheduler: newScheduler()} }

// Configure is called at the start, and whenever the settings file changes.
func (p *preemptor) Configure(file *ts.Settings) error {
	next := settings{conf.Duration{Duration: 5 * time.Minute}, conf.Duration{Duration: 2 * time.Second}}
	if err := file.Decode(&next); err != nil {
		return err
	}
	if next.CheckEvery.Duration == 0 {
		return errors.New(file.Path + ": check_every must be above zero")
	}
	p.settings = next
	p.WakeAt(p.Now())
	return nil
}

func (p *preemptor) Wake() {
	every := p.settings.CheckEvery.Duration
	p.WakeAt(p.Now().Truncate(every).Add(every))
	for job, deadline := range p.deadlines {
		// A job that is late already must not make others late too.
		if deadline.Before(p.Now()) {
			delete(p.deadlines, job)
			p.order.JobUpdated(job, ts.PriorityChanged)
		}
	}
	for _, kind := range ts.Kinds {
		for job := range p.order.Runnable(kind) {
			if deadline, ok := p.deadlines[job]; ok && deadline.Sub(p.Now()) < p.settings.PreemptWithin.Duration {
				p.makeRoom(job, kind)
			}
			break
		}
	}
}

// makeRoom kills the youngest attempts of less urgent jobs. Their slots go to the first job in the order.
func (p *preemptor) makeRoom(urgent *ts.JobInProgress, kind ts.TaskKind) {
	cluster := p.Cluster()
	wanted := urgent.Runnable(kind) - urgent.Backups(kind) - urgent.Request[kind].CountIn(cluster.Capacity.Minus(cluster.Used))
	var victims []*ts.Attempt
	for _, job := range cluster.Jobs() {
		for _, attempt := range job.Running(kind) {
			if !attempt.Preemptible() {
				wanted-- // It is on its way out already.
			} else if p.deadlines.key(job) > p.deadlines.key(urgent) && urgent.MayReserve(kind, cluster.Tracker(attempt.Tracker)) {
				victims = append(victims, attempt)
			}
		}
	}
	slices.SortStableFunc(victims, func(a, b *ts.Attempt) int { return b.Started.Compare(a.Started) })
	for _, victim := range victims[:max(0, min(wanted, len(victims)))] {
		p.KillTask(victim, urgent.ID.String()+" is near its deadline")
	}
}
