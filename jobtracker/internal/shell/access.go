package shell

import (
	"context"

	"github.com/muster-mr/muster/jobtracker/internal/view"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/jobtracker/internal/auth"
)

// MayManage reports whether someone may change a job and read its logs, properties and files: its owner, an
// administrator of its queue or of one above, or an admin. Others see it only through the Conceal methods of package api.
func (jt *JobTracker) MayManage(ctx context.Context, who auth.Principal, id mr.JobID) (bool, error) {
	if who.Role != api.RoleUser {
		return who.IsAdmin(), nil
	}
	summary, err := jt.summary(ctx, id)
	if err != nil || summary.User == who.User {
		return err == nil, err
	}
	declared, published := jt.engine.queues(ctx)
	queue := declared.EffectiveQueues(published)(summary.Queue)
	return queue.AdministerACL.Allows(who.User, who.Groups), jt.engine.flush(ctx)
}

// JobFor returns as much of a job's detail as someone may see, and the published job that it comes from.
func (jt *JobTracker) JobFor(ctx context.Context, who auth.Principal, id mr.JobID) (api.JobDetail, *view.PublishedJob, error) {
	may, err := jt.MayManage(ctx, who, id)
	if err != nil {
		return api.JobDetail{}, nil, err
	}
	published, err := jt.Job(ctx, id)
	if err != nil {
		return api.JobDetail{}, nil, err
	}
	detail := published.Detail
	if !may {
		detail.Conceal()
	}
	return detail, published, nil
}

// Authorize is [JobTracker.MayManage] as a refusal.
func (jt *JobTracker) Authorize(ctx context.Context, who auth.Principal, id mr.JobID) error {
	may, err := jt.MayManage(ctx, who, id)
	if err == nil && !may {
		return refuse(core.Forbidden, "%s may not do this with %s: that is for its owner, admins, and those in the administer_acl of its queue", who.User, id)
	}
	return err
}

// AuthorizeOwner refuses everybody but a job's owner.
func (jt *JobTracker) AuthorizeOwner(ctx context.Context, who auth.Principal, id mr.JobID) error {
	summary, err := jt.summary(ctx, id)
	if err == nil && summary.User != who.User {
		return refuse(core.Forbidden, "%s may not do this with %s: that is for its owner alone", who.User, id)
	}
	return err
}
