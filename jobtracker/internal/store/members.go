package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/sirupsen/logrus"
)

const (
	// lookupPatience is how long a slow lookup may delay a connection to the addresses that are known.
	lookupPatience = 200 * time.Millisecond
	lookupTimeout  = 10 * time.Second
)

// addressBook holds the last known addresses of an ensemble's members. A member's name may vanish while it is down,
// and come back with another address.
type addressBook struct {
	servers []string
	lookUp  func(ctx context.Context, host string) ([]string, error)
	log     logrus.FieldLogger

	mu        sync.Mutex
	addresses map[string][]string
	// failing holds the servers whose last lookup failed, so that each failure is logged once.
	failing map[string]bool
	// silent is the address that last left a client waiting. It is tried after all others.
	silent string
}

func newAddressBook(servers []string, log logrus.FieldLogger) *addressBook {
	return &addressBook{
		servers: zk.FormatServers(servers), lookUp: net.DefaultResolver.LookupHost, log: log,
		addresses: map[string][]string{}, failing: map[string]bool{},
	}
}

// refresh looks all servers up at once, and returns the known addresses. A late answer serves the next call.
func (b *addressBook) refresh() []string {
	answered := make(chan struct{}, len(b.servers))
	for _, server := range b.servers {
		go func() {
			b.resolve(server)
			answered <- struct{}{}
		}()
	}
	patience := time.After(lookupPatience)
	for pending := len(b.servers); pending > 0 && (patience != nil || len(b.known()) == 0); {
		select {
		case <-answered:
			pending--
		case <-patience:
			patience = nil
		}
	}
	return b.known()
}

func (b *addressBook) resolve(server string) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	host, port, _ := net.SplitHostPort(server) // A malformed server has no host, and so is not found.
	found, err := b.lookUp(ctx, host)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil && !b.failing[server] {
		b.log.WithError(err).Warnf("cannot look up %s, a server of failover.zookeeper", server)
	}
	b.failing[server] = err != nil
	// While the resolver is away the old addresses stay. Those of a name that is gone may be somebody else's by now.
	if failure, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !failure.IsNotFound) {
		return
	}
	b.addresses[server] = nil
	for _, ip := range found {
		b.addresses[server] = append(b.addresses[server], net.JoinHostPort(ip, port))
	}
}

// known returns the addresses in the order in which to try them.
func (b *addressBook) known() (all []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, addresses := range b.addresses {
		all = append(all, addresses...)
	}
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	if i := slices.Index(all, b.silent); i >= 0 {
		all = append(slices.Delete(all, i, i+1), b.silent)
	}
	return all
}

func (b *addressBook) noteSilence(address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.silent = address
}

// connector chooses and dials the members for one client. It replaces the library's own, which needs every name to
// resolve, looks names up only once, and waits almost seven sessions for a silent member. The client calls it from one
// goroutine.
type connector struct {
	book *addressBook
	// patience bounds the time that a member has to grant the session.
	patience time.Duration

	// round holds the addresses that are left to try. began means that a round has begun since the last success.
	round     []string
	began     bool
	handshake *time.Timer
}

func (*connector) Init([]string) error { return nil }

func (c *connector) Len() int { return len(c.book.servers) }

// Next reports whether a whole round has failed, upon which the client fails its requests and pauses.
func (c *connector) Next() (address string, failed bool) {
	if len(c.round) == 0 {
		failed, c.began = c.began, true
		c.round = c.book.refresh()
	}
	if len(c.round) == 0 {
		return "", failed // Dialling this fails at once.
	}
	address, c.round = c.round[0], c.round[1:]
	return address, failed
}

func (c *connector) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, timeout)
	if os.IsTimeout(err) {
		c.book.noteSilence(address)
	}
	if err != nil {
		return nil, err
	}
	c.handshake = time.AfterFunc(c.patience, func() { _ = conn.Close() })
	return watchedConn{conn, func() { c.book.noteSilence(address) }}, nil
}

func (c *connector) Connected() {
	c.handshake.Stop()
	c.round, c.began = nil, false
}

// watchedConn reports a member that leaves a read unanswered, until its deadline or the end of the patience.
type watchedConn struct {
	net.Conn
	silent func()
}

func (w watchedConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if os.IsTimeout(err) || errors.Is(err, net.ErrClosed) {
		w.silent()
	}
	return n, err
}
