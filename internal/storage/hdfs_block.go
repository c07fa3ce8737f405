package storage

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

// The stages in which a pipeline can be set up.
const (
	stageAppend            = 0
	stageAppendRecovery    = 1
	stageStreamingRecovery = 3
	stageCloseRecovery     = 5
	stageCreate            = 6
)

// blockWriter writes one block, and outlives its DataNodes as long as one is left.
//
// It keeps each packet until every node has acknowledged it. When the pipeline breaks, it drops the nodes at fault, has
// the others give their copies a new generation stamp, tells the NameNode, and sends those packets again. A node skips
// the bytes that it has. The copy on a dropped node keeps the old stamp, so HDFS never serves it, and makes another
// once the block is finished.
type blockWriter struct {
	ctx    context.Context
	store  *hdfsStore
	client string
	// located has the stamp that the NameNode knows, and the nodes that are left.
	located   *pb.LocatedBlock
	blockSize int64
	// pipeline is nil when a new one must be set up, in this stage.
	pipeline *pipeline
	stage    int32
	// unacked holds the block's bytes from acked to sent.
	unacked     []*packet
	acked, sent int64
	// packets counts those that were sent.
	packets int64
	// unexplained means that the last pipeline broke with no node at fault, and nothing was acknowledged since.
	unexplained bool
}

func (w *hdfsWriter) newBlock(located *pb.LocatedBlock, stage int32) *blockWriter {
	length := located.GetBlock().GetLength()
	return &blockWriter{
		ctx: w.ctx, store: w.store, client: w.client, located: located, blockSize: w.status.GetBlockSize(), stage: stage, acked: length, sent: length,
	}
}

// send takes a packet over. It returns once there is room for another.
func (b *blockWriter) send(p *packet) error {
	p.seal(b.sent, b.packets)
	b.unacked = append(b.unacked, p)
	b.sent += int64(p.size)
	b.packets++
	if b.pipeline != nil {
		b.pipeline.write(p.wire, p.size == 0)
	}
	return b.await(maxUnacked - 1)
}

// await waits until at most so many packets are unacknowledged. It also takes the acknowledgements that have arrived.
func (b *blockWriter) await(most int) error {
	for len(b.unacked) > most || len(b.unacked) > 0 && (b.pipeline == nil || b.pipeline.hasNews()) {
		if err := b.store.Patience.Retry(b.ctx, b.awaitOne); err != nil {
			return err
		}
		b.acked += int64(b.unacked[0].size)
		packets.Put(b.unacked[0])
		b.unacked, b.unexplained = slices.Delete(b.unacked, 0, 1), false
	}
	return nil
}

// awaitOne waits for the acknowledgement of the oldest packet.
func (b *blockWriter) awaitOne() error {
	if b.pipeline == nil {
		if err := b.recover(); err != nil || b.stage == stageCloseRecovery {
			return err
		}
		for _, p := range b.unacked {
			b.pipeline.write(p.wire, false)
		}
	}
	err := b.pipeline.awaitAck(b.packets - int64(len(b.unacked)))
	if err != nil {
		return b.dropCulprits(err)
	}
	return nil
}

// finish ends the block, and returns it with its final stamp and length.
func (b *blockWriter) finish() (*pb.Block, error) {
	err := b.await(0)
	if err == nil {
		// From here on, a new pipeline finishes the block by being set up, and is sent nothing.
		b.stage = stageCloseRecovery
		err = b.send(newPacket())
	}
	if err == nil {
		err = b.await(0)
	}
	b.disconnect()
	return b.withLength(b.sent), err
}

func (b *blockWriter) withLength(length int64) *pb.Block {
	block := proto.CloneOf(b.located.Block)
	block.Length = &length
	return block
}

