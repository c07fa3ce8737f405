package record_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/muster-mr/muster/internal/datapath/record"
)

func TestHashIsHadoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, want := rapid.SliceOf(rapid.Byte()).Draw(t, "key"), int32(1)
		for _, b := range key {
			want = 31*want + int32(int8(b))
		}
		if got := record.HashPartitioner(key, 7); got != int(want&0x7fffffff)%7 {
			t.Fatalf("partition %d for hash %d", got, want)
		}
	})
}

func TestPrefixOrdersAsKeysDo(t *testing.T) {
	keys := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 255}), 0, 10)
	rapid.Check(t, func(t *rapid.T) {
		a, b := keys.Draw(t, "a"), keys.Draw(t, "b")
		order := cmp.Compare(record.Prefix(a), record.Prefix(b))
		if (order != 0 || record.IsWhole(record.Prefix(a))) && order != bytes.Compare(a, b) {
			t.Fatalf("prefixes order as %d", order)
		}
	})
}

func TestHeadStaysWithinMappedMemory(t *testing.T) {
	size := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	for i := range memory {
		memory[i] = byte(i) | 1
	}
	if err := unix.Mprotect(memory[size:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	for start := size - 40; start <= size; start++ {
		for end := start; end <= size; end++ {
			var want [16]byte
			copy(want[:], memory[start:end])
			low, high := record.Head(memory[start:end])
			if got := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high); !bytes.Equal(got, want[:]) {
				t.Fatalf("bytes %d to %d: got %x, want %x", start, end, got, want)
			}
		}
	}
}
