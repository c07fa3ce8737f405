package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/muster-mr/muster/internal/base/wait"

	"github.com/go-zookeeper/zk"
	"github.com/sirupsen/logrus"
)

// Ensemble is where JobTrackers elect a leader and keep their state. Under Path it has:
//
//	leader    ephemeral, with the leader's name
//	fence     its version grows with each election, and every write checks it
//	journal   a child for each frame
type Ensemble struct {
	Servers []string
	Path    string
	// Secret is the password of the digest account, which alone has access to the nodes.
	Secret  string
	Session time.Duration
	// Name tells the other JobTrackers who leads.
	Name string
	Log  logrus.FieldLogger
}

const (
	digestUser = "muster"
	// retryPause is the longest pause before ZooKeeper is asked again. It is short, because a failover waits for it.
	retryPause = 100 * time.Millisecond
)

func newBackoff() wait.Backoff { return wait.Backoff{First: retryPause / 2, Longest: retryPause} }

func (e *Ensemble) String() string {
	return fmt.Sprintf("%s on ZooKeeper (%s)", e.Path, strings.Join(e.Servers, ","))
}

// StandBy is told who leads, and can read the records as they are. If it returns [ErrReadOnly], it is asked again
// shortly. Any other error ends the campaign.
type StandBy func(leader string, read func() (Records, error)) error

// Campaign returns the ensemble's [Backend] once this JobTracker leads. It keeps trying through any outage of ZooKeeper.
func (e *Ensemble) Campaign(ctx context.Context, standBy StandBy) (Backend, error) {
	backoff, book := newBackoff(), newAddressBook(e.Servers, e.Log)
	for complained := false; ; complained = true {
		backend, err := e.campaign(ctx, book, standBy)
		switch {
		case err == nil:
			return backend, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, zk.ErrNoAuth):
			return nil, fmt.Errorf("%s belongs to another secret: give every JobTracker the same failover.secret_file, or choose another failover.path", e)
		case !transient(err):
			return nil, err
		case !complained:
			e.Log.WithError(err).Warnf("cannot reach %s; still trying", e)
		}
		_ = backoff.Pause(ctx) // The next try reports the end of ctx.
	}
}

func transient(err error) bool {
	for _, temporary := range []error{zk.ErrNoServer, zk.ErrConnectionClosed, zk.ErrSessionExpired, zk.ErrSessionMoved, zk.ErrClosing} {
		if errors.Is(err, temporary) {
			return true
		}
	}
	// The client passes on the errors of its socket.
	_, network := errors.AsType[interface {
		error
		Temporary() bool
	}](err)
	return network
}

// debugLog keeps the client's own messages out of the usual log.
type debugLog struct{ log logrus.FieldLogger }

func (d debugLog) Printf(format string, args ...any) { d.log.Debugf("ZooKeeper: "+format, args...) }

// campaign uses one connection. After an error it is unknown whether the election was won, so it closes the
// connection, which gives up any win.
func (e *Ensemble) campaign(ctx context.Context, book *addressBook, standBy StandBy) (_ *zooKeeper, err error) {
	// The client leaves a silent member after two thirds of a session, so the next one has less than the rest.
	members := &connector{book: book, patience: e.Session / 4}
	conn, _, err := zk.Connect(e.Servers, e.Session, zk.WithLogger(debugLog{e.Log}), zk.WithHostProvider(members), zk.WithDialer(members.dial))
	if err != nil {
		return nil, err
	}
	z := &zooKeeper{Ensemble: e, conn: conn, acl: zk.DigestACL(zk.PermAll, digestUser, e.Secret)}
	defer context.AfterFunc(ctx, conn.Close)()
	defer func() {
		if errors.Is(err, zk.ErrSessionExpired) {
			go conn.Close() // There is nothing to give up, and a silent member would delay the next try.
		} else if err != nil {
			conn.Close()
		}
	}()
	err = conn.AddAuth("digest", []byte(digestUser+":"+e.Secret))
	if err == nil {
		err = z.makeNodes()
	}
	for err == nil {
		err = z.claim()
		if err == nil {
			return z, nil
		} else if errors.Is(err, zk.ErrNodeExists) {
			err = z.awaitNoLeader(standBy)
		}
	}
	return nil, err
}

func (z *zooKeeper) node(name string) string { return path.Join(z.Path, name) }

func (z *zooKeeper) makeNodes() error {
	// The nodes above hold nothing, and may be shared with other clusters.
	for i := 1; i < len(z.Path); i++ {
		if z.Path[i] == '/' {
			if err := z.make(z.Path[:i], zk.WorldACL(zk.PermRead|zk.PermCreate)); err != nil {
				return err
			}
		}
	}
	for _, name := range []string{"", "fence", "journal"} {
		if err := z.make(z.node(name), z.acl); err != nil {
			return err
		}
	}
	return nil
}

func (z *zooKeeper) make(node string, acl []zk.ACL) error {
	exists, _, err := z.conn.Exists(node)
	if err == nil && !exists {
		_, err = z.conn.Create(node, nil, zk.FlagPersistent, acl)
	}
	if errors.Is(err, zk.ErrNodeExists) {
		return nil
	}
	return err
}

// claim takes the leader's node and moves the fence in one step, after which no earlier leader can write.
func (z *zooKeeper) claim() error {
	sent := time.Now()
	results, err := z.conn.Multi(
		&zk.CreateRequest{Path: z.node("leader"), Data: []byte(z.Name), Acl: z.acl, Flags: zk.FlagEphemeral},
		&zk.SetDataRequest{Path: z.node("fence"), Version: -1})
	if err == nil {
		z.fence = results[1].Stat.Version
		z.holdLease(sent)
	}
	return err
}

// awaitNoLeader returns when the leader may have gone.
func (z *zooKeeper) awaitNoLeader(standBy StandBy) error {
	leader, _, changed, err := z.conn.GetW(z.node("leader"))
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	} else if err != nil {
		return err
	}
	var again <-chan time.Time
	if err := standBy(string(leader), z.readAsStandby); errors.Is(err, ErrReadOnly) {
		again = time.After(retryPause)
	} else if err != nil {
		return err
	}
	select {
	case event := <-changed:
		return event.Err
	case <-again:
		return nil
	}
}

// readAsStandby reads the state while the leader writes. If the leader's compaction removes a frame meanwhile,
// it gives [ErrReadOnly], which has it tried again.
func (z *zooKeeper) readAsStandby() (Records, error) {
	frames, err := z.read()
	if errors.Is(err, zk.ErrNoNode) {
		return nil, ErrReadOnly
	} else if err != nil {
		return nil, err
	}
	state, err := Replay(frames)
	if err != nil {
		return nil, explain(z, err)
	}
	return state, nil
}
