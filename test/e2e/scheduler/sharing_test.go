package scheduler_test

import (
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

// fillCluster starts a job that holds every map slot until it is killed, and returns its id.
func fillCluster(t *testing.T, u *harness.User) string {
	t.Helper()
	id := strings.TrimSpace(u.Run("example", "sleep", "--detach", "-D", "mapreduce.job.queuename=batch", "-m", "1000", "-r", "0", "-mt", "3600000").Stdout)
	harness.Eventually(t, "a full cluster", func() bool { return strings.Contains(u.Run("job", "why", id).Stdout, "to come free") })
	return id
}

func TestFairFollowsAnIncludedAllocationFile(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Write("muster.toml", "[scheduler]\nname = 'fair'\nsettings = 'fair.toml'\n")
	u.Write("fair.toml", "include = ['hadoop/pools.xml']\n")
	u.Write("hadoop/pools.xml", `<allocations><pool name="batch"/></allocations>`)
	u.Dev("--config", "muster.toml", "--trackers", "2")
	fillCluster(t, u)
	small := strings.TrimSpace(u.Run("example", "sleep", "--detach", "-D", "mapred.fairscheduler.pool=urgent", "-m", "1", "-r", "0", "-mt", "0").Stdout)
	wantText(t, u.Run("job", "why", small).Stdout, "root.urgent holds 0 of its share of 1 map slot")

	u.Write("hadoop/pools.xml", `<allocations><pool name="batch"/><fairSharePreemptionTimeout>0</fairSharePreemptionTimeout></allocations>`)
	u.Run("job", "wait", small)

	u.Write("hadoop/pools.xml", "<allocations>\n<pool name='batch'><wieght>2</wieght></pool></allocations>")
	wantText(t, u.Try("admin", "refresh").Stderr, "pools.xml:2: wieght")
	wantText(t, u.Run("queue", "info", "batch").Stdout, "weight 1")
}

func TestCapacityTakesOverAndPreempts(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Dev("--trackers", "2")
	large := fillCluster(t, u)
	u.Write("capacity.toml", `preemption = { enabled = true, interval = "50ms", warning = "100ms" }
		queues = { batch = { capacity = 50, max_capacity = 50 }, default = { capacity = 50 } }`)
	u.Run("scheduler", "swap", "capacity", "--settings", "capacity.toml")
	u.Run("example", "sleep", "-m", "1", "-r", "0", "-mt", "0")
	wantText(t, u.Run("job", "why", large).Stdout, "root.batch is at its maximum of")
	wantText(t, u.Try("example", "sleep", "-D", "mapreduce.job.queuename=nowhere").Stderr, "there is no queue root.nowhere")
}
