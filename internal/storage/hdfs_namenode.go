package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"syscall"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

const (
	// rpcGreeting opens a connection: version 9 of Hadoop's RPC, with simple authentication.
	rpcGreeting    = "hrpc\x09\x00\x00"
	clientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
	protobufCall   = 2
	finalPart      = 0
	contextCallID  = -3
	answerFatal    = 2
	// maxAnswer is Hadoop's own limit.
	maxAnswer = 128 << 20
	// maxIdleConnections bounds what is kept after a burst of parallel calls.
	maxIdleConnections = 32
)

var (
	errKerberos    = errors.New("this HDFS asks for Kerberos, which Muster does not support: use one with simple authentication")
	errNotHadoop   = errors.New("it does not speak Hadoop's protocol")
	errStandby     = errors.New("it is a standby")
	errNoDataNodes = errors.New("no DataNode can take a block: check that they run and have space")
	errFileOpen    = errors.New("another client is writing the file")
)

// nameNodes calls whichever NameNode of a file system is active.
//
// Any call may be repeated. Each try carries the same client id and call id, by which a NameNode knows a create, append,
// rename, delete or updatePipeline that it has carried out, and gives its first answer again. The ids are in the edit
// log, so this holds after a failover or a restart too. The other calls are idempotent.
type nameNodes struct {
	addresses []string
	user      string
	patience  Patience
	clientID  [16]byte
	calls     atomic.Uint32
	// active is the index of the address that served last.
	active atomic.Int32
	// known means that the addresses are no typing mistake: they are those of a pair, or one has answered.
	known atomic.Bool
	// idle holds the unused connections to each address. A connection carries one call at a time.
	idle []chan net.Conn
}

func newNameNodes(access hdfsAccess) *nameNodes {
	n := &nameNodes{addresses: access.NameNodes, user: access.User, patience: access.Patience}
	rand.Read(n.clientID[:])
	n.known.Store(len(n.addresses) > 1)
	for range n.addresses {
		n.idle = append(n.idle, make(chan net.Conn, maxIdleConnections))
	}
	return n
}

// call repeats a request until a NameNode has served it. answer may be nil.
func (n *nameNodes) call(ctx context.Context, method string, request, answer proto.Message) error {
	try := n.newCall(method, request, answer)
	var unknown error
	err := n.patience.Retry(ctx, func() error {
		err := try(ctx)
		if !n.known.Load() {
			unknown, err = err, nil
		}
		return err
	})
	return cmp.Or(unknown, err)
}

// newCall returns a function that makes one try of a call.
func (n *nameNodes) newCall(method string, request, answer proto.Message) func(context.Context) error {
	header := n.header(int32(n.calls.Add(1) & math.MaxInt32))
	name := &pb.MethodHeader{Method: &method, Protocol: new(clientProtocol), Version: new(uint64(1))}
	return func(ctx context.Context) error {
		*header.RetryCount++
		return n.tryEach(ctx, appendFrame(nil, header, name, request), answer)
	}
}

func (n *nameNodes) header(callID int32) *pb.CallHeader {
	return &pb.CallHeader{Kind: new(int32(protobufCall)), Part: new(int32(finalPart)), CallId: &callID, ClientId: n.clientID[:], RetryCount: new(int32(-1))}
}

// tryEach offers a call to each NameNode in turn, until one that is no standby answers.
func (n *nameNodes) tryEach(ctx context.Context, frame []byte, answer proto.Message) error {
	var failures []string
	first := int(n.active.Load())
	for i := range n.addresses {
		index := (first + i) % len(n.addresses)
		header, err := n.exchange(ctx, index, frame, answer)
		if ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			n.known.Store(true)
			err = remoteError(header)
			if !errors.Is(err, errStandby) {
				n.active.Store(int32(index))
				return err
			}
		}
		failures = append(failures, fmt.Sprintf("%s: %v", n.addresses[index], networkCause(err)))
	}
	return Unavailable(fmt.Errorf("no NameNode serves (%s): check that one runs, and that this is its RPC port", strings.Join(failures, "; ")))
}

