package storage

import (
	"cmp"
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"slices"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

// blocksLocated is how many blocks a reader asks the NameNode about at a time.
const blocksLocated = 32

var errHDFSChanged = errors.New("the file was replaced or cut while it was being read")

// hdfsReader reads a file up to the length that it had when it was opened. When a DataNode fails, it goes on from the
// same byte at another.
type hdfsReader struct {
	ctx    context.Context
	store  *hdfsStore
	url    URL
	status *pb.FileStatus
	// cipher is nil outside encryption zones.
	cipher cipher.Stream
	// data is what has been received and not yet read. It ends at offset.
	data   []byte
	offset int64
	// expectedEnd is where the caller expects to stop.
	expectedEnd int64
	blocks      []*pb.LocatedBlock

	// transfer, unless it is nil, brings a block from a node, up to the offset end of the file.
	transfer *transfer
	block    *pb.LocatedBlock
	node     *pb.DataNode
	end      int64
	packets  packetReader
}

func (h *hdfsStore) Open(ctx context.Context, u URL, start, length int64) (io.ReadCloser, Info, error) {
	status, err := h.status(ctx, u)
	r := &hdfsReader{ctx: ctx, store: h, url: u, status: status, offset: start, expectedEnd: start + length}
	if err == nil {
		err = checkContent(status)
	}
	if err == nil {
		r.cipher, err = h.fileCipher(ctx, status, start)
	}
	if err == nil {
		err = r.locate()
	}
	if err != nil {
		return nil, Info{}, pathError("open", u, err)
	}
	return r, hdfsInfo(u, status), nil
}

// locate asks where the next blocks are. It then makes sure that they are those of the file that was opened.
func (r *hdfsReader) locate() error {
	blocks, err := r.store.locate(r.ctx, r.url, r.offset, blocksLocated*r.status.GetBlockSize())
	if err != nil {
		return err
	}
	now, err := r.store.status(r.ctx, r.url)
	if err != nil {
		return err
	}
	if now.GetFileId() != r.status.GetFileId() || now.GetLength() < r.status.GetLength() {
		return errHDFSChanged
	}
	r.blocks = blocks
	return nil
}

func (r *hdfsReader) Read(p []byte) (int, error) {
	if len(r.data) == 0 {
		if r.offset >= r.status.GetLength() {
			return 0, io.EOF
		}
		if err := r.store.Patience.Retry(r.ctx, r.fill); err != nil {
			return 0, pathError("read", r.url, err)
		}
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

// fill receives more data, from the present DataNode or else from any that has the block.
func (r *hdfsReader) fill() error {
	if r.transfer != nil && r.checked(r.receive()) == nil {
		return nil
	}
	if err := cmp.Or(context.Cause(r.ctx), r.findBlock()); err != nil {
		return err
	}
	failure, damaged := errors.New("the NameNode knows of no copy"), 0
	for _, node := range r.store.suspectsLast(r.block.Nodes) {
		r.node = node
		failure = r.checked(r.request())
		if failure == nil {
			return nil
		}
		if errors.Is(failure, errChecksum) {
			damaged++
		}
	}
	r.blocks = nil // The block may have moved, or its token expired.
	if damaged > 0 && damaged == len(r.block.Nodes) {
		return fmt.Errorf("every copy of the block at byte %d is damaged: %w", r.block.GetOffset(), failure)
	}
	return Unavailable(fmt.Errorf("cannot get the block at byte %d: %w", r.block.GetOffset(), failure))
}

func (r *hdfsReader) findBlock() error {
	holdsOffset := func(block *pb.LocatedBlock) bool { return block.GetOffset() <= r.offset && r.offset < blockEnd(block) }
	if !slices.ContainsFunc(r.blocks, holdsOffset) {
		if err := r.locate(); err != nil {
			return err
		}
	}
	i := slices.IndexFunc(r.blocks, holdsOffset)
	if i < 0 {
		return errHDFSChanged
	}
	r.block = r.blocks[i]
	return nil
}

func blockEnd(block *pb.LocatedBlock) int64 { return block.GetOffset() + block.GetBlock().GetLength() }

// request asks the node for the rest of the block, or for as much as the caller expects, and receives the start of it.
func (r *hdfsReader) request() (err error) {
	r.end = min(blockEnd(r.block), r.status.GetLength())
	if r.offset < r.expectedEnd {
		r.end = min(r.end, r.expectedEnd)
	}
	r.transfer, err = r.store.startRead(r.ctx, r.node, r.block, r.offset-r.block.GetOffset(), r.end-r.offset)
	if err != nil {
		return err
	}
	return r.receive()
}

// receive reads one packet. A DataNode sends whole chunks, so it may start too early and end too late.
func (r *hdfsReader) receive() error {
	start, data, err := r.packets.next(r.transfer.in, r.transfer.answer.GetRead().GetChecksum())
	if err != nil {
		return err
	}
	start += r.block.GetOffset()
	end := min(start+int64(len(data)), r.end)
	if start > r.offset || end <= r.offset {
		return errBadPacket
	}
	r.data, r.offset = data[r.offset-start:end-start], end
	if r.cipher != nil {
		r.cipher.XORKeyStream(r.data, r.data)
	}
	if end == r.end {
		return r.Close()
	}
	return nil
}

// checked gives up the present DataNode if err is not nil.
func (r *hdfsReader) checked(err error) error {
	if err == nil {
		return nil
	}
	r.Close()
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	r.store.suspect(r.node, r.block)
	return r.store.dataNodeError(r.node, err)
}

func (r *hdfsReader) Close() error {
	if r.transfer != nil {
		r.transfer.end()
		r.transfer = nil
	}
	return nil
}
