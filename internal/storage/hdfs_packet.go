package storage

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

// A block travels in packets. Each holds two lengths, a header, a checksum for each chunk of its data, and the data.
// The first length counts itself, the checksums and the data, and the second is that of the header.
const (
	packetLengths = 4 + 2
	checksumSize  = 4
	// maxPacket is Hadoop's own limit.
	maxPacket = 16 << 20

	// The sizes of the chunks and of the data in the packets that Muster writes.
	chunkSize      = 512
	packetDataSize = 128 << 10
	// packetFront is enough room for all that precedes the data.
	packetFront = 64 + packetDataSize/chunkSize*checksumSize
)

var (
	errBadPacket = errors.New("it sent a malformed packet")
	errChecksum  = errors.New("its copy does not match its checksums")
)

// packet is a packet on its way to a DataNode.
type packet struct {
	buffer [packetFront + packetDataSize]byte
	// size is the number of bytes of data, which start at packetFront.
	size int
	// wire is the part of the buffer to send, once the packet is sealed.
	wire []byte
}

var packets = sync.Pool{New: func() any { return new(packet) }}

func newPacket() *packet {
	p := packets.Get().(*packet)
	p.size = 0
	return p
}

// seal puts the header and the checksums before the data. An empty packet is the last of its block.
func (p *packet) seal(offset, number int64) {
	data := p.buffer[packetFront:][:p.size]
	front := appendPacketHeader(make([]byte, 0, packetFront), offset, number, p.size, p.size == 0)
	table := crc32.MakeTable(crc32.Castagnoli)
	for chunk := range slices.Chunk(data, chunkSize) {
		front = binary.BigEndian.AppendUint32(front, crc32.Checksum(chunk, table))
	}
	p.wire = p.buffer[packetFront-len(front) : packetFront+p.size]
	copy(p.wire, front)
}

func appendPacketHeader(to []byte, offset, number int64, size int, last bool) []byte {
	header, _ := proto.Marshal(&pb.PacketHeader{Offset: &offset, Number: &number, Last: &last, Length: new(int32(size))}) // No value is invalid.
	to = binary.BigEndian.AppendUint32(to, uint32(4+(size+chunkSize-1)/chunkSize*checksumSize+size))
	return append(binary.BigEndian.AppendUint16(to, uint16(len(header))), header...)
}

// packetReader reads packets into one buffer.
type packetReader struct{ buffer []byte }

// next returns the checked data of the next packet, which is valid until the next call, and its offset in the block.
func (r *packetReader) next(in io.Reader, checksum *pb.Checksum) (offset int64, data []byte, _ error) {
	var lengths [packetLengths]byte
	if _, err := io.ReadFull(in, lengths[:]); err != nil {
		return 0, nil, err
	}
	bodySize, headerSize := int(binary.BigEndian.Uint32(lengths[:]))-4, int(binary.BigEndian.Uint16(lengths[4:]))
	if bodySize < 0 || bodySize > maxPacket {
		return 0, nil, errBadPacket
	}
	r.buffer = slices.Grow(r.buffer[:0], headerSize+bodySize)[:headerSize+bodySize]
	if _, err := io.ReadFull(in, r.buffer); err != nil {
		return 0, nil, err
	}
	var header pb.PacketHeader
	err := proto.Unmarshal(r.buffer[:headerSize], &header)
	body, size := r.buffer[headerSize:], int(header.GetLength())
	if err != nil || size < 0 || size > bodySize {
		return 0, nil, errBadPacket
	}
	data = body[bodySize-size:]
	return header.GetOffset(), data, verifyChunks(data, body[:bodySize-size], checksum)
}

func verifyChunks(data, sums []byte, checksum *pb.Checksum) error {
	table, size := crc32.IEEETable, int(checksum.GetBytesPerChecksum())
	switch checksum.GetType() {
	case checksumNone:
		return nil
	case checksumCRC32C:
		table = crc32.MakeTable(crc32.Castagnoli)
	}
	if size <= 0 || len(sums) != (len(data)+size-1)/size*checksumSize {
		return errBadPacket
	}
	for chunk := range slices.Chunk(data, size) {
		if crc32.Checksum(chunk, table) != binary.BigEndian.Uint32(sums) {
			return errChecksum
		}
		sums = sums[checksumSize:]
	}
	return nil
}
