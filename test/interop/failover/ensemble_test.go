//go:build interop

package failover_test

import (
	"fmt"
	"io"
	"log"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	psnet "github.com/shirou/gopsutil/v4/net"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

func (m *master) elections() int { return strings.Count(m.Output(), "elected leader") }

// restartUntilOn starts a standby again until chance has connected it to a member.
func (m *master) restartUntilOn(member *servers.Member) {
	for range 30 {
		connections, _ := psnet.ConnectionsPid("tcp", int32(m.PID()))
		for _, c := range connections {
			if fmt.Sprint(c.Raddr.IP, ":", c.Raddr.Port) == member.Address() {
				return
			}
		}
		m.Stop()
		m.start()
	}
}

// settle waits until one JobTracker leads and the other stands by. A fault of ZooKeeper may have swapped them.
func (c *cluster) settle() {
	c.t.Helper()
	role := func(m *master) string {
		changes := regexp.MustCompile(`elected leader|no longer leads|standing by`).FindAllString(m.Output(), -1)
		return changes[len(changes)-1]
	}
	harness.Eventually(c.t, "a leader and a standby", func() bool {
		if role(c.standby) == "elected leader" {
			c.leader, c.standby = c.standby, c.leader
		}
		return role(c.leader) == "elected leader" && role(c.standby) == "standing by" && c.Try("job", "list").Code == 0
	})
}

func (c *cluster) setting(name string) string {
	return regexp.MustCompile(name + ` = ['"](.*)['"]`).FindStringSubmatch(c.settings)[1]
}

// watchLeader returns a channel that gets the time at which a healthy member reports the end of the leader's session.
func (c *cluster) watchLeader(witness *servers.Member) <-chan time.Time {
	conn, _, err := zk.Connect([]string{witness.Address()}, 40*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(c.t, err)
	c.t.Cleanup(conn.Close)
	var changed <-chan zk.Event
	harness.Eventually(c.t, "a watch on the leader's node", func() bool {
		if conn.AddAuth("digest", []byte("muster:"+strings.TrimSpace(c.Read(c.setting("secret_file"))))) != nil {
			return false
		}
		_, _, changed, err = conn.GetW(c.setting("path") + "/leader")
		return err == nil
	})
	expired := make(chan time.Time, 1)
	go func() {
		<-changed
		expired <- time.Now()
	}()
	return expired
}

// loseLeader kills the leader together with whatever strike does, and sees the running job to its end.
func (c *cluster) loseLeader(witness *servers.Member, strike func()) {
	c.settle()
	expired, before := c.watchLeader(witness), c.standby.elections()
	struck := time.Now()
	c.leader.Kill()
	strike()
	harness.Eventually(c.t, "the standby to lead", func() bool { return c.standby.elections() > before })
	led := time.Now()
	c.finishJob()
	c.t.Logf("the standby led %v after the kill, and %v after the session expired", led.Sub(struck), led.Sub(<-expired))
}

func TestAnEnsembleOfThree(t *testing.T) {
	ensemble := servers.NewZooKeeper(t, 3)
	// roles returns ZooKeeper's own leader and the two others.
	roles := func() (*servers.Member, []*servers.Member) {
		ensemble.AwaitAll()
		leader := ensemble.Leader()
		return leader, slices.DeleteFunc(slices.Clone(ensemble.Members), func(m *servers.Member) bool { return m == leader })
	}

	for name, fault := range map[string]func(*servers.Member) func(){
		"dead": (*servers.Member).Kill, "silent": (*servers.Member).Freeze, "unknown": (*servers.Member).Forget,
	} {
		t.Run("a member is "+name+" from the start", func(t *testing.T) {
			leader, followers := roles()
			defer fault(followers[0])()
			c := newCluster(t, ensemble)
			c.startJob()
			c.loseLeader(leader, func() {})
		})
	}

	for name, victimLeads := range map[string]bool{"a follower": false, "ZooKeeper's own leader": true} {
		t.Run(name+" goes silent as the leader dies, and another member is unknown", func(t *testing.T) {
			victim, others := roles()
			if !victimLeads {
				victim, others[0] = others[0], victim
			}
			defer others[0].Forget()()
			c := newCluster(t, ensemble)
			c.standby.restartUntilOn(victim)
			c.startJob()
			c.loseLeader(others[0], func() { t.Cleanup(victim.Freeze()) })
		})
	}

	t.Run("every member gets a new address", func(t *testing.T) {
		ensemble.AwaitAll()
		c := newCluster(t, ensemble)
		c.startJob()
		for _, member := range ensemble.Members {
			member.Move()()
			ensemble.AwaitAll()
		}
		c.loseLeader(ensemble.Leader(), func() {})
	})
}
