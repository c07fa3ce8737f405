package runner

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/muster-mr/muster/internal/base/wait"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/storage"
)

// renewer hands a job the user's new storage credentials, for as long as a command follows it.
type renewer struct {
	cluster *client.Client
	job     string
	// store is nil until it is needed, unless the command has planned the job itself.
	store *storage.Client
	// expires is the JobTracker's last word on the job's temporary credentials; nil until it has answered.
	expires map[string]time.Time
}

// renewalPoll is how often a renewer looks for new credentials. The store renews them only when they are due.
const renewalPoll = 200 * time.Millisecond

// run returns when ctx ends, or when there is nothing that this user could renew.
func (r *renewer) run(ctx context.Context, warnings chan<- string) {
	backoff := wait.Backoff{First: renewalPoll, Longest: 10 * time.Second}
	for {
		err := r.renew(ctx)
		switch status := client.Status(err); {
		case err == nil && len(r.expires) == 0, status == http.StatusForbidden, status == http.StatusNotFound, ctx.Err() != nil:
			return
		case err == nil:
			backoff.Reset()
		case !client.IsUnreachable(err):
			select {
			case warnings <- fmt.Sprintf("Cannot renew the job's storage credentials: %v", err):
			default: // One is enough.
			}
		}
		if client.Status(err) == http.StatusBadRequest {
			return // These are another profile's keys, and will stay so.
		}
		_ = backoff.Pause(ctx) // The next turn sees the end of ctx.
	}
}

func (r *renewer) renew(ctx context.Context) (err error) {
	if r.expires == nil {
		r.expires, err = r.cluster.SecretExpiries(ctx, r.job)
	}
	if len(r.expires) > 0 && r.store == nil {
		spec, err := r.cluster.Spec(ctx, r.job)
		if err != nil {
			return err
		}
		r.store = storage.ForUser(spec.Properties)
	}
	// One store that cannot be renewed does not hold up the others.
	for root, expires := range r.expires {
		secret, failure := r.store.LatestSecret(root)
		// Keys that do not expire are never sent: they would give the job more than it was submitted with.
		if latest := storage.Expiry(secret); failure == nil && latest.IsZero() {
			failure = fmt.Errorf("%s: use the AWS profile that the job was submitted with", root)
		} else if failure == nil && latest.After(expires) {
			failure = r.send(ctx, root, secret)
		}
		err = cmp.Or(err, failure)
	}
	return err
}

func (r *renewer) send(ctx context.Context, root, secret string) error {
	expires, err := r.cluster.RenewSecrets(ctx, r.job, map[string]string{root: secret})
	if err == nil {
		r.expires = expires
	}
	return err
}
