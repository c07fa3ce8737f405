package storage

import (
	"cmp"
	"context"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/muster-mr/muster/internal/base/wait"
	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

const (
	createNew = 1
	// leaseRenewal is well within the minute after which another client may take a file over.
	leaseRenewal = 15 * time.Second
)

// hdfsWriter cuts a file into packets and blocks.
type hdfsWriter struct {
	// ctx ends when the writer does, with the cause. That also ends its connections and the renewal of its lease.
	ctx   context.Context
	end   context.CancelCauseFunc
	store *hdfsStore
	url   URL
	// client is the name under which it holds the file's lease. Each writer has its own, so the lease of one that has
	// failed expires even if the process lives on.
	client string
	status *pb.FileStatus
	// cipher is nil outside encryption zones.
	cipher cipher.Stream
	// last is the file's last block, as the NameNode is to be told when that is finished. It is nil for an empty file.
	last *pb.Block
	// block is nil between blocks, and packet between packets.
	block  *blockWriter
	packet *packet
}

func (h *hdfsStore) newWriter(ctx context.Context, u URL) *hdfsWriter {
	w := &hdfsWriter{store: h, url: u, client: "muster-" + rand.Text()}
	w.ctx, w.end = context.WithCancelCause(ctx)
	go func() {
		for wait.Sleep(w.ctx, leaseRenewal) == nil {
			// One try will do, and does not make a hung task look as if it waited for storage. A lost lease shows in
			// the writer's next call.
			_ = h.newCall("renewLease", &pb.Name{Name: &w.client}, nil)(w.ctx)
		}
	}()
	return w
}

func (h *hdfsStore) Create(ctx context.Context, u URL) (Writer, error) {
	defaults, err := h.serverDefaults(ctx)
	if err != nil {
		return nil, pathError("create", u, err)
	}
	w := h.newWriter(ctx, u)
	var answer pb.StatusAnswer
	err = h.call(ctx, "create", &pb.Create{
		Path: &u.Path, Permission: &pb.Permission{Bits: new(0o666 &^ h.Umask)}, Client: &w.client, Flags: new(uint32(createNew)), Parents: new(false),
		Replicas: new(cmp.Or(uint32(h.Replicas), defaults.GetReplicas())), BlockSize: new(cmp.Or(h.BlockSize, defaults.GetBlockSize())),
		ZoneProtocols: []int32{zoneProtocol},
	}, &answer)
	if errors.Is(err, errFileOpen) {
		err = fs.ErrExist
	}
	if err != nil {
		return nil, w.fail("create", err)
	}
	if err := w.begin(answer.Status); err != nil {
		w.Abort()
		return nil, pathError("create", u, err)
	}
	return w, nil
}

func (h *hdfsStore) Append(ctx context.Context, u URL) (io.WriteCloser, error) {
	w := h.newWriter(ctx, u)
	if err := w.reopen(); err != nil {
		return nil, w.fail("append", err)
	}
	return w, nil
}

// reopen takes the lease of a file that exists, and finds its last block.
func (w *hdfsWriter) reopen() error {
	status, err := w.store.status(w.ctx, w.url)
	if err == nil {
		err = checkContent(status)
	}
	var answer pb.AppendAnswer
	if err == nil {
		err = w.store.call(w.ctx, "append", &pb.Append{Path: &w.url.Path, Client: &w.client}, &answer)
	}
	if err == nil {
		err = w.begin(answer.Status)
	}
	if err != nil {
		return err
	}
	if answer.Last != nil {
		w.last, w.block = answer.Last.Block, w.newBlock(answer.Last, stageAppend)
		return nil
	}
	// The last block is full. A repeated addBlock is recognised only if it names that block.
	blocks, err := w.store.locate(w.ctx, w.url, max(w.status.GetLength()-1, 0), 1)
	if len(blocks) > 0 {
		w.last = blocks[0].Block
	}
	return err
}

// begin prepares to write at the end of a file whose lease the writer holds.
func (w *hdfsWriter) begin(status *pb.FileStatus) (err error) {
	w.status = status
	w.cipher, err = w.store.fileCipher(w.ctx, status, status.GetLength())
	return cmp.Or(checkContent(status), err)
}

// fail ends the writer. Every later call gives the same cause.
func (w *hdfsWriter) fail(op string, err error) error {
	w.end(err)
	return pathError(op, w.url, context.Cause(w.ctx))
}

func (w *hdfsWriter) Write(p []byte) (written int, _ error) {
	defer busy()()
	for written < len(p) {
		n, err := w.writeSome(p[written:])
		if err != nil {
			return written, w.fail("write", err)
		}
		written += n
	}
	return written, nil
}

// writeSome adds to the present packet, and sends that if it is full.
func (w *hdfsWriter) writeSome(p []byte) (n int, err error) {
	err = w.ctx.Err()
	if err == nil && w.block == nil {
		err = w.store.Patience.Retry(w.ctx, w.addBlock)
	}
	if err != nil {
		return 0, err
	}
	if w.packet == nil {
		w.packet = newPacket()
	}
	room := int(min(packetDataSize, w.status.GetBlockSize()-w.block.sent))
	// An append first fills up the chunk that the file ends in.
	if partial := int(w.block.sent % chunkSize); partial > 0 {
		room = min(room, chunkSize-partial)
	}
	free := w.packet.buffer[packetFront:][w.packet.size:room]
	n = copy(free, p)
	if w.cipher != nil {
		w.cipher.XORKeyStream(free[:n], free[:n])
	}
	w.packet.size += n
	if w.packet.size == room {
		err = w.sendPacket()
	}
	if err == nil && w.block.sent == w.status.GetBlockSize() {
		err = w.finishBlock()
	}
	return n, err
}

func (w *hdfsWriter) sendPacket() error {
	full := w.packet
	w.packet = nil
	return w.block.send(full)
}

// addBlock gets a new block and connects to its DataNodes. If that fails it gives the block back, and the next try
// asks for one on other nodes.
func (w *hdfsWriter) addBlock() error {
	var answer pb.BlockAnswer
	request := &pb.AddBlock{Path: &w.url.Path, Client: &w.client, Previous: w.last, Exclude: w.store.suspected(), FileId: w.status.FileId}
	err := w.store.call(w.ctx, "addBlock", request, &answer)
	if errors.Is(err, errNoDataNodes) {
		w.store.suspects.Clear() // They are the only hope.
		return Unavailable(err)
	} else if err != nil {
		return err
	}
	block := w.newBlock(answer.Block, stageCreate)
	block.unexplained = true // There is nothing to lose by blaming a node at once.
	failure := block.connect(0)
	if failure == nil {
		w.block = block
		return nil
	}
	abandon := &pb.AbandonBlock{Block: answer.Block.Block, Path: &w.url.Path, Client: &w.client, FileId: w.status.FileId}
	return cmp.Or(w.store.call(w.ctx, "abandonBlock", abandon, nil), failure)
}

func (w *hdfsWriter) finishBlock() (err error) {
	w.last, err = w.block.finish()
	w.block = nil
	return err
}

func (w *hdfsWriter) Close() error {
	defer busy()()
	err := w.ctx.Err()
	if err == nil && w.packet != nil {
		err = w.sendPacket()
	}
	// A block that was only opened for an append stays as it is.
	if err == nil && w.block != nil && w.block.packets > 0 {
		err = w.finishBlock()
	}
	if err == nil {
		err = w.store.Patience.Retry(w.ctx, w.complete)
	}
	if err != nil {
		return w.fail("close", err)
	}
	w.end(fs.ErrClosed)
	return nil
}

func (w *hdfsWriter) complete() error {
	var done pb.Result
	err := w.store.call(w.ctx, "complete", &pb.Complete{Path: &w.url.Path, Client: &w.client, Last: w.last, FileId: w.status.FileId}, &done)
	if err == nil && !done.GetOk() {
		return Unavailable(errors.New("the DataNodes have not told the NameNode of the last blocks"))
	}
	return err
}

// Abort works after the writer's context has ended too, but does not wait out an outage.
func (w *hdfsWriter) Abort() {
	w.end(fs.ErrClosed)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), w.store.Patience.Stall())
	defer cancel()
	_ = w.store.Remove(ctx, w.url)
}
