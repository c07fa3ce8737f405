package virtual

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/rounds"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// This is the conformance suite. It holds a scheduler to what every policy owes a cluster, whatever order it
// prefers: admitted jobs finish, its proposals are valid, it says why it holds work back, and it survives faults.

const (
	heartbeatInterval = time.Second
	// timeLimit is many times what any case takes with one task at a time.
	timeLimit = 2 * time.Hour
	// silenceLimit is how many heartbeats an idle cluster may have waiting work before a reason is due.
	silenceLimit = 5
)

// Case is one cluster with its jobs and faults.
type Case struct {
	Name  string
	slots conf.Slots
	plan  func(*caseRun)
}

// Subject is the scheduler under test.
type Subject struct {
	// Start is called for each case, and again where a case replaces the scheduler.
	Start    func() (Running, error)
	Settings rounds.Settings
}

// caseRun is a case being run.
type caseRun struct {
	*Cluster
	subject   Subject
	scheduler Running
	// queue, if set, is the one that every job names.
	queue string
	// outcome decides how an attempt ends, and inFlight, if set, runs while each round is with the scheduler.
	outcome  func(*Run)
	inFlight func()
	// planned counts the steps still to come, and idleFor the heartbeats for which jobs have waited on an idle cluster.
	planned, idleFor int
	admitted         []mr.JobID
	refusal, fault   error
}

// allRefused is the result of a case in which no job was admitted.
type allRefused struct {
	last error
	// leaves are the queues that the scheduler reports, without their parents.
	leaves []string
}

func (a allRefused) Error() string {
	return fmt.Sprintf("no job was admitted, so give the scheduler settings that let every user into some queue: %v", a.last)
}

// Run returns the first thing that the scheduler does wrong in the case. If it refuses all jobs, as when its
// settings have no default queue, they name the first of its queues that takes them.
func (c Case) Run(subject Subject) error {
	err := c.runIn("", subject)
	refused, _ := errors.AsType[allRefused](err)
	for _, leaf := range refused.leaves {
		err = c.runIn(leaf, subject)
		if !errors.As(err, new(allRefused)) {
			break
		}
	}
	return err
}

func (c Case) runIn(queue string, subject Subject) error {
	settings := conf.DefaultSettings()
	if c.slots.Model != "" {
		settings.Slots = c.slots
	}
	scheduler, err := subject.Start()
	if err != nil {
		return err
	}
	t := &caseRun{subject: subject, scheduler: scheduler, queue: queue}
	defer func() { t.scheduler.Close() }()
	t.Cluster, t.outcome = New(core.ConfigFrom(settings), t, subject.Settings), t.succeed
	t.Hooks = Hooks{Working: func(run *Run) { t.outcome(run) }, Answered: t.answered, Admitted: t.noteAdmission, Retired: t.retired}
	t.Every(heartbeatInterval, t.HeartbeatAll)
	t.Every(heartbeatInterval, t.watchIdleness)
	c.plan(t)
	return t.result(t.AdvanceUntil(timeLimit, func() bool { return t.fault != nil || t.planned == 0 && t.model().JobCount() == 0 }))
}

func (t *caseRun) result(done bool, err error) error {
	switch {
	case err != nil || t.fault != nil:
		return fmt.Errorf("at %s: %w", t.Elapsed(), errors.Join(t.fault, err))
	case !done:
		return t.Unfinished()
	case len(t.admitted) == 0:
		t.Core.AskQueues()
		return cmp.Or[error](t.Settle(), allRefused{t.refusal, leavesOf(t.Core.Queues())})
	}
	return nil
}

// leavesOf relies on parents preceding their children.
func leavesOf(queues []model.QueueFigures) (leaves []string) {
	for _, queue := range queues {
		leaves = append(slices.DeleteFunc(leaves, func(name string) bool { return name == queue.Parent }), queue.Name)
	}
	return leaves
}

// Round implements [virtual.Scheduler].
func (t *caseRun) Round(round *rounds.Round) (*rounds.Answer, error) {
	if t.fault != nil {
		return &rounds.Answer{}, nil
	}
	if t.inFlight != nil {
		t.inFlight()
	}
	return t.scheduler.Round(round)
}

func (t *caseRun) model() *model.Cluster { return t.Core.Cluster() }

func (t *caseRun) fail(err error) {
	if t.fault == nil {
		t.fault = err
	}
}

