package worker

import (
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/task"
)

// Role is the value of [task.WorkerEnv] in a worker, and the version of the protocol. It changes only when old and new
// programs cannot work together. Messages grow by adding fields, and gob matches those by name, so none may be renamed.
const Role = "1"

// A worker reads gob [Request] messages from one descriptor and writes [Reply] messages to the next.
const (
	requestFD = 3
	replyFD   = 4
)

// Request is a message from the tracker. Its fields apply in order.
type Request struct {
	// Job and Site are sent once, with the first Task.
	Job  *task.JobContext
	Site Workspace
	// Secrets replace those of the job, after a renewal. They may come in the middle of an attempt.
	Secrets map[string]string
	// MapOutputs are those of the job that this worker has not been sent before.
	MapOutputs []task.MapOutput
	// Task starts an attempt. It is sent only after the previous attempt has ended.
	Task *task.Task
}

// Workspace is the folder and the environment that each attempt of a worker starts with.
type Workspace struct {
	// Dir is the working folder, which the worker creates; empty if no attempt needs one.
	Dir string
	// Files maps the names in Dir to the files and folders that they stand for.
	Files map[string]string
	Env   []string
}

// Reply is a message from the worker. Each one shows that the attempt is alive.
type Reply struct {
	Progress     task.Progress
	FetchFailure *task.FetchFailure
	// End is set in an attempt's last reply.
	End *End
}

// End is the outcome of an attempt.
type End struct {
	Result mr.Result
	// Failure is nil on success.
	Failure *mr.Failure
	// Clean means that all processes that the attempt started are gone.
	Clean bool
}
