package shell

import (
	"context"
	"maps"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/jobtracker/core"
)

// RenewSecrets gives a job newer keys for its stores, and says when its keys now expire. It answers once
// they are durable. Without any, it changes nothing.
func (jt *JobTracker) RenewSecrets(ctx context.Context, id mr.JobID, fresh map[string]string) (api.Expiries, error) {
	answer := api.Expiries{Expires: map[string]time.Time{}}
	e := jt.engine
	return answer, e.update(ctx, func(c *core.Core) error {
		active := e.jobs.byID[id]
		if active == nil {
			return nil // A job that has ended has no secrets.
		}
		// The map is replaced and never changed, because orders that are being sent share it.
		secrets := maps.Clone(active.Spec.Secrets)
		for root, secret := range fresh {
			renewed, err := storage.Renewed(secrets[root], secret)
			if err != nil {
				return refuse(core.Invalid, "%q: %v", root, err)
			}
			secrets[root] = renewed
		}
		if !maps.Equal(secrets, active.Spec.Secrets) {
			active.Spec.Secrets = secrets
			e.record(jobKey(id), marshal(jt.cipher.seal(active.jobRecord)))
			c.ResendJob(id)
		}
		for root, secret := range secrets {
			if expires := storage.Expiry(secret); !expires.IsZero() {
				answer.Expires[root] = expires
			}
		}
		return nil
	})
}
