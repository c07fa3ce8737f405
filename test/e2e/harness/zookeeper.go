package harness

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// zooKeeperJar is where Debian's zookeeper package puts the server.
const zooKeeperJar = "/usr/share/java/zookeeper.jar"

// ZooKeeper is a real server on loopback, with the stock timings.
type ZooKeeper struct {
	*Process
	Address string
	owner   *User
}

// NewZooKeeper starts a server that ends with the test.
func NewZooKeeper(t testing.TB) *ZooKeeper {
	if _, err := os.Stat(zooKeeperJar); err != nil {
		t.Fatalf("%v: run test/interop/failover/setup", err)
	}
	z := &ZooKeeper{Address: FreeAddress(t), owner: New(t)}
	host, port, _ := net.SplitHostPort(z.Address)
	z.owner.Write("zoo.cfg", fmt.Sprintf("tickTime=2000\ndataDir=%s\nclientPortAddress=%s\nclientPort=%s\nadmin.enableServer=false\n", z.owner.Home, host, port))
	z.Start()
	return z
}

// Start runs the server, on the data of its earlier runs, and waits until it serves.
func (z *ZooKeeper) Start() {
	z.Process = z.owner.StartCommand(exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xmx256m", "-cp", zooKeeperJar,
		"org.apache.zookeeper.server.ZooKeeperServerMain", z.owner.Path("zoo.cfg")))
	Eventually(z.t, "ZooKeeper", func() bool {
		conn, err := net.Dial("tcp", z.Address)
		if err != nil {
			return false
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = io.WriteString(conn, "srvr")
		answer, _ := io.ReadAll(conn)
		return strings.Contains(string(answer), "Mode: standalone")
	})
}

// Failover returns the addresses of a new cluster's JobTrackers, and the settings that they share.
// more continues the [jobtracker] table.
func (z *ZooKeeper) Failover(t testing.TB, jobTrackers int, more string) (addresses []string, settings string) {
	for range jobTrackers {
		addresses = append(addresses, FreeAddress(t))
	}
	common := New(t)
	common.Write("secret", rand.Text()+"\n")
	return addresses, fmt.Sprintf("[failover]\nzookeeper = [%q]\npath = '/tests/%s'\nsecret_file = %q\nshared = %q\njobtrackers = ['%s']\n[jobtracker]\n%s\n",
		z.Address, rand.Text(), common.Path("secret"), filepath.Join(common.Dir, "shared"), strings.Join(addresses, "', '"), more)
}
