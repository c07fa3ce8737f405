package schedulertest_test

import (
	"fmt"
	"time"

	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/schedulertest"
)

// smallestFirst gives free slots to the job with the fewest maps.
type smallestFirst struct {
	taskscheduler.Base
	order *taskscheduler.JobOrder[int]
}

func newSmallestFirst() taskscheduler.TaskScheduler {
	return &smallestFirst{order: taskscheduler.NewJobOrder(func(job *taskscheduler.JobInProgress) int { return len(job.Splits) })}
}

func (s *smallestFirst) Start(manager taskscheduler.TaskTrackerManager) error {
	manager.AddJobInProgressListener(s.order)
	return s.Base.Start(manager)
}

func (s *smallestFirst) AssignTasks(offer taskscheduler.Offer) {
	for _, kind := range taskscheduler.Kinds {
		for job := range s.order.Runnable(kind) {
			if offer.Assign(job, kind, taskscheduler.Anywhere) != nil {
				break
			}
		}
	}
}

// A test steps through a story and looks at each decision. In a test, pass its t instead of nil.
func Example() {
	cluster := schedulertest.New(nil, schedulertest.InProcess(newSmallestFirst), schedulertest.Options{})
	cluster.AddTrackers(2, schedulertest.Tracker{Capacity: schedulertest.Capacity{MapSlots: 1}})
	large := cluster.Submit(schedulertest.Job{Maps: 100})
	cluster.Submit(schedulertest.Job{Maps: 1})
	cluster.Finish(large.Running(taskscheduler.Map)...)
	fmt.Print(cluster.Log())
	// Output:
	// J1 admitted to default
	// t1: start J1.m0
	// t2: start J1.m1
	// J2 admitted to default
	// t1: start J2.m0
	// t2: start J1.m2
}

// Tasks with a time end by themselves, so a test can judge a policy by its results.
func ExampleCluster_RunJobs() {
	cluster := schedulertest.New(nil, schedulertest.InProcess(newSmallestFirst), schedulertest.Options{})
	cluster.AddTrackers(5, schedulertest.Tracker{Capacity: schedulertest.Capacity{MapSlots: 2, ReduceSlots: 1}})
	large := cluster.Submit(schedulertest.Job{Maps: 100, Reduces: 1, TaskTime: time.Minute})
	small := cluster.Submit(schedulertest.Job{Maps: 10, TaskTime: time.Minute})
	cluster.RunJobs(time.Hour)
	fmt.Println(small.Finished.Sub(small.Submitted), large.Finished.Sub(large.Submitted))
	// Output: 2m0s 12m0s
}

// With heartbeat offers only, the test decides which tracker is offered, and when.
func ExampleCluster_Heartbeat() {
	cluster := schedulertest.New(nil, schedulertest.InProcess(newSmallestFirst), schedulertest.Options{HeartbeatOffersOnly: true})
	cluster.AddTrackers(2, schedulertest.Tracker{Rack: "/a", Capacity: schedulertest.Capacity{MapSlots: 4}})
	cluster.Submit(schedulertest.Job{Maps: 2, Hosts: [][]string{{"t1"}, {"t2"}}})
	for _, attempt := range cluster.Heartbeat("t2", "t2") {
		fmt.Println(attempt.Task.ID.Index, attempt.Tracker, attempt.Locality)
	}
	// Output:
	// 1 t2 NODE_LOCAL
	// 0 t2 RACK_LOCAL
}
