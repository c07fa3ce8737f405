package output

import (
	"cmp"
	"io"
	"sync"

	"github.com/muster-mr/muster/internal/format/content"
)

const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// opener makes a file.
type opener func() (io.WriteCloser, error)

// stream buffers and compresses the lines of one file. It opens the file when it first has bytes for it, or when it is
// closed. After an error it drops what it is given and keeps returning that error.
type stream struct {
	open      opener
	codec     *content.Codec
	separator string

	buf              []byte
	file, compressor io.WriteCloser
	err              error
}

func newStream(open opener, codec *content.Codec, separator string) *stream {
	return &stream{open: open, codec: codec, separator: separator, buf: buffers.Get().(*[bufferSize]byte)[:0]}
}

// Put adds a line. The separator is written even before an empty value, but not before a nil one.
func (s *stream) Put(key, value []byte) error {
	separator := s.separator
	if value == nil {
		separator = ""
	}
	if size := len(key) + len(separator) + len(value) + 1; len(s.buf)+size > bufferSize {
		s.flush()
		if size > bufferSize {
			for _, piece := range [][]byte{key, []byte(separator), value, {'\n'}} {
				s.send(piece)
			}
			return s.err
		}
	}
	buf := append(s.buf, key...)
	if len(separator) == 1 {
		buf = append(buf, separator[0])
	} else {
		buf = append(buf, separator...)
	}
	s.buf = append(append(buf, value...), '\n')
	return s.err
}

// Write adds bytes as they are.
func (s *stream) Write(p []byte) (int, error) {
	if len(s.buf)+len(p) > bufferSize {
		s.flush()
		s.send(p)
	} else {
		s.buf = append(s.buf, p...)
	}
	return len(p), s.err
}

// close completes the file. A stream without lines makes one only if evenEmpty is set. It must be called once, also
// after an error.
func (s *stream) close(evenEmpty bool) error {
	if len(s.buf) > 0 || evenEmpty {
		s.flush()
	}
	buffers.Put((*[bufferSize]byte)(s.buf[:bufferSize]))
	s.buf = nil
	if s.compressor != nil && s.err == nil {
		s.err = s.compressor.Close()
	}
	if s.file != nil {
		s.err = cmp.Or(s.err, s.file.Close())
	}
	return s.err
}

func (s *stream) flush() {
	s.send(s.buf)
	s.buf = s.buf[:0]
}

func (s *stream) send(text []byte) {
	if s.err == nil && s.file == nil {
		s.file, s.err = s.open()
		if s.err == nil && s.codec != nil {
			s.compressor, s.err = s.codec.NewWriter(s.file)
		}
	}
	if s.err == nil && len(text) > 0 {
		_, s.err = cmp.Or(s.compressor, s.file).Write(text)
	}
}
