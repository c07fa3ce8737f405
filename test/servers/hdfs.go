package servers

import (
	"errors"
	"fmt"
	"html"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// DataNodes are the host names of the DataNodes of an [HDFSCluster].
var DataNodes = []string{"node1", "node2", "node3"}

// HDFSCluster is a pair of NameNodes that share a folder of edits, and three DataNodes. Each node is a process of its
// own. Its methods and those of its nodes are for one goroutine at a time.
type HDFSCluster struct {
	Server
	NameNodes, DataNodes []*HDFSNode
	active               int
}

// HDFSNode is a NameNode or a DataNode.
type HDFSNode struct {
	// Dir holds its data, and its output in the file "log".
	Dir string
	// Address is where clients reach it.
	Address string
	args    []string
	pid     int
	// stop is nil while it does not run.
	stop func()
}

// smallJava starts a JVM that needs little memory, and little time to start.
var smallJava = []string{
	"java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
}

// serverSettings make the nodes small, and quick to find each other. A dead DataNode is still given up only after the
// usual ten minutes.
var serverSettings = []string{
	"dfs.namenode.fs-limits.min-block-size=1048576", "dfs.ls.limit=100", "dfs.block.access.token.enable=true",
	"dfs.heartbeat.interval=1", "dfs.namenode.safemode.extension=0", "dfs.ha.tail-edits.period=1", "dfs.ha.log-roll.period=-1",
	"dfs.namenode.datanode.registration.ip-hostname-check=false", "dfs.namenode.redundancy.considerLoad=false",
	"dfs.datanode.http.address=127.0.0.1:0", "dfs.datanode.scan.period.hours=-1", "ipc.client.connect.retry.interval=200",
}

// HDFS starts a cluster for those who inject no faults.
func (i Installation) HDFS(dir string) (Server, error) {
	cluster, err := i.HDFSCluster(dir)
	if err != nil {
		return Server{}, err
	}
	return cluster.Server, nil
}

// HDFSCluster starts a cluster in dir, which becomes its clients' HADOOP_CONF_DIR. settings, each NAME=VALUE, are added
// to the nodes' configuration. The second NameNode is the active one, so that clients meet a standby first.
func (i Installation) HDFSCluster(dir string, settings ...string) (*HDFSCluster, error) {
	c := &HDFSCluster{active: 1}
	c.Server = Server{URL: "hdfs://mini", Env: []string{"HADOOP_CONF_DIR=" + dir}, Stop: func() {
		for _, node := range slices.Concat(c.DataNodes, c.NameNodes) {
			node.Kill()
		}
	}}
	err := c.configure(i, dir, settings)
	if err == nil {
		err = c.start()
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *HDFSCluster) configure(i Installation, dir string, settings []string) error {
	compile := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", i.path(".cache/minihdfs/*"), "-d", dir, i.path("test/servers/minihdfs/MiniHDFS.java"))
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("compile MiniHDFS.java: %w\n%s", err, output)
	}
	var errs []error
	write := func(path string, settings ...string) string {
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, hadoopXML(settings), 0o644))
		return path
	}
	shared := write(dir+"/servers.xml", slices.Concat(serverSettings, settings, []string{"dfs.namenode.shared.edits.dir=file://" + dir + "/edits"})...)
	node := func(kind, name, address string, own ...string) *HDFSNode {
		home := filepath.Join(dir, name)
		return &HDFSNode{Dir: home, Address: address, args: slices.Concat(smallJava, []string{
			"-Djava.io.tmpdir=" + home, "-Djdk.net.hosts.file=" + dir + "/hosts", "-Dorg.slf4j.simpleLogger.showDateTime=true",
			"-cp", i.path(".cache/minihdfs/*") + ":" + dir, "MiniHDFS", kind,
			dir + "/core-site.xml", shared, write(home+"/own.xml", append(own, "hadoop.tmp.dir="+home)...),
		})}
	}
	client := []string{
		"fs.defaultFS=hdfs://mini", "dfs.nameservices=mini", "dfs.ha.namenodes.mini=nn0,nn1",
		"dfs.client.failover.proxy.provider.mini=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
	}
	freeAddress := addressPicker()
	for _, id := range []string{"nn0", "nn1"} {
		address := freeAddress()
		client = append(client, "dfs.namenode.rpc-address.mini."+id+"="+address, "dfs.namenode.http-address.mini."+id+"="+freeAddress())
		c.NameNodes = append(c.NameNodes, node("namenode", id, address, "dfs.ha.namenode.id="+id, "dfs.namenode.name.dir=file://${hadoop.tmp.dir}/name"))
	}
	for _, host := range DataNodes {
		address := freeAddress()
		c.DataNodes = append(c.DataNodes, node("datanode", host, address,
			"dfs.datanode.hostname="+host, "dfs.datanode.address="+address, "dfs.datanode.ipc.address="+freeAddress()))
	}
	write(dir+"/core-site.xml", client...)
	// The nodes look names up in this file alone.
	self, err := os.Hostname()
	hosts := fmt.Sprintln("127.0.0.1 localhost", self, strings.Join(DataNodes, " "))
	return errors.Join(append(errs, err, os.WriteFile(dir+"/hosts", []byte(hosts), 0o644))...)
}

func hadoopXML(settings []string) []byte {
	text := []byte("<configuration>\n")
	for _, setting := range settings {
		name, value, _ := strings.Cut(html.EscapeString(setting), "=")
		text = fmt.Appendf(text, "<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	return append(text, "</configuration>\n"...)
}

// addressPicker returns a function that gives free addresses. Their ports lie below those that the system hands out,
// so no connection takes one while its node is down.
func addressPicker() func() string {
	port := 10000 + rand.N(1900)
	return func() string {
		for {
			port++
			listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
			if err == nil {
				listener.Close()
			}
			if !errors.Is(err, syscall.EADDRINUSE) {
				return fmt.Sprint("127.0.0.1:", port)
			}
		}
	}
}

func (c *HDFSCluster) start() error {
	var group errgroup.Group
	for _, node := range c.DataNodes {
		group.Go(node.Start)
	}
	// The NameNodes start in turn, because the first formats the file system.
	if err := errors.Join(c.StartNameNodes(), group.Wait()); err != nil {
		return err
	}
	if err := c.AwaitDataNodes(); err != nil {
		return err
	}
	return c.Active().order("prepare")
}

// AwaitDataNodes waits until both NameNodes, which must run, have heard from every DataNode since they started.
func (c *HDFSCluster) AwaitDataNodes() error {
	return errors.Join(c.NameNodes[0].order("await"), c.NameNodes[1].order("await"))
}

// Active returns the NameNode that is active whenever it runs.
func (c *HDFSCluster) Active() *HDFSNode { return c.NameNodes[c.active] }

// Failover makes the other NameNode active. The one that was active becomes the standby, unless it was killed. Neither
// may be frozen.
func (c *HDFSCluster) Failover() error {
	if c.Active().stop != nil {
		if err := c.Active().order("standby"); err != nil {
			return err
		}
	}
	c.active = 1 - c.active
	return c.Active().order("active")
}

// StartNameNodes starts those that do not run, and makes [HDFSCluster.Active] active again.
func (c *HDFSCluster) StartNameNodes() error {
	for _, node := range c.NameNodes {
		if err := node.Start(); err != nil {
			return err
		}
	}
	return c.Active().order("active")
}

var readyLine = regexp.MustCompile(`(?m)^ready (\d+)\n`)

// Start runs the node on the data of its earlier runs, unless it runs already. A NameNode starts as a standby.
func (n *HDFSNode) Start() (err error) {
	if n.stop != nil {
		return nil
	}
	n.stop, err = serve(n.Dir, nil, n.args, func(output string) bool {
		match := readyLine.FindStringSubmatch(output)
		if match != nil {
			n.pid, _ = strconv.Atoi(match[1])
		}
		return match != nil
	})
	return err
}

// Kill ends the node with SIGKILL, even a frozen one.
func (n *HDFSNode) Kill() {
	if n.stop != nil {
		n.stop()
		n.stop = nil
	}
}

// Freeze stops the node with SIGSTOP. Its connections stay open, and the system still accepts new ones for it.
func (n *HDFSNode) Freeze() { n.signal(syscall.SIGSTOP) }

// Thaw lets a frozen node run on.
func (n *HDFSNode) Thaw() { n.signal(syscall.SIGCONT) }

func (n *HDFSNode) signal(signal syscall.Signal) {
	if n.stop != nil {
		_ = syscall.Kill(n.pid, signal) // It can fail only if the node has ended.
	}
}

// order has a NameNode carry out one of the orders of MiniHDFS.java.
func (n *HDFSNode) order(order string) error {
	path := n.Dir + "/order"
	if err := errors.Join(os.WriteFile(path+".new", []byte(order), 0o644), os.Rename(path+".new", path)); err != nil {
		return err
	}
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline) && syscall.Kill(n.pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(path); err != nil {
			return nil
		}
	}
	output, _ := os.ReadFile(n.Dir + "/log")
	return fmt.Errorf("the NameNode did not carry out %q:\n%s", order, output[max(len(output)-8<<10, 0):])
}
