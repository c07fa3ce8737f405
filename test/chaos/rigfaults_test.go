//go:build chaos && linux

package chaos

import (
	"os"
	"time"

	"github.com/muster-mr/muster/test/servers"
)

// rigFaults are the faults that each rig adds. Those that last long or restart a JVM have a low weight.
var rigFaults = map[string][]fault{
	hdfsRig: {
		{"kill a DataNode", 8, 2 * time.Second, dataNode(func(c *cluster, n *servers.HDFSNode) func() { n.Kill(); return func() { c.note(n.Start()) } })},
		{"freeze a DataNode", 30, 6 * time.Second, dataNode(func(_ *cluster, n *servers.HDFSNode) func() { n.Freeze(); return n.Thaw })},
		{"fail over", 15, 0, nameNodes(func(c *cluster) func() { c.check(c.hdfs.Failover()); return func() {} })},
		{"kill the active NameNode", 3, time.Second, nameNodes(killActiveNameNode)},
		{"freeze both NameNodes", 15, 5 * time.Second, nameNodes(freezeNameNodes)},
		{"kill both NameNodes", 1, 30 * time.Second, nameNodes(killNameNodes)},
	},
	s3Rig: {
		{"throttle", 12, 2 * time.Second, misbehave(servers.Throttle)},
		{"answer 500", 8, 2 * time.Second, misbehave(servers.FailBefore)},
		{"answer 500 after the effect", 12, 2 * time.Second, misbehave(servers.FailAfter)},
		{"disconnect after the effect", 8, 2 * time.Second, misbehave(servers.Disconnect)},
		{"stall answers", 6, time.Second, misbehave(servers.StallHeaders)},
		{"stall bodies", 6, time.Second, misbehave(servers.StallBody)},
		{"refuse tokens as expired", 8, 2 * time.Second, misbehave(servers.ExpireToken)},
		{"reject conditional writes", 8, 3 * time.Second, misbehave(servers.RejectConditions)},
		{"throttle for long", 1, 30 * time.Second, misbehave(servers.Throttle)},
	},
	zooKeeperRig: {
		{"kill a member", 6, 3 * time.Second, member((*servers.Member).Kill)},
		{"silence a member", 25, 8 * time.Second, member((*servers.Member).Freeze)},
		{"forget a member's name", 20, 8 * time.Second, member((*servers.Member).Forget)},
		{"move a member", 4, 3 * time.Second, member((*servers.Member).Move)},
		{"freeze a JobTracker past its session", 8, 10 * time.Second, func(c *cluster, pick int) func() { return freeze(c.jobTrackers, pick) }},
	},
	hostsRig: {
		{"partition one way", 20, 4 * time.Second, between((*servers.Network).Drop)},
		{"partition both ways", 20, 4 * time.Second, between((*servers.Network).Partition)},
		{"refuse new connections", 10, 4 * time.Second, between((*servers.Network).Firewall)},
		{"isolate a host", 10, 4 * time.Second, func(c *cluster, pick int) func() {
			host := choose(c.hosts, pick)
			return c.alone(host, func() func() { return c.network.Isolate(host) })
		}},
		{"fill a tracker's disk", 15, 3 * time.Second, func(c *cluster, pick int) func() {
			disk := choose(c.disks, pick)
			return c.alone(disk, disk.Fill)
		}},
		{"exhaust a cgroup's memory", 8, 0, func(c *cluster, _ int) func() {
			c.check(os.WriteFile(c.user.Path(hogFile), nil, 0o644))
			return func() {}
		}},
	},
}

func choose[T any](all []T, pick int) T { return all[pick%len(all)] }

// alone strikes a victim unless another fault has it.
func (c *cluster) alone(victim any, strike func() (heal func())) func() {
	if _, taken := c.struck.LoadOrStore(victim, true); taken {
		return nil
	}
	heal := strike()
	return func() {
		heal()
		c.struck.Delete(victim)
	}
}

// slowly heals in the background, so that other faults go on while a JVM starts.
func (c *cluster) slowly(heal func()) func() {
	if heal == nil {
		return nil
	}
	return func() { c.healing.Go(heal) }
}

// note is [cluster.check] for any goroutine.
func (c *cluster) note(err error) {
	if err != nil {
		c.t.Error(err)
	}
}

// dataNode lets at most two of the three be down at once.
func dataNode(strike func(*cluster, *servers.HDFSNode) func()) func(*cluster, int) func() {
	return func(c *cluster, pick int) func() {
		nodes := c.hdfs.DataNodes
		_, second := c.struck.Load(choose(nodes, pick+1))
		_, third := c.struck.Load(choose(nodes, pick+2))
		if second && third {
			return nil
		}
		return c.slowly(c.alone(choose(nodes, pick), func() func() { return strike(c, choose(nodes, pick)) }))
	}
}

func nameNodes(strike func(*cluster) func()) func(*cluster, int) func() {
	return func(c *cluster, _ int) func() { return c.slowly(c.alone(c.hdfs, func() func() { return strike(c) })) }
}

func killActiveNameNode(c *cluster) func() {
	c.hdfs.Active().Kill()
	c.check(c.hdfs.Failover())
	return func() { c.note(c.hdfs.StartNameNodes()) }
}

func killNameNodes(c *cluster) func() {
	c.hdfs.NameNodes[0].Kill()
	c.hdfs.NameNodes[1].Kill()
	return func() { c.note(c.hdfs.StartNameNodes()) }
}

func freezeNameNodes(c *cluster) func() {
	c.hdfs.NameNodes[0].Freeze()
	c.hdfs.NameNodes[1].Freeze()
	return func() {
		c.hdfs.NameNodes[0].Thaw()
		c.hdfs.NameNodes[1].Thaw()
	}
}

func misbehave(answer servers.S3Fault) func(*cluster, int) func() {
	return func(c *cluster, _ int) func() {
		return c.alone(c.proxy, func() func() { return c.proxy.Inject(answer) })
	}
}

func member(strike func(*servers.Member) func()) func(*cluster, int) func() {
	return func(c *cluster, pick int) func() {
		m := choose(c.zooKeeper.Members, pick)
		return c.alone(m, func() func() { return strike(m) })
	}
}

func between(strike func(_ *servers.Network, from, to *servers.Host) func()) func(*cluster, int) func() {
	return func(c *cluster, pick int) func() {
		n := len(c.hosts)
		return strike(c.network, choose(c.hosts, pick), choose(c.hosts, pick+1+pick/n%(n-1)))
	}
}
