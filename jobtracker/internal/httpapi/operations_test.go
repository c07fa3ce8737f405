package httpapi

import (
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/job"
)

// operation is what the route table does not say of a route.
type operation struct {
	id, summary string
	// in and out are values of the JSON bodies' types, or a [media] type. nil means no body.
	in, out any
	// query lists keys of parameters.
	query []string
}

type media string

const (
	bytesBody media = "application/octet-stream"
	// upgrade stands for a switch to another protocol.
	upgrade media = ""
)

// operations needs an entry for every route.
var operations = map[string]operation{
	"GET /openapi.json": {"getDescription", "This description", nil, map[string]any{}, nil},
	"GET /whoami":       {"whoAmI", "Who the token says that you are", nil, api.Identity{}, nil},
	"POST /ui/links":    {"createLink", "Make a one-time link that signs a browser in to the web UI", nil, api.Link{}, nil},
	"GET /cluster":      {"getCluster", "Sum up the cluster", nil, api.Cluster{}, nil},
	"GET /authority":    {"getAuthority", "The certificate authority that verifies the cluster's addresses", nil, api.Authority{}, nil},

	"HEAD /blobs/{hash}": {"hasBlob", "Whether you have uploaded a file", nil, nil, nil},
	"PUT /blobs/{hash}":  {"putBlob", "Upload a file for jobs to ship", bytesBody, struct{}{}, nil},
	"GET /blobs/{hash}":  {"getBlob", "Fetch any shipped file", nil, bytesBody, nil},

	"POST /jobs":                   {"submitJob", "Submit a job; the same nonce again returns the same job", api.Submission{}, api.JobSummary{}, nil},
	"GET /jobs":                    {"listJobs", "List jobs, newest first", nil, api.Page[api.JobSummary]{}, []string{"job.state", "user", "queue", "key", "q", "offset", "limit"}},
	"GET /jobs/{job}":              {"getJob", "A job's progress, counters and failures", nil, api.JobDetail{}, nil},
	"GET /jobs/{job}/events":       {"watchJob", "Follow a job: each event's data is a JobDetail, and the last is that of the finished job", nil, media("text/event-stream"), nil},
	"GET /jobs/{job}/spec":         {"getSpec", "What a job runs, without its secrets", nil, job.Spec{}, nil},
	"GET /jobs/{job}/blobs/{hash}": {"getShipped", "Fetch a file that a job ships", nil, bytesBody, nil},
	"GET /jobs/{job}/why":          {"getWhy", "Why a job's tasks wait", nil, api.Why{}, nil},
	"GET /jobs/{job}/tasks":        {"listTasks", "List a job's tasks with their attempts", nil, api.Page[api.Task]{}, []string{"kind", "task.state", "offset", "limit"}},
	"POST /jobs/{job}/kill":        {"killJob", "End a job without output", nil, api.JobSummary{}, nil},
	"POST /jobs/{job}/priority":    {"setPriority", "Change a job's priority", api.PriorityChange{}, api.JobSummary{}, nil},
	"GET /jobs/{job}/secrets":      {"getExpiries", "When a job's temporary storage credentials expire", nil, api.Expiries{}, nil},
	"POST /jobs/{job}/secrets":     {"renewSecrets", "Renew a job's temporary storage credentials", api.Renewal{}, api.Expiries{}, nil},

	"POST /attempts/{attempt}/kill": {"killAttempt", "Stop an attempt without counting it as a failure", nil, struct{}{}, nil},
	"POST /attempts/{attempt}/fail": {"failAttempt", "Stop an attempt and count it as a failure", nil, struct{}{}, nil},
	"GET /attempts/{attempt}/log":   {"getLog", "An attempt's log", nil, media("text/plain"), []string{"follow"}},

	"GET /trackers":                {"listTrackers", "List trackers by name", nil, api.Page[api.Tracker]{}, []string{"offset", "limit"}},
	"GET /trackers/stream":         {"connectTracker", "Switch to the protocol that TaskTrackers speak", nil, upgrade, nil},
	"POST /trackers/certificate":   {"certifyTracker", "Certify a tracker's own server", api.CertificateRequest{}, api.Certificate{}, nil},
	"POST /trackers/{name}/drain":  {"drainTracker", "Give a tracker no more tasks", nil, api.Tracker{}, []string{"wait"}},
	"POST /trackers/{name}/resume": {"resumeTracker", "End a tracker's drain or exclusion, and forget it if it has left", nil, api.Tracker{}, nil},

	"GET /queues":             {"listQueues", "The queue tree, with the scheduler's figures", nil, []api.QueueSummary{}, nil},
	"GET /scheduler":          {"getScheduler", "The scheduler's health and recent decisions", nil, api.Scheduler{}, nil},
	"GET /scheduler/programs": {"listSchedulers", "The schedulers that could run", nil, []api.SchedulerProgram{}, nil},
	"POST /scheduler/swap":    {"swapScheduler", "Replace the scheduler", api.SchedulerSwap{}, api.Scheduler{}, nil},

	"POST /admin/refresh":  {"refresh", "Read the settings again", nil, api.Refresh{}, nil},
	"POST /admin/safemode": {"setSafeMode", "Hold or resume submissions and launches", api.SafeMode{}, api.SafeMode{}, nil},
	"GET /admin/backup":    {"getBackup", "A backup of state and credentials", nil, media("application/gzip"), nil},

	"GET /tokens":              {"listTokens", "List tokens, without their secrets", nil, []api.Token{}, nil},
	"POST /tokens":             {"createToken", "Make a token", api.Identity{}, api.NewToken{}, nil},
	"POST /tokens/{id}/revoke": {"revokeToken", "End a token, its open requests and its sessions", nil, api.Token{}, nil},
}

// parameters holds those of paths and queries. The name is what follows the key's last dot.
var parameters = map[string]struct {
	description string
	schema      object
}{
	"job":        {`A job's id, or "last" for your newest job.`, text},
	"attempt":    {"An attempt's id.", text},
	"hash":       {"The SHA-256 of the file's content, in lower-case hex.", text},
	"name":       {"A tracker's name.", text},
	"id":         {"A token's id.", text},
	"job.state":  {`Job states, with commas between. "active" is PREP and RUNNING.`, text},
	"task.state": {"Task states, with commas between.", text},
	"kind":       {"Task kinds, with commas between. The default is MAP,REDUCE.", text},
	"user":       {`Only this user's jobs; "me" is you.`, text},
	"queue":      {"Only this queue's jobs.", text},
	"key":        {"Only jobs that were submitted with this key.", text},
	"q":          {"Part of an id, a name, a user or a queue, in any letter case.", text},
	"offset":     {`How many items to skip: the "next" of the page before.`, object{"type": "integer", "minimum": 0, "default": 0}},
	"limit":      {"The most items to return.", object{"type": "integer", "minimum": 1, "maximum": maxPage, "default": defaultPage}},
	"follow":     {"Go on sending until the attempt ends.", object{"type": "boolean"}},
	"wait":       {"Answer only once the tracker is drained.", object{"type": "boolean"}},
}

var text = object{"type": "string"}
