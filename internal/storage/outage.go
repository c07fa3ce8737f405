package storage

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/base/wait"
)

// ErrUnavailable means that a store did not answer, or asked to be tried later. Nothing is known to be wrong with the
// request, so a task that fails with it does not spend an attempt.
var ErrUnavailable = errors.New("the storage is unavailable")

// Unavailable marks err as one that may pass. It keeps the message, and returns nil for nil.
func Unavailable(err error) error {
	if err == nil {
		return nil
	}
	return unavailableError{err}
}

type unavailableError struct{ error }

func (e unavailableError) Unwrap() []error { return []error{e.error, ErrUnavailable} }

// Patience is the policy for a store that is briefly away: how long one call keeps trying. Every other time follows
// from it. The zero value stands for the default.
type Patience time.Duration

// PatienceOf returns the patience that settings ask for.
func PatienceOf(settings conf.Properties) Patience {
	return Patience(conf.StoragePatience.Get(settings))
}

// Duration returns how long one call keeps trying.
func (p Patience) Duration() time.Duration {
	if p <= 0 {
		return conf.StoragePatience.Get(nil)
	}
	return time.Duration(p)
}

// Stall returns how long a connection may take to open, or may move no byte, before it counts as broken.
func (p Patience) Stall() time.Duration { return p.Duration() / 4 }

// Retry calls try until it returns anything but [ErrUnavailable], ctx ends, or the patience has run out. The time
// counts from the first call, so one Retry around another does not double it.
func (p Patience) Retry(ctx context.Context, try func() error) error {
	defer busy()()
	var outage *error
	defer func() { calls.outage.CompareAndSwap(outage, nil) }()
	start := time.Now()
	backoff := wait.Backoff{First: min(20*time.Millisecond, p.Duration()/24), Longest: p.Duration() / 24}
	for {
		err := try()
		if !errors.Is(err, ErrUnavailable) {
			return err
		}
		if _, nested := errors.AsType[outlastedError](err); nested {
			return err
		}
		if time.Since(start) >= p.Duration() {
			return outlastedError{err, p.Duration()}
		}
		outage = new(err)
		calls.outage.Store(outage)
		if listener, ok := ctx.Value(listenerKey{}).(*outageListener); ok {
			listener.notice(p, start, err)
		}
		if err := backoff.Pause(ctx); err != nil {
			return err
		}
	}
}

// WithOutageWarnings returns a context whose calls say why they wait. They do so at most once in each patience, and not
// for an outage that is over in a moment. Calls of warn never overlap.
func WithOutageWarnings(ctx context.Context, warn func(text string)) context.Context {
	return context.WithValue(ctx, listenerKey{}, &outageListener{warn: warn})
}

type listenerKey struct{}

type outageListener struct {
	mu     sync.Mutex
	warn   func(string)
	warned time.Time
}

// notice is told of each failed try of a call that began at start.
func (l *outageListener) notice(p Patience, start time.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(start) >= p.Duration()/40 && time.Since(l.warned) >= p.Duration() {
		l.warned = time.Now()
		l.warn(fmt.Sprintf("waiting up to %v for storage: %v", p.Duration(), err))
	}
}

// calls counts the calls to HDFS and S3 that are under way in this process. outage is the error that one is retrying.
var calls struct {
	running atomic.Int64
	outage  atomic.Pointer[error]
}

// busy counts a call that is bounded by the patience, until done is called.
func busy() (done func()) {
	calls.running.Add(1)
	return func() { calls.running.Add(-1) }
}

// Waiting reports whether this process is in a call to HDFS or S3. If that call is being retried, it says why.
func Waiting() (_ bool, outage error) {
	if latest := calls.outage.Load(); latest != nil {
		outage = *latest
	}
	return calls.running.Load() > 0, outage
}

// CauseOf returns the cause to report for an attempt that err has ended: that of an outage, or else the given one.
func CauseOf(err error, otherwise mr.Cause) mr.Cause {
	if errors.Is(err, ErrUnavailable) {
		return mr.CauseStorage
	}
	return otherwise
}

// outlastedError is the last error of an outage that was longer than the patience.
type outlastedError struct {
	last  error
	tried time.Duration
}

func (e outlastedError) Error() string { return fmt.Sprintf("%v (tried for %v)", e.last, e.tried) }
func (e outlastedError) Unwrap() error { return e.last }

// Dial opens a connection whose reads and writes fail with [os.ErrDeadlineExceeded] once it has stalled. Each read or
// write moves the deadline of both, so the answer to a long upload is not given up while the upload goes on.
func (p Patience) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: p.Stall()}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return boundedConn{conn, p.Stall()}, nil
}

type boundedConn struct {
	net.Conn
	stall time.Duration
}

// writeStep is the most that a slow link must carry within one stall.
const writeStep = 256 << 10

func (c boundedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // A broken connection shows in the read.
	return c.Conn.Read(p)
}

func (c boundedConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		_ = c.SetDeadline(time.Now().Add(c.stall)) // A broken connection shows in the write.
		var n int
		n, err = c.Conn.Write(p[written:min(written+writeStep, len(p))])
		written += n
	}
	return written, err
}
