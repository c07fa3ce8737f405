package protocol

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow by headroom between collections, but by no more and no less than these shares of what is live.
const (
	headroom                      = 512 << 20
	mostGCPercent, leastGCPercent = 200, 50
)

// largeHeap is the size from which a model's random reads cost more in address translation than huge pages do in memory.
const largeHeap = 64 << 20

// TuneMemory suits the heap to a process that holds a cluster's model. Unless GOGC is set, a small heap is collected
// less often: each collection walks every task of every job, to free events that lived for one round. A large heap
// gets less room to spare, and huge pages.
func TuneMemory() {
	ownPace, advisedUpTo := os.Getenv("GOGC") == "", uint64(largeHeap)
	nowAndAfterCollections(func() {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}}
		metrics.Read(heap)
		live, mapped := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		if ownPace {
			debug.SetGCPercent(int(min(max(100*headroom/(live+1), leastGCPercent), mostGCPercent)))
		}
		if mapped >= advisedUpTo {
			useHugePages()
			advisedUpTo = mapped * 9 / 8
		}
	})
}

func nowAndAfterCollections(act func()) {
	act()
	runtime.AddCleanup(new([64]byte), nowAndAfterCollections, act)
}
