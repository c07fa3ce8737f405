package servers

import (
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

// Network is a switch with hosts on it, each in a network namespace of its own. Nothing connects it to this machine's
// network. Its faults may overlap, and each returns the function that ends it. In all of them packets vanish, and
// nobody is told.
type Network struct {
	bridge *Host
	hosts  int
}

// NewNetwork returns a network without hosts. It needs root.
func NewNetwork(t testing.TB) *Network {
	t.Helper()
	n := &Network{bridge: newHost(t, os.DevNull, "--net")}
	need.Debian(t, "iproute2", "nftables")
	n.bridge.Shell("ip link add lan up type bridge")
	return n
}

// AddHost plugs in a host with the next address, from 192.0.2.1 on.
func (n *Network) AddHost(name string) *Host {
	t := n.bridge.t
	t.Helper()
	n.hosts++
	h := newHost(t, os.DevNull, "--net")
	h.Name, h.Address = name, fmt.Sprint("192.0.2.", n.hosts)
	n.bridge.Shell(fmt.Sprintf("ip link add name port%d up master lan type veth peer name eth0 netns %d", n.hosts, h.holder))
	h.Shell(`ip address add "$1/24" dev eth0; ip link set eth0 up; ip link set lo up`, h.Address)
	harness.Eventually(t, name+"'s link", func() bool { return h.Shell("ip -brief link show eth0 | awk '{ print $2 }'") == "UP" })
	return h
}

// discard makes the host lose the arriving packets that match an expression of nftables.
func (h *Host) discard(match string) (heal func()) {
	h.t.Helper()
	table := "table ip fault" + rand.Text()
	h.Shell(`echo "$1" | nft -f -`, fmt.Sprintf("%s {\nchain c {\ntype filter hook input priority 0\n%s drop\n}\n}", table, match))
	return func() { h.Shell("nft delete " + table) }
}

// Drop loses every packet that one host sends to another. Those in the other direction arrive.
func (*Network) Drop(from, to *Host) (heal func()) {
	return to.discard("ip saddr " + from.Address)
}

// Partition loses the packets between two hosts in both directions.
func (n *Network) Partition(a, b *Host) (heal func()) {
	there, back := n.Drop(a, b), n.Drop(b, a)
	return func() {
		there()
		back()
	}
}

// Firewall keeps one host from opening connections to another. Those that are open, or that the other opens, work.
func (*Network) Firewall(from, to *Host) (heal func()) {
	return to.discard("ip saddr " + from.Address + " tcp flags & (syn|ack) == syn")
}

// Isolate cuts a host off from all others.
func (n *Network) Isolate(h *Host) (heal func()) {
	port := "port" + h.Address[len("192.0.2."):]
	n.bridge.Shell("ip link set " + port + " nomaster")
	return func() { n.bridge.Shell("ip link set " + port + " master lan") }
}

// BytesSent counts what a host has put on the network.
func (*Network) BytesSent(h *Host) int {
	sent, err := strconv.Atoi(h.Shell(`awk '$1 == "eth0:" { print $10 }' /proc/net/dev`))
	check(h.t, err)
	return sent
}