// exchange sends a call to one NameNode and reads the answer. Its errors are those of the connection.
func (n *nameNodes) exchange(ctx context.Context, index int, frame []byte, answer proto.Message) (header *pb.AnswerHeader, err error) {
	conn := n.takeIdle(index)
	if conn == nil {
		conn, err = n.patience.Dial(ctx, "tcp", n.addresses[index])
		if err != nil {
			return nil, err
		}
		identity := &pb.ConnectionContext{User: &pb.Name{Name: &n.user}, Protocol: new(clientProtocol)}
		frame = append(appendFrame([]byte(rpcGreeting), n.header(contextCallID), identity), frame...)
	}
	keepOpen := context.AfterFunc(ctx, func() { conn.Close() })
	_, err = conn.Write(frame)
	if err == nil {
		header, err = readAnswer(conn, answer)
	}
	if keepOpen() && err == nil && header.GetStatus() != answerFatal {
		select {
		case n.idle[index] <- conn:
			return header, nil
		default:
		}
	}
	// What broke this connection has most likely broken the idle ones too.
	for conn.Close(); err != nil && len(n.idle[index]) > 0; {
		if stale := n.takeIdle(index); stale != nil {
			stale.Close()
		}
	}
	return header, err
}

func (n *nameNodes) takeIdle(index int) net.Conn {
	select {
	case conn := <-n.idle[index]:
		return conn
	default:
		return nil
	}
}

// appendFrame appends messages as one unit of the RPC: their total length, then each after its own length.
func appendFrame(frame []byte, messages ...proto.Message) []byte {
	body := appendDelimited(nil, messages...)
	return append(binary.BigEndian.AppendUint32(frame, uint32(len(body))), body...)
}

func appendDelimited(to []byte, messages ...proto.Message) []byte {
	buffer := bytes.NewBuffer(to)
	for _, message := range messages {
		_, _ = protodelim.MarshalTo(buffer, message) // No value of these messages is invalid.
	}
	return buffer.Bytes()
}

// readFrame reads a length, and then so many bytes.
func readFrame(conn io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxAnswer {
		return nil, errNotHadoop
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(conn, frame)
	return frame, err
}

func readAnswer(conn io.Reader, answer proto.Message) (*pb.AnswerHeader, error) {
	frame, err := readFrame(conn)
	if err != nil {
		return nil, err
	}
	header, body, options := &pb.AnswerHeader{}, bytes.NewReader(frame), protodelim.UnmarshalOptions{MaxSize: int64(len(frame))}
	if options.UnmarshalFrom(body, header) != nil || header.Status == nil {
		return nil, errNotHadoop
	}
	if header.GetStatus() != 0 || answer == nil {
		return header, nil
	}
	return header, options.UnmarshalFrom(body, answer)
}

// remoteError turns the Java exception in an answer, if there is one, into an error without the stack trace.
func remoteError(header *pb.AnswerHeader) error {
	if header.GetStatus() == 0 {
		return nil
	}
	exception := header.GetException()
	line, _, _ := strings.Cut(header.GetMessage(), "\n")
	err := errors.New(cmp.Or(strings.TrimSpace(line), exception))
	switch exception[strings.LastIndex(exception, ".")+1:] {
	case "StandbyException", "ObserverRetryOnActiveException":
		return errStandby
	case "RetriableException", "SafeModeException", "NotReplicatedYetException", "RecoveryInProgressException":
		return Unavailable(err)
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "FileAlreadyExistsException":
		return fs.ErrExist
	case "AlreadyBeingCreatedException":
		return errFileOpen
	case "PathIsNotEmptyDirectoryException":
		return syscall.ENOTEMPTY
	case "ParentNotDirectoryException":
		return syscall.ENOTDIR
	case "AccessControlException":
		if header.GetStatus() == answerFatal {
			return errKerberos
		}
		if strings.HasSuffix(line, "(is not a directory)") {
			return syscall.ENOTDIR
		}
		return fs.ErrPermission
	case "IOException":
		if strings.Contains(line, " could only be ") {
			return errNoDataNodes
		}
	}
	return err
}

// networkCause leaves the addresses out of a connection's error, for a message that names the peer itself.
func networkCause(err error) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it closed the connection")
	}
	return err
}
