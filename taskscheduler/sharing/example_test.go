package sharing_test

import (
	"fmt"

	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/queuetree"
	"github.com/muster-mr/muster/taskscheduler/schedulertest"
	"github.com/muster-mr/muster/taskscheduler/sharing"
)

// byUser shares equally between users, and lets none hold more than three slots of a kind.
type byUser struct{ sharing.Plain }

func (byUser) Place(job *model.JobInfo, _ *queuetree.Tree) (string, error) {
	return queuetree.Escape(job.User), nil
}

func (byUser) Size(a *queuetree.Account) {
	if a.Parent != nil {
		a.Of[a.Ledger.Primary()].Max = 3
	}
}

func Example() {
	newScheduler := func() taskscheduler.TaskScheduler {
		return sharing.New(func(*taskscheduler.Settings, *model.Cluster) (sharing.Policy, error) { return byUser{}, nil })
	}
	// A plugin's main would call taskscheduler.Serve(newScheduler).
	cluster := schedulertest.New(nil, schedulertest.InProcess(newScheduler), schedulertest.Options{})
	cluster.AddTrackers(2, schedulertest.Tracker{Capacity: schedulertest.Capacity{MapSlots: 4}})
	job := cluster.Submit(schedulertest.Job{User: "etl", Maps: 10})
	fmt.Println(cluster.Why(job)[0])
	// Output: root.etl is at its maximum of 3 map slots
}
