package api

import "time"

// Role says what the holder of a token may do.
type Role string

// The roles.
const (
	// RoleUser submits jobs, sees the cluster, and manages the jobs that it owns or whose queue it administers.
	RoleUser Role = "user"
	// RoleTracker joins as a TaskTracker and fetches shipped files.
	RoleTracker Role = "tracker"
	// RoleAdmin may do everything.
	RoleAdmin Role = "admin"
	// RoleMetrics reads the metrics and what every user sees, and changes nothing.
	RoleMetrics Role = "metrics"
)

// Roles lists every role.
var Roles = []Role{RoleUser, RoleTracker, RoleAdmin, RoleMetrics}

// Identity is what a token says of its holder.
type Identity struct {
	// ID names the token, and is no secret.
	ID string `json:"id,omitempty"`
	// User owns the jobs that the token submits. For the roles that submit none, it is only a label.
	User   string   `json:"user"`
	Groups []string `json:"groups,omitempty"`
	Role   Role     `json:"role"`
	// Expires is zero for a token that lasts until it is revoked.
	Expires time.Time `json:"expires,omitzero"`
}
