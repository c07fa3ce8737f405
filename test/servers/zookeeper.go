package servers

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

// ZooKeeper is an ensemble of real servers on loopback, with the stock timings.
type ZooKeeper struct {
	Members []*Member

	t testing.TB
	// hostsFile has the members' names, for the JobTrackers of [ZooKeeper.Failover].
	hostsFile string
	// peers is the part of the settings that lists the members.
	peers string
}

// Member is one server. Each of its faults returns the function that ends it.
type Member struct {
	ensemble *ZooKeeper
	owner    *harness.User
	process  *harness.Process
	name     string
	// Clients reach it at 127.0.0.host:port.
	host    int
	port    string
	unknown bool
}

// NewZooKeeper starts an ensemble that ends with the test, and waits until all its members serve.
func NewZooKeeper(t testing.TB, members int) *ZooKeeper {
	t.Helper()
	need.Command(t, need.Path("test/servers/setup"))
	z := &ZooKeeper{t: t, hostsFile: t.TempDir() + "/hosts"}
	taken := map[string]bool{"": true}
	freePort := func() (port string) {
		for taken[port] {
			_, port, _ = net.SplitHostPort(harness.FreeAddress(t))
		}
		taken[port] = true
		return port
	}
	for id := 1; id <= members; id++ {
		m := &Member{ensemble: z, owner: harness.New(t), name: fmt.Sprintf("zk%d.invalid", id), host: 1, port: freePort()}
		m.owner.Write(m.owner.Home+"/myid", fmt.Sprintln(id))
		z.Members = append(z.Members, m)
		z.peers += fmt.Sprintf("server.%d=127.0.0.1:%s:%s\n", id, freePort(), freePort())
	}
	z.publishNames()
	for _, m := range z.Members {
		m.start()
	}
	z.AwaitAll()
	return z
}

// publishNames writes over the file in place and at one length, because the hosts have mounted it and may be reading it.
func (z *ZooKeeper) publishNames() {
	var names strings.Builder
	for _, m := range z.Members {
		if !m.unknown {
			fmt.Fprintf(&names, "127.0.0.%d %s\n", m.host, m.name)
		}
	}
	file, err := os.OpenFile(z.hostsFile, os.O_WRONLY|os.O_CREATE, 0o644)
	check(z.t, err)
	defer file.Close()
	_, err = fmt.Fprintf(file, "%-1000s\n", names.String())
	check(z.t, err)
}

// AwaitAll waits until every member serves.
func (z *ZooKeeper) AwaitAll() {
	z.t.Helper()
	for _, m := range z.Members {
		harness.Eventually(z.t, m.name+" to serve", func() bool { return m.ask(`Mode: (\w+)`) != "" })
	}
}

// Leader waits until the ensemble has elected one of its members.
func (z *ZooKeeper) Leader() (leader *Member) {
	z.t.Helper()
	harness.Eventually(z.t, "ZooKeeper's own leader", func() bool {
		for _, leader = range z.Members {
			if leader.ask(`Mode: (leader|standalone)`) != "" {
				return true
			}
		}
		return false
	})
	return leader
}

// Kill ends every member. When it is healed, they start again on their data.
func (z *ZooKeeper) Kill() (heal func()) {
	for _, m := range z.Members {
		m.process.Kill()
	}
	return func() {
		for _, m := range z.Members {
			m.start()
		}
	}
}

// Master is the host of one JobTracker, which is to listen on Listen.
type Master struct {
	*Host
	Listen string
}

// Failover returns the hosts of a new cluster's JobTrackers, with their settings in place. They know the members by
// name. more continues the [jobtracker] table. It needs root.
func (z *ZooKeeper) Failover(t testing.TB, jobTrackers int, more string) (masters []Master) {
	var names, addresses []string
	for _, m := range z.Members {
		names = append(names, m.name+":"+m.port)
	}
	for range jobTrackers {
		master := Master{newHost(t, z.hostsFile), harness.FreeAddress(t)}
		masters, addresses = append(masters, master), append(addresses, master.Listen)
	}
	common := harness.New(t)
	common.Write("secret", rand.Text()+"\n")
	settings := fmt.Sprintf("[failover]\nzookeeper = ['%s']\npath = '/tests/%s'\nsecret_file = %q\nshared = %q\njobtrackers = ['%s']\n[jobtracker]\n%s\n",
		strings.Join(names, "', '"), rand.Text(), common.Path("secret"), common.Path("shared"), strings.Join(addresses, "', '"), more)
	for _, master := range masters {
		master.Write(master.Home+"/muster.toml", settings)
	}
	return masters
}

// Address returns where the member now serves clients.
func (m *Member) Address() string { return fmt.Sprintf("127.0.0.%d:%s", m.host, m.port) }

func (m *Member) start() {
	m.owner.Write("zoo.cfg", fmt.Sprintf(
		"tickTime=2000\ninitLimit=10\nsyncLimit=5\nadmin.enableServer=false\ndataDir=%s\nclientPortAddress=127.0.0.%d\nclientPort=%s\n%s",
		m.owner.Home, m.host, m.port, m.ensemble.peers))
	m.process = m.owner.StartCommand(exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m",
		"-cp", need.Path(".cache/zookeeper/*"), "org.apache.zookeeper.server.quorum.QuorumPeerMain", m.owner.Path("zoo.cfg")))
}

// ask returns the part of the member's report on itself that matches a pattern.
func (m *Member) ask(pattern string) string {
	conn, err := net.DialTimeout("tcp", m.Address(), time.Second)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(conn, "srvr")
	answer, _ := io.ReadAll(conn)
	return regexp.MustCompile(pattern).FindString(string(answer))
}

// Kill ends the member. When it is healed, it starts again on its data.
func (m *Member) Kill() (heal func()) {
	m.process.Kill()
	return m.start
}

// Freeze makes the member silent: its kernel accepts connections, and it never answers.
func (m *Member) Freeze() (heal func()) {
	m.process.Signal(syscall.SIGSTOP)
	return func() { m.process.Signal(syscall.SIGCONT) }
}

// Forget removes the member's name, so that it does not resolve. The member stays in the quorum.
func (m *Member) Forget() (heal func()) {
	m.unknown = true
	m.ensemble.publishNames()
	return func() {
		m.unknown = false
		m.ensemble.publishNames()
	}
}

// Move ends the member and removes its name. When it is healed, both come back with a new address, as a pod's do.
func (m *Member) Move() (heal func()) {
	restart, remember := m.Kill(), m.Forget()
	return func() {
		m.host = m.host%250 + 1
		restart()
		remember()
	}
}
