package parquet

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// window reads the bytes of one chunk in order, in few large reads.
type window struct {
	file   io.ReaderAt
	memory *budget
	buffer []byte
	// unread is the end of buffer, and offset is that of the byte after it.
	unread []byte
	offset int64
	// end is where the chunk says that it ends. Old writers said too little, so its last page may run on up to limit.
	end, limit int64
	// step is how much is read at once.
	step int64
}

// peek makes at least n bytes unread.
func (w *window) peek(n int64) error {
	have := int64(len(w.unread))
	if n <= have {
		return nil
	}
	if n-have > w.limit-w.offset {
		return damaged("a page runs past the end of the data")
	}
	more := max(n-have, min(w.step, w.end-w.offset))
	if err := resize(w.memory, &w.buffer, have+more, 1); err != nil {
		return err
	}
	copy(w.buffer, w.unread)
	err := readAt(w.file, w.buffer[have:], w.offset)
	w.unread, w.offset = w.buffer, w.offset+more
	return err
}

// nextPage returns a page's header and its stored bytes, which are valid until the next call.
func (w *window) nextPage() (header format.PageHeader, stored []byte, _ error) {
	if w.offset-int64(len(w.unread)) >= w.end {
		return header, nil, damaged("its pages have fewer values than the footer says")
	}
	for want := int64(1); ; {
		if err := w.peek(want); err != nil {
			return header, nil, err
		}
		header = format.PageHeader{}
		n, err := decodeThrift(w.unread, &header)
		if err == nil {
			w.unread = w.unread[n:]
			break
		}
		have := int64(len(w.unread))
		want = min(2*have+1024, have+w.limit-w.offset)
		isCut := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
		if !isCut || want == have || have >= maxPageHeaderBytes {
			return header, nil, damaged("a page's header cannot be read: %v", err)
		}
	}
	size := header.CompressedPageSize
	if size < 0 || header.UncompressedPageSize < 0 {
		return header, nil, damaged("a page has a negative size")
	}
	if err := w.peek(int64(size)); err != nil {
		return header, nil, err
	}
	stored, w.unread = w.unread[:size], w.unread[size:]
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(stored) {
		return header, nil, damaged("a page does not match its checksum")
	}
	return header, stored, nil
}
