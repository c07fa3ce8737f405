// Package sequence reads Hadoop's SequenceFile, and spells its keys and values as Hadoop does.
package sequence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/muster-mr/muster/internal/format/lines"
)

// Options say what to read of a file.
type Options struct {
	// The Reader takes the records after each sync mark that starts from Start up to End. The file's first records
	// count as following a mark at 0.
	Start, End int64
	// From returns the file's bytes from an offset on. It is needed if Start is not 0.
	From func(offset int64) (io.Reader, error)
	// MaxRecordBytes bounds a key and its value.
	MaxRecordBytes int
	// RawBytes gives a BytesWritable as it is, and not in hexadecimal.
	RawBytes bool
}

// blockSlack is what a block may hold besides its last record. Hadoop ends a block at 1 MB unless it is told otherwise.
const blockSlack = 256 << 20

// Reader reads the records of a range of a file.
type Reader struct {
	options Options
	header
	in *input
	// offset is that of the current record or block, and isDone means that the range has no more.
	offset int64
	isDone bool

	// A block has left more records, whose lengths and bytes are in four buffers.
	left                                   int64
	keyLengths, keys, valueLengths, values bytes.Buffer
	stored                                 bytes.Buffer
	compressed                             *bufio.Reader

	line   []byte
	keyEnd int
}

// NewReader reads the header of a file, which must stand at its first byte, and finds the range's first record.
func NewReader(file io.Reader, options Options) (*Reader, error) {
	r := &Reader{options: options, in: newInput(file, 0), compressed: bufio.NewReader(nil), isDone: options.Start >= options.End}
	if err := r.read(r.in, options.RawBytes); err != nil {
		return nil, explain(err)
	}
	if options.Start == 0 || r.isDone {
		return r, nil
	}
	if options.Start > r.in.offset {
		rest, err := options.From(options.Start)
		if err != nil {
			return nil, err
		}
		r.in = newInput(rest, options.Start)
	}
	found, err := r.in.find(r.mark, options.End)
	r.isDone = !found
	return r, err
}

// Next returns the next key and its value with a tab between them, or [io.EOF]. They are valid until the next call.
func (r *Reader) Next() ([]byte, error) {
	for r.left == 0 && !r.isDone {
		if err := r.load(); err != nil {
			return nil, explain(err)
		}
	}
	if r.left == 0 {
		return nil, io.EOF
	}
	r.left--
	if err := r.spell(); err != nil {
		return nil, explain(err)
	}
	return r.line, nil
}

// KeyValue parts the record last read.
func (r *Reader) KeyValue(record []byte) (key, value []byte) {
	return record[:r.keyEnd], record[r.keyEnd+1:]
}

// Offset returns where the record last read starts in the file, or where its block does.
func (r *Reader) Offset() int64 { return r.offset }

// load reads what comes next: a sync mark, a record or a block.
func (r *Reader) load() error {
	r.offset = r.in.offset
	length, err := r.in.int32()
	switch {
	case errors.Is(err, io.EOF):
		r.isDone = true
		return nil
	case err != nil:
		return err
	case length != -1 && !r.hasBlocks:
		return r.loadRecord(int64(length))
	}
	// The mark at which this range ends is checked too, since the next range would pass over a damaged one.
	if err := r.in.copy(&r.stored, syncBytes); err != nil {
		return err
	}
	if length != -1 || !bytes.HasSuffix(r.mark, r.stored.Bytes()) {
		return damaged("a sync mark is missing at byte %d", r.offset)
	}
	if r.isDone = r.offset >= r.options.End; r.isDone || !r.hasBlocks {
		return nil
	}
	return r.loadBlock()
}

func (r *Reader) loadRecord(length int64) error {
	keyLength, err := r.in.int32()
	limit := int64(r.options.MaxRecordBytes)
	switch {
	case err != nil:
		return err
	case keyLength < 0 || int64(keyLength) > length:
		return damaged("the record at byte %d has a wrong length", r.offset)
	case length > limit:
		return r.tooLong()
	}
	r.left = 1
	if err := r.in.copy(&r.keys, int64(keyLength)); err != nil {
		return err
	}
	if r.codec == nil {
		return r.in.copy(&r.values, length-int64(keyLength))
	}
	return r.decompress(&r.values, length-int64(keyLength), limit)
}

func (r *Reader) loadBlock() error {
	// A writer that is synced with nothing to write leaves a mark without a block.
	if next, err := r.in.Peek(len(r.mark)); len(next) == 0 && errors.Is(err, io.EOF) || bytes.Equal(next, r.mark) {
		return nil
	}
	count, err := readVarint(r.in)
	if err != nil {
		return err
	}
	if count <= 0 {
		return damaged("the block at byte %d has %d records", r.offset, count)
	}
	for _, buffer := range []*bytes.Buffer{&r.keyLengths, &r.keys, &r.valueLengths, &r.values} {
		length, err := readVarint(r.in)
		if err != nil {
			return err
		}
		if err := r.decompress(buffer, length, int64(r.options.MaxRecordBytes)+blockSlack); err != nil {
			return err
		}
	}
	r.left = count
	return nil
}

// decompress fills a buffer with the content of the next length bytes.
func (r *Reader) decompress(buffer *bytes.Buffer, length, limit int64) error {
	if length > limit {
		return r.tooLong()
	}
	buffer.Reset()
	if err := r.in.copy(&r.stored, length); err != nil || length == 0 {
		return err
	}
	r.compressed.Reset(&r.stored)
	decoder, err := r.codec.NewReader(r.compressed)
	if err == nil {
		defer decoder.Close()
		_, err = buffer.ReadFrom(io.LimitReader(decoder, limit+1))
	}
	if err != nil {
		return damaged("what is at byte %d cannot be decompressed: %v", r.offset, err)
	}
	if int64(buffer.Len()) > limit {
		return r.tooLong()
	}
	return nil
}

// spell makes a line of the next record in the buffers.
func (r *Reader) spell() error {
	key, value, ok := r.keys.Bytes(), r.values.Bytes(), true
	if r.hasBlocks {
		var hasValue bool
		key, ok = take(&r.keyLengths, &r.keys)
		value, hasValue = take(&r.valueLengths, &r.values)
		ok = ok && hasValue && (r.left > 0 || r.keyLengths.Len()+r.keys.Len()+r.values.Len() == 0)
	}
	if len(key)+len(value) > r.options.MaxRecordBytes {
		return r.tooLong()
	}
	if ok {
		r.line, ok = r.key(r.line[:0], key)
		r.keyEnd = len(r.line)
	}
	if ok {
		r.line, ok = r.value(append(r.line, '\t'), value)
	}
	if !ok {
		return damaged("a key or value at byte %d does not fit its class or its length", r.offset)
	}
	return nil
}

// take returns a block's next key or value.
func take(lengths, data *bytes.Buffer) ([]byte, bool) {
	length, err := readVarint(lengths)
	if err != nil || length < 0 || length > int64(data.Len()) {
		return nil, false
	}
	return data.Next(int(length)), true
}

func (r *Reader) tooLong() error {
	return fmt.Errorf("at byte %d, %w: muster.record.max.bytes allows %d bytes", r.offset, lines.ErrTooLong, r.options.MaxRecordBytes)
}

// damaged never wraps its cause, since one that matched [io.EOF] would pass for the end of the records.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the SequenceFile is damaged: %s", fmt.Sprintf(format, args...))
}

// explain names an end that came too early.
func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return damaged("it was cut short, or is still being written")
	}
	return err
}
