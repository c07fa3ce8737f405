package main

import (
	"fmt"
	"math"
	"strconv"
	"time"

	ts "github.com/muster-mr/muster/taskscheduler"
)

const property = "mapred.job.deadline"

// parseDeadline returns the zero time for a job without a deadline.
func parseDeadline(job *ts.JobInfo) (time.Time, error) {
	text, ok := job.Properties[property]
	if !ok {
		return time.Time{}, nil
	}
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	if after, err := time.ParseDuration(text); err == nil {
		return job.Submitted.Add(after), nil
	}
	deadline, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return deadline, fmt.Errorf("%s=%q: give a time from now such as 20m, or one such as 2030-01-31T18:00:00Z", property, text)
	}
	return deadline, nil
}

// deadlines is a listener that knows the deadlines which can still be met.
type deadlines map[*ts.JobInProgress]time.Time

func (d deadlines) JobAdded(job *ts.JobInProgress) {
	if deadline, _ := parseDeadline(&job.JobInfo); !deadline.IsZero() {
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
