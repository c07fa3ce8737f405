// Package task is the contract between whoever hosts an attempt (a worker process, a test) and the
// data path that runs it.
package task

import (
	"context"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
)

// WorkerEnv is set in the environment of a program that a tracker starts as a worker.
const WorkerEnv = "MUSTER_WORKER"

// Runner runs one attempt of any kind, in the process's working folder, which is fresh and holds the
// shipped files. Its log is the process's stderr. An error that wraps a [*mr.Failure] is reported
// as that failure; the host adds the tail of the log.
type Runner func(ctx context.Context, j *JobContext, t *Task, host Host) (mr.Result, error)

// JobContext is what all attempts of a job share. A worker gets it once.
type JobContext struct {
	ID mr.JobID
	job.Spec
	Maps, Reduces int
	// ShuffleSecret is the bearer token that opens this job's map outputs, and no other's.
	ShuffleSecret string
	// Authority holds the PEM certificates that verify other trackers; empty in an embedded cluster.
	Authority []byte
}

// Task is one attempt to run.
type Task struct {
	Attempt mr.AttemptID
	// Split is a map's input.
	Split job.Split
	// ScratchDir is for spills. The runner creates it if it needs it, and the host removes it.
	ScratchDir string
	// OutputFile is where a map of a job with reduces leaves its shuffle output: one file, in a folder that exists.
	OutputFile string
	// Winners are the attempts whose output a commit publishes.
	Winners []Winner
	// Gaps goes with a commit, and is the result of [DescribeGaps].
	Gaps string
}

// Winner is the attempt of a task whose output counts.
type Winner struct {
	Attempt  mr.AttemptID
	Manifest []byte
}

// Host is what a running attempt may ask of its host. All methods but RenewFolder are safe for concurrent use.
type Host interface {
	// Report publishes progress and shows that the attempt is alive, so call it only when the attempt has advanced. It
	// is cheap: it takes a lock, and the host decides how often to tell the tracker.
	Report(Progress)
	// MapOutputs blocks until there are map outputs that this attempt has not yet been given. A later
	// entry for a map replaces an earlier one that has not been fetched.
	MapOutputs(ctx context.Context) ([]MapOutput, error)
	// FetchFailed reports a map output as unreachable or corrupt. The reduce goes on retrying,
	// and reporting, until it succeeds or MapOutputs brings a replacement.
	FetchFailed(FetchFailure)
	// RenewFolder makes the working folder as fresh as the attempt found it. No command may be running.
	RenewFolder() error
}

// PreparingStatus is the [Progress.Status] of attempts whose tracker is fetching their job's files or running its setup command.
const PreparingStatus = "the tracker is preparing the job's files"

// OutageStatus begins the [Progress.Status] of attempts that wait for their storage. The error follows it.
const OutageStatus = "waiting for storage: "

// Progress is how far an attempt has come.
type Progress struct {
	Phase mr.Phase
	// Fraction runs from 0 to 1 over the whole attempt.
	Fraction float64
	// InputBytes is the size of a reduce's partition, once it is known.
	InputBytes int64
	// Status is the text last given by the user's code.
	Status string
	// AfterShuffle is how long a reduce worked after its shuffle. The host sets it, when the attempt ends.
	AfterShuffle time.Duration
}

// MapOutput says where a reduce finds the output of one map.
type MapOutput struct {
	Attempt mr.AttemptID
	// Skipped marks a map that failed within the job's failure percentage. It has no output, and adds nothing to a
	// reduce's digest.
	Skipped bool
	Digest  uint64
	// Tracker is the name of the tracker that holds it, and URL the base address of that tracker.
	Tracker, URL string
	// File is set, by the reduce's own tracker, when the output can be opened directly.
	File string
}

// FetchFailure is a reduce's report that it cannot fetch a map output.
type FetchFailure struct {
	Map, Reduce mr.AttemptID
	// Gone means that the output is missing or corrupt, so waiting cannot help.
	Gone    bool
	Message string
}
