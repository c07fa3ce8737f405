package httpapi

import (
	"net/http"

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
