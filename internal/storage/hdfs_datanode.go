package storage

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

// A transfer starts with version 28 of the protocol and an operation.
const (
	opWriteBlock = "\x00\x1c\x50"
	opReadBlock  = "\x00\x1c\x51"
)

// The types of checksum.
const (
	checksumNone = iota
	checksumCRC32
	checksumCRC32C
)

// suspicionLimit is how long a DataNode that stays silent is avoided. A NameNode gives it up in about that time.
const suspicionLimit = 10 * time.Minute

// transfer is a connection to a DataNode, for one operation on one block.
type transfer struct {
	conn net.Conn
	in   *bufio.Reader
	out  io.Writer
	// answer is the DataNode's answer to the operation.
	answer pb.TransferAnswer
	// unwatch detaches the connection from its context.
	unwatch func() bool
}

// refusal is a DataNode's answer that it cannot carry out an operation.
type refusal struct{ answer *pb.TransferAnswer }

func (r refusal) Error() string {
	return fmt.Sprintf("refused with status %d %s", r.answer.GetStatus(), r.answer.GetMessage()+r.answer.GetFirstBadLink())
}

// startTransfer asks a DataNode for an operation. The connection closes when ctx ends.
func (h *hdfsStore) startTransfer(ctx context.Context, node *pb.DataNode, op string, request proto.Message) (*transfer, error) {
	key, err := h.transferKey(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := h.Patience.Dial(ctx, "tcp", dataNodeAddress(node, h.ByHostname))
	if err != nil {
		return nil, err
	}
	t := &transfer{conn: conn, out: conn, in: bufio.NewReader(conn), unwatch: context.AfterFunc(ctx, func() { conn.Close() })}
	if key != nil {
		err = t.encrypt(key)
	}
	if errors.As(err, &refusal{}) {
		h.key.CompareAndSwap(key, nil)
	}
	if err == nil {
		_, err = t.out.Write(appendDelimited([]byte(op), request))
	}
	if err == nil {
		err = protodelim.UnmarshalFrom(t.in, &t.answer)
	}
	if err == nil && t.answer.GetStatus() != 0 {
		err = refusal{&t.answer}
	}
	if err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

func (t *transfer) end() {
	t.unwatch()
	t.conn.Close()
}

func (h *hdfsStore) startRead(ctx context.Context, node *pb.DataNode, block *pb.LocatedBlock, offset, length int64) (*transfer, error) {
	header := &pb.TransferHeader{Access: &pb.BlockAccess{Block: block.Block, Token: block.Token}, Client: new("muster")}
	return h.startTransfer(ctx, node, opReadBlock, &pb.ReadBlock{Header: header, Offset: &offset, Length: &length})
}

func dataNodeAddress(node *pb.DataNode, byHostname bool) string {
	host := node.GetId().GetIp()
	if byHostname {
		host = node.GetId().GetHost()
	}
	return net.JoinHostPort(host, strconv.Itoa(int(node.GetId().GetPort())))
}

func (h *hdfsStore) dataNodeError(node *pb.DataNode, err error) error {
	return fmt.Errorf("DataNode %s: %w", dataNodeAddress(node, h.ByHostname), networkCause(err))
}

// answers reports whether a DataNode is alive. A frozen one still accepts connections, so it is asked for none of a
// block's bytes. A refusal is an answer too.
func (h *hdfsStore) answers(ctx context.Context, node *pb.DataNode, block *pb.LocatedBlock) bool {
	ctx, cancel := context.WithTimeout(ctx, h.Patience.Stall()/2)
	defer cancel()
	t, err := h.startRead(ctx, node, block, 0, 0)
	if err == nil {
		t.end()
	}
	return err == nil || errors.As(err, &refusal{})
}

// silentNodes returns those of a block's DataNodes that do not answer.
func (h *hdfsStore) silentNodes(ctx context.Context, block *pb.LocatedBlock) []*pb.DataNode {
	silent := make([]*pb.DataNode, len(block.Nodes))
	var asking sync.WaitGroup
	for i, node := range block.Nodes {
		asking.Go(func() {
			if !h.answers(ctx, node, block) {
				silent[i] = node
			}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(silent, func(node *pb.DataNode) bool { return node == nil })
}

// suspect has this process avoid a DataNode that has failed, until it answers again. So a dead one delays one block,
// and not every block that the NameNode would still place on it.
func (h *hdfsStore) suspect(node *pb.DataNode, block *pb.LocatedBlock) {
	address := dataNodeAddress(node, false)
	if _, known := h.suspects.LoadOrStore(address, node); known {
		return
	}
	block = proto.CloneOf(block)
	go func() {
		defer h.suspects.CompareAndDelete(address, node)
		for start := time.Now(); time.Since(start) < suspicionLimit; {
			time.Sleep(h.Patience.Stall() / 2)
			if h.answers(context.Background(), node, block) {
				return
			}
		}
	}()
}

func (h *hdfsStore) suspected() (nodes []*pb.DataNode) {
	for _, node := range h.suspects.Range {
		nodes = append(nodes, node.(*pb.DataNode))
	}
	return nodes
}

// suspectsLast returns nodes in the order in which to try them.
func (h *hdfsStore) suspectsLast(nodes []*pb.DataNode) (ordered []*pb.DataNode) {
	var last []*pb.DataNode
	for _, node := range nodes {
		if _, suspected := h.suspects.Load(dataNodeAddress(node, false)); suspected {
			last = append(last, node)
		} else {
			ordered = append(ordered, node)
		}
	}
	return append(ordered, last...)
}
