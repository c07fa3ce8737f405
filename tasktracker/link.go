package tasktracker

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/muster-mr/muster/internal/wire"
)

// ordersPatience bounds a wait for orders, whose number may belong to an earlier connection.
const ordersPatience = 5 * time.Second

// link is one connection to a JobTracker.
type link struct {
	conn *wire.Conn
	to   *address
	// ctx ends with the connection, and hangUp ends it for a reason.
	ctx    context.Context
	hangUp context.CancelCauseFunc
	// heard is set by each message.
	heard atomic.Bool
	// obeyed is the number of the last orders carried out. further is closed by the next; nil while nobody waits.
	obeyed  atomic.Uint64
	further atomic.Pointer[chan struct{}]
}

func (l *link) noteObeyed(seq uint64) {
	l.obeyed.Store(seq)
	if further := l.further.Swap(nil); further != nil {
		close(*further)
	}
}

// awaitOrders returns when the orders up to seq have been carried out, or cannot be expected.
func (l *link) awaitOrders(seq uint64) {
	ctx, cancel := context.WithTimeout(l.ctx, ordersPatience)
	defer cancel()
	for l.obeyed.Load() < seq && ctx.Err() == nil {
		l.further.CompareAndSwap(nil, new(make(chan struct{})))
		if further := l.further.Load(); further != nil && l.obeyed.Load() < seq {
			select {
			case <-*further:
			case <-ctx.Done():
			}
		}
	}
}
