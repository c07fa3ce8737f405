package storage

import (
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

const (
	// maxUnacked bounds a writer's memory to about 5 MB.
	maxUnacked      = 40
	heartbeatNumber = -1
	// longestHeartbeat is well within the minute after which a DataNode gives up a silent client.
	longestHeartbeat = 3 * time.Second
)

// pipeline is a connection to a chain of DataNodes, each of which stores the packets and hands them on. It sends
// heartbeats, which travel the whole chain and are acknowledged. So a quiet writer keeps its pipeline, and a pipeline
// that acknowledges nothing for a while has stalled.
type pipeline struct {
	*transfer
	// acks gives the numbers of the packets that all nodes have. It is closed when the pipeline has failed.
	acks chan int64
	// failed is closed just before, when failure has been set.
	failed  chan struct{}
	failure error

	mu sync.Mutex
	// shut means that nothing more may be written, because the last packet was, or a part of one.
	shut bool
}

// failedNode is the place in the pipeline of a node that the others, or itself, have reported.
type failedNode int

func (failedNode) Error() string { return "it failed to store a packet" }

func startPipeline(t *transfer, stall time.Duration) *pipeline {
	p := &pipeline{transfer: t, acks: make(chan int64, maxUnacked), failed: make(chan struct{})}
	go func() {
		p.failure = p.readAcks(stall)
		p.end()
		close(p.failed)
		close(p.acks)
	}()
	go p.sendHeartbeats(min(stall/4, longestHeartbeat))
	return p
}

// write sends a packet. It reports no error, since the acknowledgements then fail too, and may say whose fault it is.
func (p *pipeline) write(wire []byte, last bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.shut {
		_, err := p.out.Write(wire)
		p.shut = last || err != nil
	}
}

func (p *pipeline) sendHeartbeats(interval time.Duration) {
	for {
		select {
		case <-time.After(interval):
			p.write(appendPacketHeader(nil, 0, heartbeatNumber, 0, false), false)
		case <-p.failed:
			return
		}
	}
}

func (p *pipeline) readAcks(stall time.Duration) error {
	// The connection's own deadline will not do, because each heartbeat moves it.
	watchdog := time.AfterFunc(stall, p.end)
	defer watchdog.Stop()
	for {
		var ack pb.Ack
		err := protodelim.UnmarshalFrom(p.in, &ack)
		if !watchdog.Reset(stall) {
			return os.ErrDeadlineExceeded
		} else if err != nil {
			return err
		}
		for i, status := range slices.Backward(ack.Replies) {
			if status != 0 {
				return failedNode(i)
			}
		}
		if ack.GetNumber() == heartbeatNumber {
			continue
		}
		select {
		case p.acks <- ack.GetNumber():
		default:
			return errStrayAck
		}
	}
}

var errStrayAck = errors.New("it acknowledged the wrong packet")

// hasNews reports whether awaitAck would return at once.
func (p *pipeline) hasNews() bool {
	select {
	case <-p.failed:
		return true
	default:
		return len(p.acks) > 0
	}
}

func (p *pipeline) awaitAck(number int64) error {
	acked, ok := <-p.acks
	if !ok {
		return p.failure
	}
	if acked != number {
		return errStrayAck
	}
	return nil
}
