//go:build chaos && linux

package chaos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// The rigs are the real parts that a run may add to its cluster.
const (
	hdfsRig      = "hdfs"
	s3Rig        = "s3"
	zooKeeperRig = "zookeeper"
	// hostsRig goes with no other, because its network does not reach the loopback on which they listen.
	hostsRig = "hosts"
)

func chosenRigs() []string {
	return strings.FieldsFunc(*rigList, func(r rune) bool { return r == ',' })
}

func uses(rig string) bool { return slices.Contains(chosenRigs(), rig) }

// rigs holds those that the run uses.
type rigs struct {
	hdfs      *servers.HDFSCluster
	proxy     *servers.S3Proxy
	zooKeeper *servers.ZooKeeper
	network   *servers.Network
	// hosts are those on the network, and disks the trackers' own.
	hosts []*servers.Host
	disks []*servers.Disk
	// roots are the folders on HDFS and S3 that jobs use. s3Endpoint leads past the proxy.
	roots      []string
	s3Endpoint string
	stops      []func()
}

// tokenSeconds makes most jobs on S3 outlive the credentials that they were submitted with.
const tokenSeconds = 6

func (c *cluster) startRigs() {
	t := c.t
	for _, rig := range chosenRigs() {
		if !slices.Contains([]string{hdfsRig, s3Rig, zooKeeperRig}, rig) && *rigList != hostsRig {
			t.Fatalf("-rigs takes any of hdfs, s3 and zookeeper, or hosts alone, and not %q", *rigList)
		}
	}
	t.Cleanup(c.stopRigs)
	var installed servers.Installation
	var err error
	if uses(hdfsRig) || uses(s3Rig) {
		installed, err = servers.Install("../..")
		c.check(err)
	}
	if uses(hdfsRig) {
		c.hdfs, err = installed.HDFSCluster(t.TempDir())
		c.check(err)
		c.addStore(c.hdfs.Server, c.hdfs.Env)
	}
	if uses(s3Rig) {
		server, endpoint, err := installed.S3(t.Context(), t.TempDir())
		c.check(err)
		c.s3Endpoint, c.proxy = endpoint, servers.NewS3Proxy(endpoint)
		env, err := c.proxy.ExpiringProfile(t.TempDir(), tokenSeconds)
		c.addStore(server, env)
		t.Cleanup(c.proxy.Close)
		c.check(err)
	}
	if uses(zooKeeperRig) {
		c.zooKeeper = servers.NewZooKeeper(t, 3)
		c.stops = append(c.stops, func() { c.zooKeeper.Kill() })
	}
	if uses(hostsRig) {
		c.network = servers.NewNetwork(t)
	}
}

func (c *cluster) addStore(server servers.Server, env []string) {
	c.roots, c.stops = append(c.roots, server.URL+"/chaos"), append(c.stops, server.Stop)
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		c.t.Setenv(name, value)
	}
}

func (c *cluster) stopRigs() {
	for _, stop := range c.stops {
		stop()
	}
	c.stops = nil
}

// newHost returns somebody on a machine of the network, or on this one if the run has no network.
func (c *cluster) newHost(name string) *harness.User {
	if c.network == nil {
		return harness.New(c.t)
	}
	host := c.network.AddHost(name)
	c.hosts = append(c.hosts, host)
	return host.User
}

// newTrackerHost also returns the tracker's scratch folder. On the network, that is a small disk, and the host's memory is limited.
func (c *cluster) newTrackerHost(name string) (_ *harness.User, scratch string) {
	user := c.newHost(name)
	if c.network == nil {
		scratch = c.t.TempDir()
		c.scratch = append(c.scratch, scratch)
		return user, scratch
	}
	host := c.hosts[len(c.hosts)-1]
	host.LimitMemory(300)
	disk := host.AddDisk(64)
	c.disks, c.scratch = append(c.disks, disk), append(c.scratch, disk.Outside)
	return user, disk.Dir
}

// startJobTrackers starts one, or two on ZooKeeper. Those share their files on S3 if the run has it.
func (c *cluster) startJobTrackers() {
	start := func(host *harness.User, address string) {
		c.jobTrackers = append(c.jobTrackers, c.newDaemon(host, "jobtracker", "--listen", address))
		c.jobTrackers[len(c.jobTrackers)-1].Await(`ready`)
	}
	if c.zooKeeper == nil {
		host, address := c.newHost("master"), harness.FreeAddress(c.t)
		if c.network != nil {
			address = "0.0.0.0:8021"
		}
		host.Write(host.Home+"/muster.toml", "[jobtracker]\n"+jobTrackerSettings)
		start(host, address)
		return
	}
	for _, master := range c.zooKeeper.Failover(c.t, 2, jobTrackerSettings) {
		if path := master.Home + "/muster.toml"; c.proxy != nil {
			master.Write(path, sharedSetting.ReplaceAllString(master.Read(path), "shared = 's3://data/shared'")+
				fmt.Sprintf("[properties]\n'muster.storage.patience' = %q\n", patience))
		}
		start(master.User, master.Listen)
	}
}
