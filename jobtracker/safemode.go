package jobtracker

import (
	"context"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/jobtracker/core"
)

// SetSafeMode holds, or resumes, submissions and launches. It lasts through restarts.
func (jt *JobTracker) SetSafeMode(ctx context.Context, user string, mode api.SafeMode) error {
	return jt.serve(ctx, func(c *core.Core) error {
		var record []byte
		if mode.On {
			record = marshal(map[string]string{"user": user})
		}
		jt.record(safeModeKey, record)
		c.SetSafeMode(mode.On)
		jt.log.WithField("on", mode.On).WithField("user", user).Info("safe mode")
		return nil
	})
}
