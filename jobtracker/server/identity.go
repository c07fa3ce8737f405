package server

import (
	"context"
	"crypto/rand"

	"github.com/muster-mr/muster/jobtracker/store"
)

const tokenKey = "auth/token"

// identity is what all JobTrackers of a cluster have in common, through restarts too.
type identity struct{ token string }

// identify reads the cluster's identity. The first leader makes it, and until then a standby gets [store.ErrReadOnly].
func identify(ctx context.Context, records store.Records) (identity, error) {
	if token := records.Get(tokenKey); token != nil {
		return identity{string(token)}, nil
	}
	made := identity{rand.Text()}
	return made, records.Put(ctx, tokenKey, []byte(made.token))
}
