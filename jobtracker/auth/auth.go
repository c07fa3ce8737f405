// Package auth says who a request comes from.
package auth

import (
	"context"
	"crypto/subtle"
	"errors"
	"os"
	"os/user"
	"strconv"

	"github.com/muster-mr/muster/internal/api"
)

// Principal is the holder of a credential.
type Principal struct {
	api.Identity
	// valid ends, with the reason, when the credential is revoked or expires.
	valid context.Context
}

// IsAdmin reports whether the holder may do everything.
func (p Principal) IsAdmin() bool { return p.Role == api.RoleAdmin }

// Err says why the credential no longer holds; nil while it does.
func (p Principal) Err() error { return context.Cause(p.valid) }

// Bind returns a context that also ends when the credential is revoked or expires. Serve each request under it.
func (p Principal) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(p.valid, func() { cancel(p.Err()) })
	return ctx, func() { stop(); cancel(nil) }
}

// Authenticator maps a bearer token to its holder. Its error is fit to show to whoever sent the token.
type Authenticator interface {
	Authenticate(token string) (Principal, error)
}

// Owner accepts one token, whose holder is an admin.
type Owner struct {
	Token     string
	Principal Principal
}

// NewOwner gives token to the account that this process runs under.
func NewOwner(token string) Owner {
	owner := Owner{token, Principal{api.Identity{User: strconv.Itoa(os.Getuid()), Role: api.RoleAdmin}, context.Background()}}
	if account, err := user.Current(); err == nil {
		owner.Principal.User = account.Username
		if group, err := user.LookupGroupId(account.Gid); err == nil {
			owner.Principal.Groups = []string{group.Name}
		}
	}
	return owner
}

// Authenticate implements [Authenticator].
func (o Owner) Authenticate(token string) (Principal, error) {
	if subtle.ConstantTimeCompare([]byte(token), []byte(o.Token)) != 1 {
		return Principal{}, errors.New("the cluster does not know this credential")
	}
	return o.Principal, nil
}
