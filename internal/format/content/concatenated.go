package content

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zlib"
)

// concatenated reads compressed streams that follow one another in a source, with or without padding after them.
type concatenated struct {
	source  *bufio.Reader
	open    func() (io.Reader, error)
	current io.Reader
	err     error
}

// readConcatenated calls open at the start of each member. What it returns must read no further than that member's end.
func readConcatenated(source *bufio.Reader, open func() (io.Reader, error)) (io.ReadCloser, error) {
	first, err := open()
	return io.NopCloser(&concatenated{source: source, open: open, current: first}), err
}

func (m *concatenated) Read(p []byte) (n int, _ error) {
	if m.err != nil {
		return 0, m.err
	}
	n, m.err = m.current.Read(p)
	if !errors.Is(m.err, io.EOF) {
		return n, m.err
	}
	m.err = skipPadding(m.source)
	if m.err == nil {
		m.current, m.err = m.open()
	}
	return n, m.err
}

// zlibReaders are reused because a SequenceFile may have a stream for each record.
var zlibReaders sync.Pool

// pooledZlib gives its reader back at the end of the stream, after which it must not be read.
type pooledZlib struct{ io.Reader }

func openZlib(source io.Reader) (_ io.Reader, err error) {
	r, isReused := zlibReaders.Get().(io.Reader)
	if isReused {
		err = r.(zlib.Resetter).Reset(source, nil)
	} else {
		r, err = zlib.NewReader(source)
	}
	return pooledZlib{r}, err
}

func (r pooledZlib) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		zlibReaders.Put(r.Reader)
	}
	return n, err
}

// paddedBzip2 allows zeros after a stream. The library reads concatenated streams itself, and takes the first two zeros
// for a wrong signature.
type paddedBzip2 struct {
	*bzip2.Reader
	source *bufio.Reader
}

func (r paddedBzip2) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err == nil || r.InputOffset <= 2 || !strings.HasSuffix(err.Error(), "invalid stream magic") {
		return n, err
	}
	if next, _ := r.source.Peek(1); len(next) == 0 || next[0] != 0 {
		return n, err
	}
	if err := skipPadding(r.source); err != nil {
		return n, err
	}
	return n, r.Reset(r.source)
}

// skipPadding passes over the zero bytes with which tapes and tar fill a block. It returns [io.EOF] if nothing follows them.
func skipPadding(r *bufio.Reader) error {
	for {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		buffered, _ := r.Peek(r.Buffered())
		rest := bytes.TrimLeft(buffered, "\x00")
		_, _ = r.Discard(len(buffered) - len(rest)) // These bytes are in the buffer.
		if len(rest) > 0 {
			return nil
		}
	}
}
