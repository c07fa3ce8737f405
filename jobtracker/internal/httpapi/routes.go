// Package httpapi serves a JobTracker as JSON over HTTP. Package api holds the shapes.
package httpapi

import (
	"net/http"

	"github.com/gorilla/mux"
	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/jobtracker/internal/auth"
	"github.com/muster-mr/muster/jobtracker/internal/shell"
)

// route is one operation. Its handler returns the value to send as JSON, or nil if it has written the response.
type route struct {
	method, path string
	access       access
	handle       func(*request) (any, error)
}

var routes = []route{
	{http.MethodGet, "/openapi.json", anyRole, getDescription},
	{http.MethodGet, "/whoami", anyRole, whoAmI},
	{http.MethodPost, "/ui/links", viewers, createLink},
	{http.MethodGet, "/cluster", viewers, getCluster},
	{http.MethodHead, "/blobs/{hash}", users, headBlob},
	{http.MethodGet, "/blobs/{hash}", trackers, getBlob},
	{http.MethodPut, "/blobs/{hash}", users, putBlob},
	{http.MethodPost, "/jobs", users, submitJob},
	{http.MethodGet, "/jobs", viewers, listJobs},
	{http.MethodGet, "/jobs/{job}", viewers, getJob},
	{http.MethodGet, "/jobs/{job}/events", viewers, watchJob},
	{http.MethodGet, "/jobs/{job}/spec", managers, getSpec},
	{http.MethodGet, "/jobs/{job}/blobs/{hash}", managers, getShipped},
	{http.MethodGet, "/jobs/{job}/why", viewers, getWhy},
	{http.MethodGet, "/jobs/{job}/tasks", viewers, listTasks},
	{http.MethodPost, "/jobs/{job}/kill", managers, killJob},
	{http.MethodPost, "/jobs/{job}/priority", managers, setPriority},
	{http.MethodGet, "/jobs/{job}/secrets", owners, getExpiries},
	{http.MethodPost, "/jobs/{job}/secrets", owners, renewSecrets},
	{http.MethodPost, "/attempts/{attempt}/kill", managers, endAttempt(mr.AttemptKilled)},
	{http.MethodPost, "/attempts/{attempt}/fail", managers, endAttempt(mr.AttemptFailed)},
	{http.MethodGet, "/attempts/{attempt}/log", managers, getLog},
	{http.MethodGet, "/trackers", viewers, listTrackers},
	{http.MethodGet, "/trackers/stream", trackers, serveTracker},
	{http.MethodPost, "/trackers/certificate", trackers, certifyTracker},
	{http.MethodPost, "/trackers/{name}/drain", admins, drainTracker},
	{http.MethodPost, "/trackers/{name}/resume", admins, resumeTracker},
	{http.MethodGet, "/queues", viewers, listQueues},
	{http.MethodGet, "/scheduler", viewers, getScheduler},
	{http.MethodGet, "/scheduler/programs", admins, listSchedulers},
	{http.MethodPost, "/scheduler/swap", admins, swapScheduler},
	{http.MethodPost, "/admin/refresh", admins, refresh},
	{http.MethodGet, "/admin/backup", admins, getBackup},
	{http.MethodPost, "/admin/safemode", admins, setSafeMode},
	{http.MethodGet, "/tokens", admins, listTokens},
	{http.MethodPost, "/tokens", admins, createToken},
	{http.MethodPost, "/tokens/{id}/revoke", admins, revokeToken},
	{http.MethodGet, "/authority", anyRole, getAuthority},
}

// Handler serves the routes under [api.Prefix], and those for monitoring, to those whose tokens an authenticator knows.
func Handler(jt *shell.JobTracker, credentials *Credentials, bearers auth.Authenticator, log logrus.FieldLogger) http.Handler {
	// Credentials are checked for unknown routes too, which mux's own middleware would skip.
	serve := func(rule access, handle func(*request) (any, error)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			req := &request{Request: r, w: w, jt: jt, log: log, credentials: credentials}
			req.respond(req.audited(func() (any, error) { return req.authorized(bearers, rule, handle) }))
		}
	}
	fail := func(status int, message string) http.Handler {
		return serve(anyRole, func(*request) (any, error) { return nil, &api.Error{Status: status, Message: message} })
	}
	router := mux.NewRouter().SkipClean(true).UseEncodedPath()
	router.NotFoundHandler = fail(http.StatusNotFound, "there is no such route")
	router.MethodNotAllowedHandler = fail(http.StatusMethodNotAllowed, "this route does not take that method")
	for _, r := range routes {
		router.Handle(api.Prefix+r.path, serve(r.access, r.handle)).Methods(r.method)
	}
	for _, r := range monitoringRoutes {
		router.Handle(r.path, serve(r.access, r.handle)).Methods(r.method)
	}
	return router
}
