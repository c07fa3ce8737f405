package content

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// Hadoop frames Snappy and LZ4 in a way of its own, which has no signature and no checksum. A block is the length of
// its content and then chunks that make up that length, each with its stored length before it.
const (
	// Hadoop's chunks have 256 KiB unless it is told otherwise.
	maxChunk = 64 << 20
	// writtenChunk fits the buffer of Hadoop's reader even if it does not compress.
	writtenChunk = 128 << 10
)

var errFraming = errors.New("it is not in Hadoop's framing")

// hadoopReader reads blocks to the end of its source.
type hadoopReader struct {
	source io.Reader
	// decode returns the content of a chunk in dst's memory if that suffices, or fails if it has more than most bytes.
	decode func(dst, chunk []byte, most int) ([]byte, error)
	limit  int
	// left is what the current block has after the current chunk.
	left            int
	chunk           bytes.Buffer
	content, unread []byte
}

// HadoopLZ4 reads LZ4 in Hadoop's framing, whose chunks hold at most limit bytes.
func HadoopLZ4(source io.Reader, limit int) io.Reader {
	return &hadoopReader{source: source, limit: limit, decode: func(dst, chunk []byte, most int) ([]byte, error) {
		most = min(most, 255*len(chunk)) // LZ4 compresses no better.
		dst = slices.Grow(dst[:0], most)[:most]
		n, err := lz4.UncompressBlock(chunk, dst)
		return dst[:n], err
	}}
}

func hadoopSnappy(source io.Reader) io.Reader {
	return &hadoopReader{source: source, limit: maxChunk, decode: func(dst, chunk []byte, most int) ([]byte, error) {
		if n, err := s2.DecodedLen(chunk); err != nil || n > most {
			return nil, errFraming
		}
		return s2.Decode(dst[:cap(dst)], chunk)
	}}
}

func (r *hadoopReader) Read(p []byte) (n int, err error) {
	for len(r.unread) == 0 && err == nil {
		if r.left == 0 {
			r.left, err = r.length()
		} else if err = r.nextChunk(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, err
}

func (r *hadoopReader) length() (int, error) {
	var length uint32
	err := binary.Read(r.source, binary.BigEndian, &length)
	return int(length), err
}

func (r *hadoopReader) nextChunk() error {
	stored, err := r.length()
	if err != nil {
		return err
	}
	most := min(r.left, r.limit)
	if stored == 0 || stored > most+most/6+32 {
		return fmt.Errorf("%w, or has a chunk of more than %d MiB", errFraming, maxChunk>>20)
	}
	r.chunk.Reset()
	if _, err := io.CopyN(&r.chunk, r.source, int64(stored)); err != nil {
		return err
	}
	if r.content, err = r.decode(r.content, r.chunk.Bytes(), most); err != nil {
		return err
	}
	r.unread, r.left = r.content, r.left-len(r.content)
	return nil
}

// The frames that the authors of Snappy and LZ4 define start with these signatures.
const (
	snappyFrame    = "\xff\x06\x00\x00sNaPpY"
	lz4Frame       = "\x04\x22\x4d\x18"
	lz4LegacyFrame = "\x02\x21\x4c\x18"
)

func startsWith(r *bufio.Reader, signature string) bool {
	head, _ := r.Peek(len(signature))
	return string(head) == signature
}

func newSnappyReader(r *bufio.Reader) (io.ReadCloser, error) {
	if startsWith(r, snappyFrame) {
		return io.NopCloser(s2.NewReader(r)), nil
	}
	return io.NopCloser(hadoopSnappy(r)), nil
}

func newLZ4Reader(r *bufio.Reader) (io.ReadCloser, error) {
	if startsWith(r, lz4Frame) || startsWith(r, lz4LegacyFrame) {
		return io.NopCloser(lz4.NewReader(r)), nil
	}
	return io.NopCloser(HadoopLZ4(r, maxChunk)), nil
}

// hadoopWriter writes blocks of one chunk each.
type hadoopWriter struct {
	out io.Writer
	// encode compresses into dst, which has room enough.
	encode         func(dst, content []byte) ([]byte, error)
	content, block []byte
}

func newSnappyWriter(w io.Writer) (io.WriteCloser, error) {
	return &hadoopWriter{out: w, encode: func(dst, content []byte) ([]byte, error) { return s2.EncodeSnappy(dst, content), nil }}, nil
}

func newLZ4Writer(w io.Writer) (io.WriteCloser, error) {
	return &hadoopWriter{out: w, encode: func(dst, content []byte) ([]byte, error) {
		n, err := lz4.CompressBlock(content, dst, nil)
		return dst[:n], err
	}}, nil
}

func (w *hadoopWriter) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		part := p[n:min(len(p), n+writtenChunk-len(w.content))]
		if w.content, n = append(w.content, part...), n+len(part); len(w.content) == writtenChunk {
			err = w.flush()
		}
	}
	return n, err
}

func (w *hadoopWriter) Close() error { return w.flush() }

func (w *hadoopWriter) flush() error {
	if len(w.content) == 0 {
		return nil
	}
	const header = 8
	size := header + 2*len(w.content) + 64
	w.block = slices.Grow(w.block[:0], size)[:size]
	chunk, err := w.encode(w.block[header:], w.content)
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint32(w.block, uint32(len(w.content)))
	binary.BigEndian.PutUint32(w.block[4:], uint32(len(chunk)))
	w.content = w.content[:0]
	_, err = w.out.Write(w.block[:header+len(chunk)])
	return err
}
