package protocol

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// largeHeap is the size from which a model's random reads cost more in address translation than huge pages do in memory.
const largeHeap = 64 << 20

// useHugePages asks for huge pages under the heap after each collection that finds it large and grown.
// The Go runtime never asks, and many kernels give them only to those who do.
func useHugePages() { afterCollection(largeHeap) }

func afterCollection(threshold uint64) {
	runtime.AddCleanup(new([64]byte), func(threshold uint64) {
		mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		if metrics.Read(mapped); mapped[0].Value.Uint64() >= threshold {
			adviseHeap()
			threshold = mapped[0].Value.Uint64() * 9 / 8
		}
		afterCollection(threshold)
	}, threshold)
}

// adviseHeap advises the run of adjacent, writable mappings that holds the heap. It is only advice,
// which a kernel may refuse.
func adviseHeap() {
	maps, _ := os.ReadFile("/proc/self/maps")
	address := uintptr(unsafe.Pointer(unsafe.SliceData(maps)))
	var from, to uintptr
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x rw-p", &start, &end); err != nil {
			continue
		}
		if start != to {
			if to > address {
				break
			}
			from = start
		}
		to = end
	}
	if from <= address && address < to {
		for _, advice := range []uintptr{unix.MADV_HUGEPAGE, unix.MADV_COLLAPSE} {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, advice)
		}
	}
}
