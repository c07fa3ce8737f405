// Package httpapi serves a JobTracker as JSON over HTTP. Package api holds the shapes.
package httpapi

import (
	"net/http"
	"strings"

	"github.com/gorilla/mux"
	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/jobtracker"
	"github.com/muster-mr/muster/jobtracker/auth"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// route is one operation. Its handler returns the value to send as JSON, or nil if it has written the response.
type route struct {
	method, path string
	handle       func(*request) (any, error)
}

var routes = []route{
	{http.MethodGet, "/cluster", getCluster},
	{http.MethodHead, "/blobs/{hash}", headBlob},
	{http.MethodGet, "/blobs/{hash}", getBlob},
	{http.MethodPut, "/blobs/{hash}", putBlob},
	{http.MethodPost, "/jobs", submitJob},
	{http.MethodGet, "/jobs", listJobs},
	{http.MethodGet, "/jobs/{job}", onJob(getJob)},
	{http.MethodGet, "/jobs/{job}/events", onJob(watchJob)},
	{http.MethodGet, "/jobs/{job}/spec", onJob(getSpec)},
	{http.MethodGet, "/jobs/{job}/why", onJob(getWhy)},
	{http.MethodGet, "/jobs/{job}/tasks", onJob(listTasks)},
	{http.MethodPost, "/jobs/{job}/kill", onJob(killJob)},
	{http.MethodPost, "/jobs/{job}/priority", onJob(setPriority)},
	{http.MethodPost, "/attempts/{attempt}/kill", onAttempt(endAttempt(model.AttemptKilled))},
	{http.MethodPost, "/attempts/{attempt}/fail", onAttempt(endAttempt(model.AttemptFailed))},
	{http.MethodGet, "/attempts/{attempt}/log", onAttempt(getLog)},
	{http.MethodGet, "/trackers", listTrackers},
	{http.MethodGet, "/trackers/stream", serveTracker},
	{http.MethodPost, "/trackers/{name}/drain", drainTracker},
	{http.MethodPost, "/trackers/{name}/resume", resumeTracker},
	{http.MethodGet, "/queues", listQueues},
	{http.MethodGet, "/scheduler", getScheduler},
	{http.MethodGet, "/scheduler/programs", listSchedulers},
	{http.MethodPost, "/scheduler/swap", swapScheduler},
	{http.MethodPost, "/admin/refresh", refresh},
}

// Handler serves the routes under [api.Prefix].
func Handler(jt *jobtracker.JobTracker, authenticator auth.Authenticator, log logrus.FieldLogger) http.Handler {
	// Credentials are checked for unknown routes too, which mux's own middleware would skip.
	serve := func(handle func(*request) (any, error)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			req := &request{Request: r, w: w, jt: jt, log: log}
			token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
			var known bool
			if req.who, known = authenticator.Authenticate(token); !known {
				w.Header().Set("WWW-Authenticate", "Bearer")
				req.respond(nil, &api.Error{Status: http.StatusUnauthorized, Message: "the cluster does not know this credential"})
				return
			}
			req.respond(handle(req))
		}
	}
	fail := func(status int, message string) http.Handler {
		return serve(func(*request) (any, error) { return nil, &api.Error{Status: status, Message: message} })
	}
	router := mux.NewRouter().SkipClean(true).UseEncodedPath()
	router.NotFoundHandler = fail(http.StatusNotFound, "there is no such route")
	router.MethodNotAllowedHandler = fail(http.StatusMethodNotAllowed, "this route does not take that method")
	for _, r := range routes {
		router.Handle(api.Prefix+r.path, serve(r.handle)).Methods(r.method)
	}
	return router
}
