package sequence

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// input reads a file's bytes, and knows the offset of the next.
type input struct {
	buffered *bufio.Reader
	offset   int64
}

func newInput(r io.Reader, offset int64) *input {
	return &input{buffered: bufio.NewReaderSize(r, 64<<10), offset: offset}
}

func (in *input) Peek(n int) ([]byte, error) { return in.buffered.Peek(n) }

// skip passes over bytes that Peek has shown.
func (in *input) skip(n int) {
	_, _ = in.buffered.Discard(n)
	in.offset += int64(n)
}

func (in *input) ReadByte() (byte, error) {
	in.offset++
	return in.buffered.ReadByte()
}

// int32 returns [io.EOF] only if no byte is left.
func (in *input) int32() (int32, error) {
	four, err := in.Peek(4)
	if len(four) > 0 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return 0, err
	}
	defer in.skip(4)
	return int32(binary.BigEndian.Uint32(four)), nil
}

// copy replaces a buffer's content with the next n bytes. The buffer grows only by what the file really has.
func (in *input) copy(buffer *bytes.Buffer, n int64) error {
	if n < 0 {
		return damaged("the length before byte %d is negative", in.offset)
	}
	for buffer.Reset(); n > 0; {
		part, err := in.Peek(int(min(n, int64(in.buffered.Size()))))
		if err != nil {
			return err
		}
		buffer.Write(part)
		in.skip(len(part))
		n -= int64(len(part))
	}
	return nil
}

// find goes on to the next mark, and reports whether one starts before end.
func (in *input) find(mark []byte, end int64) (bool, error) {
	for in.offset < end {
		ahead, err := in.Peek(in.buffered.Size())
		if i := bytes.Index(ahead, mark); i >= 0 {
			in.skip(i)
			return in.offset < end, nil
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return false, err
		}
		in.skip(len(ahead) - len(mark) + 1)
	}
	return false, nil
}

// readVarint reads Hadoop's integer of varying length. A first byte below -112 gives the sign and the number of bytes.
func readVarint(r io.ByteReader) (int64, error) {
	b, err := r.ReadByte()
	first := int64(int8(b))
	if err != nil || first >= -112 {
		return first, err
	}
	count, flip := -112-first, int64(0)
	if first < -120 {
		count, flip = -120-first, -1
	}
	var n int64
	for ; count > 0 && err == nil; count-- {
		b, err = r.ReadByte()
		n = n<<8 | int64(b)
	}
	return n ^ flip, err
}
