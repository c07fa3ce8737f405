package main

import (
	"math"
	"time"

	ts "github.com/muster-mr/muster/taskscheduler"
)

// deadlines is a listener that knows the deadlines which can still be met.
type deadlines map[*ts.JobInProgress]time.Time

func (d deadlines) JobAdded(job *ts.JobInProgress) {
	if deadline, _ := job.Deadline(); !deadline.IsZero() {
		d[job] = deadline
	}
}

func (d deadlines) JobUpdated(*ts.JobInProgress, ts.Change) {}
func (d deadlines) JobRemoved(job *ts.JobInProgress)        { delete(d, job) }

// key puts jobs without a deadline last.
func (d deadlines) key(job *ts.JobInProgress) int64 {
	if deadline, ok := d[job]; ok {
		return deadline.UnixMilli()
	}
	return math.MaxInt64
}
