package taskscheduler_test

import (
	"errors"
	"fmt"

	ts "github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/schedulertest"
)

// capped runs jobs in order of submission, but no more than a few maps of each.
type capped struct {
	ts.Base
	order    *ts.JobOrder[ts.JobID]
	settings struct{ Maps int }
}

func newCapped() ts.TaskScheduler {
	return &capped{order: ts.NewJobOrder(func(job *ts.JobInProgress) ts.JobID { return job.ID })}
}

func (c *capped) Start(manager ts.TaskTrackerManager) error {
	manager.AddJobInProgressListener(c.order)
	return c.Base.Start(manager)
}

func (c *capped) Configure(file *ts.Settings) error {
	next := struct{ Maps int }{Maps: 2}
	err := file.Decode(&next)
	if err == nil {
		c.settings = next
	}
	return err
}

func (c *capped) Admit(job *ts.JobInfo) (queue string, err error) {
	if job.Reduces > 0 {
		return "", errors.New("this cluster runs map-only jobs")
	}
	return job.User, nil
}

func (c *capped) AssignTasks(offer ts.Offer) {
	for job := range c.order.Runnable(ts.Map) {
		if len(job.Running(ts.Map)) < c.settings.Maps && offer.Assign(job, ts.Map, ts.Anywhere) != nil {
			return
		}
	}
}

func (c *capped) WhyWaiting(job *ts.JobInProgress) string {
	if len(job.Running(ts.Map)) >= c.settings.Maps {
		return fmt.Sprintf("it is at the limit of %d maps", c.settings.Maps)
	}
	return ""
}

// A scheduler with settings, admission and waiting reasons. Its main would be ts.Serve(newCapped).
func Example() {
	cluster := schedulertest.New(nil, schedulertest.InProcess(newCapped), schedulertest.Options{})
	cluster.AddTrackers(1, schedulertest.Tracker{Capacity: schedulertest.Capacity{MapSlots: 4, ReduceSlots: 1}})
	job := cluster.Submit(schedulertest.Job{User: "etl", Maps: 10})
	fmt.Println(job.Queue, len(job.Running(ts.Map)), cluster.Why(job))

	fmt.Println(cluster.Reload("", "maps = 3"), len(job.Running(ts.Map)))

	_, err := cluster.TrySubmit(schedulertest.Job{Maps: 1, Reduces: 1})
	fmt.Println(err)
	// Output:
	// etl 2 [it is at the limit of 2 maps]
	// <nil> 3
	// the scheduler refused the job: this cluster runs map-only jobs
}
