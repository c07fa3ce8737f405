package harness

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
)

// Relay passes connections on to a loopback address, except while it is cut.
type Relay struct {
	// Address is where it listens.
	Address string

	mu sync.Mutex
	// open ends when the relay is cut.
	open context.Context
	cut  context.CancelFunc
}

// NewRelay starts a relay that ends with the test.
func NewRelay(t testing.TB, target string) *Relay {
	listener, err := net.Listen("tcp", AnyPort)
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{Address: listener.Addr().String()}
	r.Mend()
	t.Cleanup(func() {
		_ = listener.Close()
		r.Cut()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go r.pass(near, target)
		}
	}()
	return r
}

func (r *Relay) pass(near net.Conn, target string) {
	defer near.Close()
	r.mu.Lock()
	ctx, hangUp := context.WithCancel(r.open)
	r.mu.Unlock()
	defer hangUp()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer far.Close()
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(ends[0], ends[1])
			hangUp()
		}()
	}
	<-ctx.Done()
}

// Cut closes all connections, and each new one until Mend.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut()
}

// Mend passes connections on again.
func (r *Relay) Mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open, r.cut = context.WithCancel(context.Background())
}

// FreeAddress returns a loopback address that is free for a daemon to take. Its port is below those that the system
// hands out by itself, so no other test's connection takes it meanwhile.
func FreeAddress(t testing.TB) (address string) {
	Eventually(t, "a free port", func() bool {
		address = fmt.Sprint("127.0.0.1:", 12000+rand.IntN(20000))
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
	return address
}
