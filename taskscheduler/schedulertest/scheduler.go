package schedulertest

import (
	"github.com/muster-mr/muster/internal/virtual"
	"github.com/muster-mr/muster/taskscheduler"
)

// Scheduler is the scheduler under test. Each cluster starts its own.
type Scheduler struct {
	start func() (runningScheduler, error)
}

type runningScheduler interface {
	virtual.Scheduler
	Close()
}

// InProcess runs a scheduler inside the test. Pass the function that main gives to [taskscheduler.Serve].
func InProcess(newScheduler func() taskscheduler.TaskScheduler) Scheduler {
	return Scheduler{func() (runningScheduler, error) { return virtual.NewInProcess(newScheduler), nil }}
}
