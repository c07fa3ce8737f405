package main

import ts "github.com/muster-mr/muster/taskscheduler"

// scheduler gives free slots to the job with the earliest deadline.
type scheduler struct {
	ts.Base
	deadlines deadlines
	order     *ts.JobOrder[int64]
}

func newScheduler() *scheduler {
	known := deadlines{}
	return &scheduler{deadlines: known, order: ts.NewJobOrder(known.key)}
}

func (s *scheduler) Start(manager ts.TaskTrackerManager) error {
	// Listeners are called in this order, so a job's deadline is known by the time it is sorted.
	manager.AddJobInProgressListener(s.deadlines)
	manager.AddJobInProgressListener(s.order)
	return s.Base.Start(manager)
}

func (s *scheduler) AssignTasks(offer ts.Offer) {
	for _, kind := range ts.Kinds {
		for job := range s.order.Runnable(kind) {
			if !offer.Fits(kind) || offer.Assign(job, kind, ts.Anywhere) != nil {
				break
			}
		}
	}
}

func (s *scheduler) Jobs(queue string) []*ts.JobInProgress { return s.order.Jobs(queue) }
