package main

import (
	"fmt"
	"time"

	ts "github.com/muster-mr/muster/taskscheduler"
)

// Admit refuses a deadline that cannot be read, before the user's command returns.
func (s *scheduler) Admit(job *ts.JobInfo) (queue string, err error) {
	_, err = job.Deadline()
	return job.Queue, err
}

// WhyWaiting is what `muster job why` prints.
func (s *scheduler) WhyWaiting(job *ts.JobInProgress) string {
	for _, kind := range ts.Kinds {
		for first := range s.order.Runnable(kind) {
			if deadline, ok := s.deadlines[first]; ok && first != job && job.Runnable(kind) > 0 {
				return fmt.Sprintf("%s goes first: it is due in %s", first.ID, deadline.Sub(s.Now()).Round(time.Second))
			}
			break
		}
	}
	return ""
}
