package storage

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

var ownChecksum = &pb.Checksum{Type: new(int32(checksumCRC32C)), BytesPerChecksum: new(uint32(chunkSize))}

func sealedPacket(size int, offset int64) (wire, data []byte) {
	p := newPacket()
	p.size, _ = rand.NewChaCha8([32]byte{}).Read(p.buffer[packetFront:][:size])
	p.seal(offset, 7)
	return p.wire, p.buffer[packetFront:][:size]
}

func TestHDFSPackets(t *testing.T) {
	var reader packetReader
	for _, size := range []int{1, chunkSize - 1, chunkSize, chunkSize + 1, packetDataSize} {
		wire, want := sealedPacket(size, 1<<40)
		offset, data, err := reader.next(bytes.NewReader(wire), ownChecksum)
		if err != nil || offset != 1<<40 || !bytes.Equal(data, want) {
			t.Errorf("%d bytes came back as %d at %d: %v", size, len(data), offset, err)
		}
		wire[len(wire)-1] ^= 1
		if _, _, err := reader.next(bytes.NewReader(wire), ownChecksum); !errors.Is(err, errChecksum) {
			t.Errorf("%d damaged bytes gave %v", size, err)
		}
	}
}

// FuzzHDFSPacket checks that nothing a DataNode sends makes the reader panic or invent data.
func FuzzHDFSPacket(f *testing.F) {
	wire, _ := sealedPacket(chunkSize+1, 0)
	f.Add(wire, int32(checksumCRC32C), uint32(chunkSize))
	f.Add(wire, int32(checksumCRC32), uint32(0))
	f.Fuzz(func(t *testing.T, wire []byte, kind int32, chunk uint32) {
		_, data, _ := new(packetReader).next(bytes.NewReader(wire), &pb.Checksum{Type: &kind, BytesPerChecksum: &chunk})
		if !bytes.Contains(wire, data) {
			t.Errorf("%q was not sent", data)
		}
	})
}
