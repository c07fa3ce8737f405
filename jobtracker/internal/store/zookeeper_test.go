//go:build interop

package store_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/jobtracker/internal/store"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

func newEnsemble(address string) *store.Ensemble {
	return &store.Ensemble{Servers: []string{address}, Path: "/tests/" + rand.Text(), Secret: rand.Text(), Session: 30 * time.Second, Log: logrus.New()}
}

func elect(t *testing.T, e *store.Ensemble) store.Backend {
	t.Helper()
	backend, err := e.Campaign(t.Context(), func(string, func() (store.Records, error)) error { return nil })
	check(t, err)
	return backend
}

func connect(t *testing.T, address string) *zk.Conn {
	conn, _, err := zk.Connect([]string{address}, 30*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// TestZooKeeper runs against a real server on loopback.
func TestZooKeeper(t *testing.T) {
	address := servers.NewZooKeeper(t, 1).Members[0].Address()
	one := []store.Frame{{Number: 1, Data: []byte("one")}}

	testContract(t, func(t *testing.T) func() store.Backend {
		e := newEnsemble(address)
		return func() store.Backend { return elect(t, e) }
	})

	t.Run("a deposed leader that has not noticed cannot write", func(t *testing.T) {
		e := newEnsemble(address)
		old := elect(t, e)
		defer old.Close()
		check(t, old.Append(one))
		operator := connect(t, address)
		check(t, operator.AddAuth("digest", []byte("muster:"+e.Secret)))
		check(t, operator.Delete(e.Path+"/leader", -1))
		elected := elect(t, e)
		defer elected.Close()
		for _, err := range []error{old.Append([]store.Frame{{Number: 2, Data: []byte("late")}}), old.Trim(2), old.Check()} {
			if !errors.Is(err, store.ErrDeposed) {
				t.Errorf("got %v", err)
			}
		}
		if frames, err := elected.Read(); err != nil || len(frames) != 1 {
			t.Errorf("the new leader reads %v (%v)", frames, err)
		}
	})

	t.Run("frames that are gone already do not keep others from being removed", func(t *testing.T) {
		backend := elect(t, newEnsemble(address))
		defer backend.Close()
		check(t, backend.Append([]store.Frame{{Number: 1}, {Number: 3}, {Number: 4}}))
		check(t, store.RemoveFrames(backend, 1, 2, 3))
		if frames, err := backend.Read(); err != nil || len(frames) != 1 || frames[0].Number != 4 {
			t.Errorf("left %v (%v)", frames, err)
		}
	})

	t.Run("writes outlast broken connections", func(t *testing.T) {
		relay := harness.NewRelay(t, address)
		backend := elect(t, newEnsemble(relay.Address))
		defer backend.Close()
		for number := range uint64(400) {
			if number%100 == 50 {
				time.AfterFunc(time.Millisecond, func() { relay.Cut(); relay.Mend() })
			}
			check(t, backend.Append([]store.Frame{{Number: number + 1, Data: []byte("data")}}))
		}
		if frames, err := backend.Read(); err != nil || len(frames) != 400 {
			t.Errorf("read %d frames (%v)", len(frames), err)
		}
	})

	t.Run("only the secret opens the nodes", func(t *testing.T) {
		e := newEnsemble(address)
		backend := elect(t, e)
		defer backend.Close()
		check(t, backend.Append(one))
		stranger := connect(t, address)
		for _, node := range []string{"", "/leader", "/fence", "/journal", "/journal/1"} {
			if _, _, err := stranger.Get(e.Path + node); !errors.Is(err, zk.ErrNoAuth) {
				t.Errorf("reading %s gave %v", node, err)
			}
		}
		other := *e
		other.Secret = "another"
		ctx, cancel := context.WithTimeout(t.Context(), harness.Timeout)
		defer cancel()
		if _, err := other.Campaign(ctx, nil); err == nil || ctx.Err() != nil {
			t.Errorf("a campaign with another secret gave %v", err)
		}
	})
}
