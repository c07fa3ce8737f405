package api

import (
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
)

// Submission asks for a job. Its blobs must be uploaded first; its properties give the number of reduces.
type Submission struct {
	job.Spec
	Maps []MapInput `json:"maps"`
	// InputFiles may stand in for Splits and Maps: it holds the URLs of files, each of which one map reads whole.
	InputFiles []string `json:"input_files,omitempty"`
	// Key makes the submission return the caller's unfinished or succeeded job with the same key, if there is one.
	Key string `json:"key,omitempty"`
	// After makes Key pass over the jobs up to this one, whose output the caller has found to be gone.
	After mr.JobID `json:"after,omitzero"`
}

// MapInput is what scheduling needs to know of a split.
type MapInput struct {
	Bytes int64    `json:"bytes,omitempty"`
	Hosts []string `json:"hosts,omitempty"`
}

// JobSummary is a job's line in a list.
type JobSummary struct {
	ID       mr.JobID    `json:"id"`
	Name     string      `json:"name"`
	User     string      `json:"user"`
	Queue    string      `json:"queue"`
	Key      string      `json:"key,omitempty"`
	Priority mr.Priority `json:"priority"`
	State    mr.JobState `json:"state"`
	// Nonce is the submission's, by which a client tells its own job from an earlier one with the same key.
	Nonce     string     `json:"nonce,omitempty"`
	Submitted time.Time  `json:"submitted"`
	Started   time.Time  `json:"started,omitzero"`
	Finished  time.Time  `json:"finished,omitzero"`
	Maps      TaskCounts `json:"maps"`
	Reduces   TaskCounts `json:"reduces"`
}

// Waiting reports whether the job is unfinished, has work left, and runs none of it.
func (j JobSummary) Waiting() bool {
	return j.State == mr.JobPrep || j.State == mr.JobRunning && j.Maps.Running+j.Reduces.Running == 0 && j.Maps.Pending+j.Reduces.Pending > 0
}

// TaskCounts sums up a job's maps or reduces.
type TaskCounts struct {
	Total          int `json:"total"`
	Pending        int `json:"pending"`
	Running        int `json:"running"`
	Complete       int `json:"complete"`
	Failed         int `json:"failed"`
	FailedAttempts int `json:"failed_attempts"`
	KilledAttempts int `json:"killed_attempts"`
	// Progress runs from 0 to 1.
	Progress float64 `json:"progress"`
}

// JobDetail is one job, without its tasks.
type JobDetail struct {
	JobSummary
	Output     string       `json:"output,omitempty"`
	InputBytes int64        `json:"input_bytes"`
	Counters   []mr.Counter `json:"counters"`
	// Failure is why the job failed or was killed.
	Failure *mr.Failure `json:"failure,omitempty"`
	// AttemptFailures holds the latest failed attempts, oldest first.
	AttemptFailures []mr.Failure `json:"attempt_failures,omitempty"`
	// Skipped holds the last failure of each task that a finished job went without, under a failure percentage.
	Skipped []mr.Failure `json:"skipped,omitempty"`
	// Skew is set for a succeeded job with several reduces.
	Skew *Skew `json:"skew,omitempty"`
	// Concealed means that the reader may not manage the job, and so gets nothing from its logs and properties.
	Concealed bool `json:"concealed,omitempty"`
}

// Skew compares the reduce with the most input records to the mean of the others.
type Skew struct {
	Task        mr.TaskID `json:"task"`
	Records     int64     `json:"records"`
	MeanRecords int64     `json:"mean_records"`
}

// Task is a task with its attempts.
type Task struct {
	ID       mr.TaskID        `json:"id"`
	State    mr.TaskState     `json:"state"`
	Progress float64          `json:"progress"`
	Attempts []AttemptSummary `json:"attempts"`
}

// AttemptSummary is one run of a task.
type AttemptSummary struct {
	ID       mr.AttemptID    `json:"id"`
	State    mr.AttemptState `json:"state"`
	Tracker  string          `json:"tracker"`
	Host     string          `json:"host"`
	Locality mr.Locality     `json:"locality"`
	Backup   bool            `json:"backup,omitempty"`
	Phase    mr.Phase        `json:"phase"`
	Progress float64         `json:"progress"`
	Status   string          `json:"status,omitempty"`
	Started  time.Time       `json:"started"`
	Shuffled time.Time       `json:"shuffled,omitzero"`
	Finished time.Time       `json:"finished,omitzero"`
	Counters []mr.Counter    `json:"counters,omitempty"`
	Failure  *mr.Failure     `json:"failure,omitempty"`
}

// Why is the reason that a job has tasks waiting. It is empty when nothing waits.
type Why struct {
	Reasons []Reason `json:"reasons"`
}

// Reason is one cause of waiting.
type Reason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Renewal brings newer keys for stores that a job has temporary credentials for.
type Renewal struct {
	// Secrets has the form of a submission's.
	Secrets map[string]string `json:"secrets"`
}

// Expiries says when a job's temporary storage credentials expire.
type Expiries struct {
	// Expires has an entry for each store whose credentials can be renewed.
	Expires map[string]time.Time `json:"expires"`
}

// PriorityChange sets a job's priority.
type PriorityChange struct {
	Priority mr.Priority `json:"priority"`
}