// recover sets up a pipeline with a new generation stamp. An append starts so too.
func (b *blockWriter) recover() error {
	old := b.withLength(b.acked)
	var answer pb.BlockAnswer
	if err := b.store.call(b.ctx, "updateBlockForPipeline", &pb.NewStamp{Block: old, Client: &b.client}, &answer); err != nil {
		return err
	}
	stamp := answer.GetBlock().GetBlock().GetStamp()
	b.located.Token = answer.GetBlock().GetToken()
	if err := b.connect(stamp); err != nil {
		return err
	}
	b.located.Block.Stamp = &stamp
	update := &pb.UpdatePipeline{Client: &b.client, Old: old, New: b.withLength(b.acked), StorageIds: b.located.StorageIds}
	for _, node := range b.located.Nodes {
		update.Nodes = append(update.Nodes, node.Id)
	}
	return b.store.call(b.ctx, "updatePipeline", update, nil)
}

// connect sets up a pipeline through the nodes that are left. stamp is the new one, or zero for a new block.
func (b *blockWriter) connect(stamp uint64) error {
	nodes, types, ids := b.located.Nodes, b.located.StorageTypes, b.located.StorageIds
	if len(nodes) == 0 || len(types) != len(nodes) || len(ids) != len(nodes) {
		return Unavailable(errors.New("the NameNode knows of no DataNode for the last block"))
	}
	// The length says how much space to set aside.
	access := &pb.BlockAccess{Block: b.withLength(b.blockSize), Token: b.located.Token}
	t, err := b.store.startTransfer(b.ctx, nodes[0], opWriteBlock, &pb.WriteBlock{
		Header: &pb.TransferHeader{Access: access, Client: &b.client}, Stage: new(b.stage), PipelineSize: new(uint32(len(nodes))),
		MinBytes: &b.acked, MaxBytes: &b.sent, NewStamp: &stamp,
		Checksum:    &pb.Checksum{Type: new(int32(checksumCRC32C)), BytesPerChecksum: new(uint32(chunkSize))},
		StorageType: &types[0], StorageId: &ids[0], Targets: nodes[1:], TargetStorageTypes: types[1:], TargetStorageIds: ids[1:],
	})
	if err != nil {
		if b.stage == stageAppend {
			b.stage = stageAppendRecovery
		}
		return b.dropCulprits(err)
	}
	if b.stage != stageCloseRecovery {
		b.stage = stageStreamingRecovery
	}
	b.pipeline = startPipeline(t, b.store.Patience.Stall())
	return nil
}

func (b *blockWriter) disconnect() {
	if b.pipeline != nil {
		b.pipeline.end()
		b.pipeline = nil
	}
}

// dropCulprits ends a pipeline that has failed, and leaves the nodes at fault out of the next. If all are at fault it
// keeps them, since they alone have the data.
func (b *blockWriter) dropCulprits(failure error) error {
	b.disconnect()
	culprits := b.culprits(failure)
	if b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	located, named := b.located, b.located.Nodes[0]
	dropping := len(culprits) < len(located.Nodes)
	for _, node := range culprits {
		named = node
		b.store.suspect(node, located)
		if i := slices.Index(located.Nodes, node); dropping {
			located.Nodes = slices.Delete(located.Nodes, i, i+1)
			located.StorageTypes = slices.Delete(located.StorageTypes, i, i+1)
			located.StorageIds = slices.Delete(located.StorageIds, i, i+1)
		}
	}
	return Unavailable(b.store.dataNodeError(named, failure))
}

// culprits returns the nodes that have broken a pipeline.
func (b *blockWriter) culprits(failure error) []*pb.DataNode {
	nodes := b.located.Nodes
	if index, ok := errors.AsType[failedNode](failure); ok && int(index) < len(nodes) {
		return []*pb.DataNode{nodes[index]}
	}
	if refused, ok := errors.AsType[refusal](failure); ok {
		link := refused.answer.GetFirstBadLink()
		i := slices.IndexFunc(nodes, func(node *pb.DataNode) bool {
			return link == dataNodeAddress(node, false) || link == dataNodeAddress(node, true)
		})
		return []*pb.DataNode{nodes[max(i, 0)]}
	}
	// The nodes wait for each other longer than Muster waits for them, so a stall does not show which one is stuck.
	if silent := b.store.silentNodes(b.ctx, b.located); len(silent) > 0 {
		return silent
	}
	// The fault may have been this host's. If it comes again, the first node is the one that did not explain it.
	b.unexplained = !b.unexplained
	if b.unexplained {
		return nil
	}
	return []*pb.DataNode{nodes[0]}
}
