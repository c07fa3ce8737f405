package content

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"
)

// maxLayers bounds compression and archives within each other. A zip in a tar.gz of .gz files has four.
const maxLayers = 8

var errTooDeep = fmt.Errorf("it has more than %d layers of compression and archives: unpack it first", maxLayers)

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, HeadSize) }}

// Seekable is a source that can also be read anywhere.
type Seekable struct {
	io.Reader
	Ranges Ranges
}

// Ranges reads a file anywhere.
type Ranges interface {
	io.ReaderAt
	Size() int64
}

// stream is a file's content after all compression is undone.
type stream struct {
	*bufio.Reader
	Type
	// name has lost the suffixes of that compression.
	name string
	// source is what Reader reads, and layers counts what lies between that and the stored file.
	source io.Reader
	layers int
	// spool is the temporary copy that ranges has made, if any.
	spool *os.File
}

// ranges reads the content anywhere. Unless the source is [Seekable], it first copies the content to a temporary file.
func (s *stream) ranges() (_ Ranges, err error) {
	if source, ok := s.source.(Seekable); ok {
		return source.Ranges, nil
	}
	s.spool, err = os.CreateTemp("", "muster-spool-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(s.spool.Name()) // The open file stays until it is closed.
	size, err := io.Copy(s.spool, s.Reader)
	return io.NewSectionReader(s.spool, 0, size), err
}

func (s *stream) close() {
	if s.spool != nil {
		s.spool.Close()
	}
}

// decompress identifies a source and calls use with its content, which is valid during that call.
func decompress(name string, source io.Reader, layers int, use func(*stream) error) error {
	if layers > maxLayers {
		return errTooDeep
	}
	buffered := buffers.Get().(*bufio.Reader)
	defer buffers.Put(buffered)
	defer buffered.Reset(nil)
	buffered.Reset(source)
	head, err := buffered.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	t := Identify(name, head)
	if t.Kind != Compressed {
		s := &stream{Reader: buffered, Type: t, name: name, source: source, layers: layers}
		defer s.close()
		return use(s)
	}
	decoder, err := t.codec.NewReader(buffered)
	if err != nil {
		return damaged(t.codec, err)
	}
	defer decoder.Close()
	if CodecOfFile(name) != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return decompress(name, &decoding{decoder: decoder, codec: t.codec}, layers+1, use)
}

// decoding names the format in a decoder's errors. It also repeats the first, which not every decoder does.
type decoding struct {
	decoder io.Reader
	codec   *Codec
	err     error
}

func (d *decoding) Read(p []byte) (n int, _ error) {
	if d.err != nil {
		return 0, d.err
	}
	n, d.err = d.decoder.Read(p)
	if d.err != nil && d.err != io.EOF { //nolint:errorlint // A decoder may wrap an end that comes too early.
		d.err = damaged(d.codec, d.err)
	}
	return n, d.err
}

func damaged(c *Codec, err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // An error that matched io.EOF would pass for the end of the file.
	}
	return fmt.Errorf("it is damaged or is not a %s file: %w", c.Suffix, err)
}
