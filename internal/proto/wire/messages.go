// Package wire is the protocol between a TaskTracker and the JobTracker: one stream of gob messages
// over an upgraded HTTP request.
//
// The tracker sends a [Hello] and then [Heartbeat] messages; the JobTracker answers with a [Welcome]
// and then pushes [Orders]. Messages grow by adding fields, which older peers ignore.
package wire

import (
	"time"

	"github.com/muster-mr/muster/internal/base/hostaddr"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/task"
)

// Version changes only when old and new peers cannot work together.
const Version = 1

// ProbePath is where a tracker answers 204 to its own [Hello.Secret].
const ProbePath = "/probe"

// Hello opens every connection with a full inventory, taken after the previous connection was closed.
type Hello struct {
	Version int
	Tracker TrackerInfo
	// Incarnation is random and new for each tracker process.
	Incarnation uint64
	// Secret is the bearer token with which the JobTracker reads attempt logs from the tracker.
	Secret string
	// NameKey is a secret that outlasts the process. While a tracker is in the cluster, no process with another key
	// may register under its name.
	NameKey string
	// Probe asks the JobTracker to refuse the tracker unless it answers at [ProbePath] under its URL.
	Probe  bool
	Status TrackerStatus
	// Attempts holds every running attempt, and every ended one that is not yet acknowledged.
	Attempts []AttemptReport
	// Outputs lists the maps whose output the tracker serves.
	Outputs []mr.AttemptID
	// Jobs lists the jobs that the tracker holds anything of, logs aside.
	Jobs []mr.JobID
}

// TrackerInfo is what stays the same while a tracker runs.
type TrackerInfo struct {
	// Name is unique in the cluster and survives a restart.
	Name string
	// Host is matched against the hosts of splits. An empty Rack is left to the topology script.
	Host, Rack string
	// URL is the base address of the tracker's shuffle and log server.
	URL string
	// FixedPort means that the settings choose the port in URL.
	FixedPort bool
	// Peer is the IP address from which the tracker connects. The JobTracker fills it in.
	Peer   string
	Labels []string
	// Platform is GOOS/GOARCH, and Release the tracker's version of Muster.
	Platform, Release string
	// Restricted means that only admins and Users may run tasks here.
	Restricted bool
	Users      []string
}

// Identity returns what the include and exclude lists can know the tracker by.
func (i *TrackerInfo) Identity() hostaddr.Tracker {
	return hostaddr.Tracker{Name: i.Name, Host: i.Host, URL: i.URL, Peer: i.Peer, FixedPort: i.FixedPort}
}

// TrackerStatus is what may change while a tracker runs.
type TrackerStatus struct {
	Capacity Capacity
	// FreeDisk is in bytes, on the working scratch folder that has the most.
	FreeDisk int64
	// Unhealthy says why the tracker should get no tasks; it is empty for a healthy one.
	Unhealthy string
}

// Capacity is all that a tracker offers. The cluster's slot model decides which entries count.
type Capacity struct {
	MapSlots, ReduceSlots, Slots, MemoryMB, Cores int64
	Named                                         map[string]int64
}

// Welcome answers a Hello. A tracker hangs up on an Epoch below the highest that it has seen from that Cluster.
type Welcome struct {
	// Refusal says why the tracker may not join. The tracker then exits, unless Passing says that the cause is
	// temporary and it should try again.
	Refusal string
	Passing bool
	// Cluster identifies the JobTracker's stored state, and Epoch grows with each start on that state.
	Cluster string
	Epoch   int
	// Interval is the period of timed heartbeats. The JobTracker answers often enough, if only with empty
	// orders, that either side may drop a connection that stays silent for Expiry.
	Interval, Expiry time.Duration
}

// Heartbeat is sent at once when an attempt ends, a fetch fails or the status changes, and every Interval.
type Heartbeat struct {
	// Seq grows through a tracker's incarnation.
	Seq uint64
	// Timed marks a periodic heartbeat, which has Status and reports every running attempt, started or not.
	Timed  bool
	Status *TrackerStatus
	// Attempts reports each ended attempt once on each connection, after its processes are gone.
	Attempts      []AttemptReport
	FetchFailures []task.FetchFailure
	// LostOutputs lists map outputs that were lost with a bad disk.
	LostOutputs []mr.AttemptID
	// Leaving announces a graceful stop, so that nobody waits for a reconnection.
	Leaving bool
}

// AttemptReport is the state of one attempt. Result goes with success, and Failure with the other endings.
type AttemptReport struct {
	ID       mr.AttemptID
	State    mr.AttemptState
	Progress task.Progress
	Result   mr.Result
	Failure  *mr.Failure
}

// Orders is a message to a tracker, which carries out its fields in order. A tracker launches whatever it is told to, at
// once: the JobTracker does the slot accounting.
type Orders struct {
	// Seq counts from 1 on each connection.
	Seq uint64
	// Jobs precede a job's first launch on each connection. The tracker may know them already, and then takes only
	// their secrets: a job is sent again whenever those are renewed.
	Jobs []task.JobContext
	// MapOutputs go to trackers that run reduces of the job, and start over on each connection.
	// An entry replaces the earlier ones of its map.
	MapOutputs []task.MapOutput
	Launch     []Launch
	// Kill names attempts to end as killed. Unknown and ended ones are ignored.
	Kill []mr.AttemptID
	// Acknowledge names ended attempts whose result is durable, so that the tracker may forget it.
	Acknowledge []mr.AttemptID
	// Purge names finished jobs: their attempts are killed and reported, and all but their logs removed.
	Purge []mr.JobID
}

// Launch starts an attempt. Launching a known attempt again does nothing.
type Launch struct {
	Attempt mr.AttemptID
	// MemoryLimitMB is the resident memory that the attempt may use; 0 means no limit.
	MemoryLimitMB int64
	// Winners and Gaps go with a commit.
	Winners []task.Winner
	Gaps    string
}
