// Package api holds the JSON shapes of the JobTracker's HTTP API, for its server and its clients.
//
// Routes lie under [Prefix] and take "Authorization: Bearer TOKEN". {job} may be "last", the caller's newest job.
//
//	GET  /whoami                           Identity
//	GET  /cluster                          Cluster
//	HEAD /blobs/{hash}, GET, PUT           a shipped file
//	POST /jobs                             Submission -> Job
//	GET  /jobs?state=&user=&queue=&key=&q=&offset=&limit=   Page[Job], newest first; state may be "active"
//	GET  /jobs/{job}                       JobDetail
//	GET  /jobs/{job}/events                server-sent events: a JobDetail at each change, until the job ends
//	GET  /jobs/{job}/spec                  job.Spec, without secrets
//	GET  /jobs/{job}/blobs/{hash}          a file that the job ships
//	GET  /jobs/{job}/why                   Why
//	GET  /jobs/{job}/tasks?kind=&state=&offset=&limit=      Page[Task]
//	POST /jobs/{job}/kill                  -> Job
//	POST /jobs/{job}/priority              PriorityChange -> Job
//	POST /attempts/{attempt}/kill, /fail
//	GET  /attempts/{attempt}/log?follow=true                text, relayed from the tracker's GET /logs/{attempt}
//	GET  /trackers?offset=&limit=          Page[Tracker]
//	GET  /trackers/stream                  the TaskTracker protocol
//	POST /trackers/{name}/drain?wait=true, /resume          -> Tracker
//	GET  /queues                           []Queue
//	GET  /scheduler                        Scheduler
//	GET  /scheduler/programs               []SchedulerProgram
//	POST /scheduler/swap                   SchedulerSwap -> Scheduler
//	POST /admin/refresh                    -> Refresh
//	POST /admin/safemode                   SafeMode -> SafeMode
//	GET  /admin/backup                     a backup, which holds every secret
//	GET  /tokens                           []Token
//	POST /tokens                           Identity -> NewToken
//	POST /tokens/{id}/revoke               -> Token
//	GET  /authority                        Authority
//	POST /trackers/certificate             CertificateRequest -> Certificate
package api

import "fmt"

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// Error is the body of every response that is not a success.
type Error struct {
	// Status repeats the HTTP status. 503 means that another address, or a later try, may work.
	Status  int    `json:"status"`
	Message string `json:"error"`
}

// Errorf returns an [Error].
func Errorf(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Page is part of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total"`
	// Next is the offset of the following page; 0 on the last.
	Next int `json:"next,omitempty"`
}

// Endpoint is how to reach a cluster.
type Endpoint struct {
	// URLs holds the base address of every JobTracker. At most one of them leads.
	URLs  []string `toml:"urls"`
	Token string   `toml:"token"`
	// Pin identifies the authority that vouches for the cluster's https addresses. Without it the system's do.
	Pin string `toml:"pin,omitempty"`
}
