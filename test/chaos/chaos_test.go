//go:build chaos && linux

// Package chaos runs real jobs on real processes while it kills and freezes those and their services, and compares each job's output
// with that of an undisturbed run. The seed fixes the faults and the order of the jobs, though not their timing.
package chaos

import (
	"flag"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
)

var (
	faultCount = flag.Int("faults", 200, "how many faults to cause")
	seed       = flag.Uint64("seed", 0, "the seed; 0 picks one")
	rigList    = flag.String("rigs", "", "real parts to add, with their faults: any of hdfs,s3,zookeeper, or hosts alone")
)

// clients is how many jobs run at a time.
const clients = 3

func TestMain(m *testing.M) {
	// Orphans then stay this process's descendants, where the search for leaks finds them.
	if unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != nil {
		os.Exit(1)
	}
	harness.Main(m)
}

func TestChaos(t *testing.T) {
	if *seed == 0 {
		*seed = rand.Uint64N(1e9) + 1
	}
	t.Logf("-seed %d", *seed)
	c := newCluster(t)
	work := newWorkload(c, *seed)

	var calm atomic.Bool
	var running sync.WaitGroup
	var finished atomic.Int64
	for client := range uint64(clients) {
		running.Go(func() {
			for random := rand.New(rand.NewPCG(*seed, client+1)); !calm.Load() && !t.Failed(); finished.Add(1) {
				work.runOne(random)
			}
		})
	}
	func() {
		defer running.Wait()
		defer calm.Store(true)
		start := time.Now()
		caused := c.torment(rand.New(rand.NewPCG(*seed, 0)), *faultCount)
		t.Logf("faults in %v: %v", time.Since(start).Round(time.Second), caused)
	}()

	jobs := harness.JSON[[]api.JobSummary](c.user, "job", "list", "--limit", "0")
	failed, killed := 0, 0
	for _, job := range jobs {
		failed += job.Maps.FailedAttempts + job.Reduces.FailedAttempts
		killed += job.Maps.KilledAttempts + job.Reduces.KilledAttempts
	}
	t.Logf("%d jobs, with %d failed and %d killed attempts", len(jobs), failed, killed)
	if len(jobs) != int(finished.Load()) {
		t.Errorf("%d submissions made %d jobs", finished.Load(), len(jobs))
	}
	work.expectNothingLeft()
	c.expectNothingLeft()
}