func (t *caseRun) answered(_ *rounds.Round, answer *rounds.Answer, rejections []rounds.Rejection) {
	if answer.SettingsError != "" {
		t.fail(fmt.Errorf("it refused its settings: %s", answer.SettingsError))
	}
	if answer.Drifted {
		t.fail(errors.New("its mirror has drifted from the JobTracker's state: does it change what it should only read?"))
	}
	for _, rejection := range rejections {
		// The scheduler could not know what changed while the round was in flight.
		proposal := answer.Proposals[rejection.Proposal]
		if t.inFlight == nil && !declined(proposal, rejection.Reason) {
			t.fail(fmt.Errorf("invalid proposal to %s: %s", proposal, rejection.Reason))
		}
	}
}

// declined reports whether a scheduler left the choice to the job, and the job wanted none of that tracker.
func declined(proposal rounds.Proposal, reason string) bool {
	matches := func(obstacle model.Obstacle) bool { return reason == "the tracker "+string(obstacle) }
	return proposal.Action == rounds.AssignNext && (reason == "the job has no task for this tracker" ||
		slices.ContainsFunc([]model.Obstacle{model.MissingLabel, model.UnreliableForJob, model.SlowForJob, model.PausedForStorage}, matches))
}

func (t *caseRun) noteAdmission(admission core.Admission) {
	t.refusal = admission.Err
	if admission.Err == nil {
		t.admitted = append(t.admitted, admission.Job)
	}
}

// userKill is the reason of the kills that a case asks for.
const userKill = "killed by its user"

func (t *caseRun) retired(job *model.JobInProgress) {
	if job.State != model.JobSucceeded && job.Failure.Message != userKill {
		t.fail(fmt.Errorf("%s did not succeed: %s", job.ID, job.Failure.Message))
	}
}

// watchIdleness asks why jobs wait on an idle cluster, and expects a reason by the next heartbeat.
func (t *caseRun) watchIdleness() {
	t.idleFor++
	if t.model().Running != (model.PerKind[int]{}) || t.model().JobCount() == 0 {
		t.idleFor = 0
	}
	if t.idleFor != silenceLimit && t.idleFor != silenceLimit+1 {
		return
	}
	for _, job := range t.model().Jobs() {
		t.Core.Ask(job.ID)
		for _, reason := range t.Core.Why(job.ID) {
			if t.idleFor > silenceLimit && job.Submitted.Before(t.Core.Now().Add(-heartbeatInterval)) &&
				(reason.Code == core.ReasonUnexplained || reason.Code == core.ReasonNotInitialized) {
				t.fail(fmt.Errorf("%s waits on an idle cluster: %s", job.ID, reason.Message))
			}
		}
	}
}

// at plans a step for some seconds after the start.
func (t *caseRun) at(seconds int, step func()) {
	t.planned++
	t.After(time.Duration(seconds)*time.Second, func() {
		t.planned--
		step()
	})
}

// addTrackers puts two trackers in each rack.
func (t *caseRun) addTrackers(count int, capacity wire.Capacity, labels ...string) {
	for range count {
		n := len(t.Trackers())
		_, err := t.AddTracker(wire.TrackerInfo{Name: fmt.Sprint("t", n+1), Rack: fmt.Sprint("/r", n/2+1), Labels: labels}, capacity)
		t.fail(err)
	}
}

// testJob is a submission. Map i is stored on host i modulo the length of hosts.
type testJob struct {
	user          string
	maps, reduces int
	hosts         []string
	properties    conf.Properties
}

func (t *caseRun) submit(j testJob) {
	p := conf.Properties{}
	conf.Reduces.Set(p, j.reduces)
	conf.JobName.Set(p, fmt.Sprintf("%d maps and %d reduces of %s", j.maps, j.reduces, j.user))
	for name, value := range j.properties {
		p.Set(name, value)
	}
	if t.queue != "" {
		conf.QueueName.Set(p, t.queue)
	}
	splits := make([]model.Split, j.maps)
	for i := range splits {
		splits[i].Bytes = 64 << 20
		if len(j.hosts) > 0 {
			splits[i].Hosts = []string{j.hosts[i%len(j.hosts)]}
		}
	}
	_, err := t.Core.Submit(core.Submission{User: j.user, Groups: []string{"staff"}, Properties: p, Splits: splits, Output: "/output"})
	t.fail(err)
}

// succeed gives an attempt between two and four seconds.
func (t *caseRun) succeed(run *Run) {
	t.After(2*time.Second+time.Duration(run.ID.Task.Index%5)*500*time.Millisecond, run.Succeed)
}
