package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/muster-mr/muster/internal/base/wait"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"
)

const (
	// parallelReads hides the round trips of reading a journal.
	parallelReads = 16
	// trimStep keeps a request that removes frames small.
	trimStep = 500
)

// zooKeeper is the [Backend] of an elected leader.
//
// Two things keep a deposed leader from doing harm. Every write checks the version of the fence node, which each
// election raises, so ZooKeeper refuses a late write. And the leader holds a lease: it counts itself deposed once a
// session's time has passed without ZooKeeper confirming it, so it stops answering clients before another can lead.
type zooKeeper struct {
	*Ensemble
	conn  *zk.Conn
	acl   []zk.ACL
	fence int32

	// confirmed is the start of the lease: the time at which the last successful confirmation was sent.
	confirmed atomic.Pointer[time.Time]
	// leading ends when this JobTracker is deposed, and that closes the connection.
	leading context.Context
	depose  context.CancelCauseFunc
}

// holdLease confirms the leadership several times a session, for as long as it lasts.
func (z *zooKeeper) holdLease(since time.Time) {
	z.confirmed.Store(&since)
	z.leading, z.depose = context.WithCancelCause(context.Background())
	context.AfterFunc(z.leading, z.conn.Close)
	// The timer ends requests that hang. Check is quicker than it when the process wakes from a freeze.
	lapse := time.AfterFunc(z.Session, func() { _ = z.Check() })
	go func() {
		defer lapse.Stop()
		for z.Check() == nil {
			sent := time.Now()
			if z.confirm() {
				z.confirmed.Store(&sent)
				lapse.Reset(time.Until(sent.Add(z.Session)))
			}
			_ = wait.Sleep(z.leading, z.Session/8) // Check reports the end of the lease.
		}
	}()
}

// confirm syncs first, because a server that is cut off from the others still answers reads.
func (z *zooKeeper) confirm() bool {
	if _, err := z.conn.Sync(z.node("leader")); err != nil {
		return false
	}
	exists, stat, err := z.conn.Exists(z.node("leader"))
	if err == nil && (!exists || stat.EphemeralOwner != z.conn.SessionID()) {
		z.depose(fmt.Errorf("%w: its session has expired", ErrDeposed))
	}
	return err == nil && z.Check() == nil
}

func (z *zooKeeper) Check() error {
	if time.Since(*z.confirmed.Load()) >= z.Session {
		z.depose(fmt.Errorf("%w: it has not heard from ZooKeeper for %s", ErrDeposed, z.Session))
	}
	return context.Cause(z.leading)
}

// retry repeats a request for as long as the lease lasts. It tells the request whether an earlier try may have worked.
func (z *zooKeeper) retry(request func(repeat bool) error) error {
	backoff := newBackoff()
	for repeat := false; z.Check() == nil; repeat = true {
		err := request(repeat)
		if errors.Is(err, zk.ErrBadVersion) {
			z.depose(fmt.Errorf("%w: another has been elected", ErrDeposed))
		} else if !transient(err) {
			return err
		}
		_ = backoff.Pause(z.leading) // Check reports the end of the lease.
	}
	return z.Check()
}

// write applies operations in one transaction that checks the fence. If a retry gives the error done, an earlier try
// has worked and only its answer was lost.
func (z *zooKeeper) write(done error, operations ...any) error {
	fenced := append([]any{&zk.CheckVersionRequest{Path: z.node("fence"), Version: z.fence}}, operations...)
	return z.retry(func(repeat bool) error {
		if _, err := z.conn.Multi(fenced...); !repeat || !errors.Is(err, done) {
			return err
		}
		return nil
	})
}

func (z *zooKeeper) frameNode(number uint64) string {
	return z.node("journal/" + strconv.FormatUint(number, 10))
}

func (z *zooKeeper) numbers() ([]uint64, error) {
	names, _, err := z.conn.Children(z.node("journal"))
	numbers := make([]uint64, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		numbers[i], err = strconv.ParseUint(names[i], 10, 64)
	}
	slices.Sort(numbers)
	return numbers, err
}

func (z *zooKeeper) read() ([]Frame, error) {
	numbers, err := z.numbers()
	if err != nil {
		return nil, err
	}
	frames := make([]Frame, len(numbers))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(parallelReads)
	for i := 0; i < len(numbers) && failed.Err() == nil; i++ {
		group.Go(func() error {
			data, _, err := z.conn.Get(z.frameNode(numbers[i]))
			frames[i] = Frame{numbers[i], data}
			return err
		})
	}
	return frames, group.Wait()
}

func (z *zooKeeper) Read() (frames []Frame, err error) {
	err = z.retry(func(bool) (err error) {
		frames, err = z.read()
		return err
	})
	return frames, err
}

func (z *zooKeeper) Append(frames []Frame) error {
	for _, frame := range frames {
		if err := z.write(zk.ErrNodeExists, &zk.CreateRequest{Path: z.frameNode(frame.Number), Data: frame.Data, Acl: z.acl}); err != nil {
			return err
		}
	}
	return nil
}

func (z *zooKeeper) Trim(below uint64) error {
	var numbers []uint64
	err := z.retry(func(bool) (err error) {
		numbers, err = z.numbers()
		return err
	})
	if err != nil {
		return err
	}
	kept, _ := slices.BinarySearch(numbers, below)
	for step := range slices.Chunk(numbers[:kept], trimStep) {
		if err := z.remove(step); err != nil {
			return fmt.Errorf("removing old frames: %w", err)
		}
	}
	return nil
}

// remove deletes frames, of which some may be gone already: an answer may have been lost, or the member that listed
// them may be behind the others. One missing frame fails a whole transaction, so the others then go one by one.
func (z *zooKeeper) remove(numbers []uint64) error {
	removals := make([]any, len(numbers))
	for i, number := range numbers {
		removals[i] = &zk.DeleteRequest{Path: z.frameNode(number), Version: -1}
	}
	if err := z.write(nil, removals...); !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	for _, removal := range removals {
		if err := z.write(nil, removal); err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	return nil
}

// Close ends the session, so that a standby takes over at once.
func (z *zooKeeper) Close() error {
	z.depose(ErrDeposed)
	z.conn.Close()
	return nil
}
