package httpapi

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/muster-mr/muster/internal/api"
)

// access is who may call a route, besides admins. The zero value is admins alone.
type access struct {
	roles []api.Role
	// managed also needs the right to manage the job that {job} or {attempt} names.
	managed bool
}

var (
	admins   = access{}
	anyRole  = access{roles: api.Roles}
	viewers  = access{roles: []api.Role{api.RoleUser, api.RoleMetrics}}
	users    = access{roles: []api.Role{api.RoleUser}}
	managers = access{roles: users.roles, managed: true}
	trackers = access{roles: []api.Role{api.RoleTracker}}
)

// check refuses a request that the rule does not allow, and resolves the job or attempt in its path.
func (a access) check(r *request) error {
	if !r.who.IsAdmin() && !slices.Contains(a.roles, r.who.Role) {
		return &api.Error{Status: http.StatusForbidden, Message: fmt.Sprintf(
			"this needs a token with the role %s, and that of %s has the role %s", a.least(), r.who.User, r.who.Role)}
	}
	if err := r.resolve(); err != nil || !a.managed {
		return err
	}
	return r.jt.Authorize(r.Context(), r.who, r.job)
}

func (a access) least() api.Role {
	if len(a.roles) == 0 {
		return api.RoleAdmin
	}
	return a.roles[0]
}
