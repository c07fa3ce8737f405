package httpapi

import (
	"net/http"
	"net/url"

	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/monitor"
)

// monitoringRoutes lie outside [api.Prefix], where Prometheus and Go's tools look for them.
var monitoringRoutes = []route{
	{http.MethodGet, "/metrics", access{roles: []api.Role{api.RoleMetrics}}, getMetrics},
	{http.MethodGet, monitor.ProfilePrefix + "{profile:.*}", admins, getProfile},
}

func getMetrics(r *request) (any, error) {
	r.jt.Metrics(r.Context()).Handler().ServeHTTP(r.w, r.Request)
	return nil, nil
}

func getProfile(r *request) (any, error) {
	monitor.Profile(r.w, r.Request)
	return nil, nil
}

func createLink(r *request) (any, error) {
	code, expires, err := r.credentials.Keyring.Sessions().Invite(r.who)
	return api.Link{Path: api.SignInPath + "?" + url.Values{"code": {code}}.Encode(), Expires: expires}, err
}

// audit logs a request for a change, whether or not it was granted. It never logs a body or a secret.
func (r *request) audit(result any, err error) {
	// An upload changes nothing until a job names it, and a backup holds every secret. Strangers cannot fill the log.
	if r.who.ID == "" || r.Method != http.MethodPost && r.URL.Path != api.Prefix+"/admin/backup" {
		return
	}
	fields := logrus.Fields{
		"user": r.who.User, "token": r.who.ID, "from": r.RemoteAddr,
		"action": r.Method + " " + r.URL.Path[:min(len(r.URL.Path), maxAuditedPath)], "status": http.StatusOK,
	}
	job := r.job
	if err != nil {
		refusal := AsError(err)
		if refusal.Status == http.StatusTooManyRequests {
			return
		}
		fields["status"], fields[logrus.ErrorKey] = refusal.Status, refusal.Message
	} else {
		switch changed := result.(type) {
		case api.Job:
			job, fields["priority"] = changed.ID, changed.Priority.String()
		case api.NewToken:
			fields["made"], fields["for"], fields["role"] = changed.ID, changed.User, changed.Role
		case api.SafeMode:
			fields["safe_mode"] = changed.On
		case api.Scheduler:
			fields["scheduler"] = changed.Name
		}
	}
	if job != 0 {
		fields["job"] = job.String()
	}
	r.log.WithFields(fields).Info("audit")
}

const maxAuditedPath = 300
