package wire

import (
	"bufio"
	"fmt"
	"time"

	"golang.org/x/time/rate"
)

// The limits of what one tracker sends. The inventory of a job of the greatest size takes a third of a message.
const (
	MaxMessageBytes   = 128 << 20
	messagesPerSecond = 20_000
)

// ErrTooLarge ends a stream whose tracker has sent more than [MaxMessageBytes] in one message.
var ErrTooLarge = fmt.Errorf("the tracker's message is larger than the limit of %d MB", MaxMessageBytes>>20)

// meter bounds the size of messages, and reads those that come too fast more slowly. Having ReadByte, it keeps
// gob from reading ahead into the next message.
type meter struct {
	*bufio.Reader
	left int
	rate *rate.Limiter
}

func newMeter(r *bufio.Reader) *meter {
	return &meter{Reader: r, rate: rate.NewLimiter(messagesPerSecond, messagesPerSecond)}
}

func (m *meter) nextMessage() {
	m.left = MaxMessageBytes
	time.Sleep(m.rate.Reserve().Delay())
}

func (m *meter) Read(p []byte) (int, error) {
	if m.left <= 0 {
		return 0, ErrTooLarge
	}
	n, err := m.Reader.Read(p[:min(len(p), m.left)])
	m.left -= n
	return n, err
}
