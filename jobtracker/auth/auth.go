// Package auth says who a request comes from.
package auth

import (
	"crypto/subtle"
	"os"
	"os/user"
	"strconv"
)

// Principal is the holder of a credential.
type Principal struct {
	User   string
	Groups []string
	Admin  bool
}

// Authenticator maps a bearer token to its holder.
type Authenticator interface {
	Authenticate(token string) (Principal, bool)
}

// Owner accepts one token, whose holder is an admin.
type Owner struct {
	Token     string
	Principal Principal
}

// NewOwner gives token to the account that this process runs under.
func NewOwner(token string) Owner {
	owner := Owner{token, Principal{User: strconv.Itoa(os.Getuid()), Admin: true}}
	if account, err := user.Current(); err == nil {
		owner.Principal.User = account.Username
		if group, err := user.LookupGroupId(account.Gid); err == nil {
			owner.Principal.Groups = []string{group.Name}
		}
	}
	return owner
}

// Authenticate implements [Authenticator].
func (o Owner) Authenticate(token string) (Principal, bool) {
	return o.Principal, subtle.ConstantTimeCompare([]byte(token), []byte(o.Token)) == 1
}
