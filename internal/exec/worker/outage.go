package worker

import (
	"fmt"
	"os"
	"time"

	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

// watchStorage keeps the running attempt from timing out while it waits for HDFS or S3, and shows why it waits. Every
// such call ends within its patience, so this cannot keep a hung attempt alive.
func (r *replier) watchStorage() {
	for range time.Tick(reportDelay) {
		r.mu.Lock()
		a := r.running
		r.mu.Unlock()
		if a != nil {
			a.noteStorage(storage.Waiting())
		}
	}
}

func (a *attempt) noteStorage(waiting bool, outage error) {
	status := ""
	if outage != nil {
		status = task.OutageStatus + outage.Error()
	}
	a.mu.Lock()
	before := a.outage
	a.mu.Unlock()
	if before == "" && status != "" {
		fmt.Fprintln(os.Stderr, "muster:", status)
	}
	if waiting || status != before {
		a.update(func() { a.outage = status })
	}
}
