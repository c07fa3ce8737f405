package httpapi

import (
	"net/http"
	"slices"

	"github.com/muster-mr/muster/internal/daemon/trust"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/jobtracker/internal/auth"
)

// access is who may call a route, besides admins. The zero value is admins alone.
type access struct {
	roles []api.Role
	// managed also needs the right to manage the job that {job} or {attempt} names.
	managed bool
	// owned leaves the route to the job's owner, and so closes it even to admins.
	owned bool
}

var (
	admins   = access{}
	anyRole  = access{roles: api.Roles}
	viewers  = access{roles: []api.Role{api.RoleUser, api.RoleMetrics}}
	users    = access{roles: []api.Role{api.RoleUser}}
	managers = access{roles: users.roles, managed: true}
	owners   = access{roles: users.roles, owned: true}
	trackers = access{roles: []api.Role{api.RoleTracker}}
)

// check refuses a request that the rule does not allow, and resolves the job or attempt in its path.
func (a access) check(r *request) error {
	if !r.who.IsAdmin() && !slices.Contains(a.roles, r.who.Role) {
		return api.Errorf(http.StatusForbidden, "this needs a token with the role %s, and that of %s has the role %s", a.firstRole(), r.who.User, r.who.Role)
	}
	switch err := r.resolve(); {
	case err == nil && a.owned:
		return r.jt.AuthorizeOwner(r.Context(), r.who, r.job)
	case err == nil && a.managed:
		return r.jt.Authorize(r.Context(), r.who, r.job)
	default:
		return err
	}
}

func (a access) firstRole() api.Role {
	if len(a.roles) == 0 {
		return api.RoleAdmin
	}
	return a.roles[0]
}

// Credentials are a cluster's tokens and its certificate authority.
type Credentials struct {
	Tokens *auth.TokenStore
	// Authority is nil in an embedded cluster.
	Authority *trust.Authority
	// Public is what every token carries besides its secret.
	Public api.Endpoint
}

// authorized calls a handler if the request's credential is valid, is within its limits and passes the rule.
func (r *request) authorized(bearers auth.Authenticator, rule access, handle func(*request) (any, error)) (_ any, err error) {
	r.who, err = bearers.Authenticate(trust.BearerToken(r.Request))
	if err != nil {
		r.w.Header().Set("WWW-Authenticate", "Bearer")
		return nil, api.Errorf(http.StatusUnauthorized, "%v", err)
	}
	done, err := r.who.Admit()
	if err != nil {
		r.w.Header().Set("Retry-After", "1")
		return nil, err
	}
	defer done()
	ctx, unbind := r.who.Bind(r.Context())
	defer unbind()
	r.Request = r.WithContext(ctx)
	if err := rule.check(r); err != nil {
		return nil, err
	}
	return handle(r)
}
