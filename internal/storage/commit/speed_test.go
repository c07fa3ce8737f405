package commit_test

import (
	"fmt"
	"testing"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// BenchmarkPart measures what one task's part costs, its share of the commit included.
func BenchmarkPart(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, size := range []int{0, 100, 64 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			spec, chunk := &job.Spec{Output: "file:" + b.TempDir() + "/out", Nonce: "n"}, make([]byte, min(size, 256<<10))
			must(commit.Prepare(b.Context(), storage.ForUser(nil), spec))
			winners := make([]task.Winner, b.N)
			for i := range winners {
				winners[i].Attempt.Task = mr.TaskID{Index: i}
				attempt := commit.NewAttempt(spec, &task.Task{Attempt: winners[i].Attempt})
				w, err := attempt.Create(b.Context(), fmt.Sprintf("part-%05d", i))
				for written := 0; written < size && err == nil; written += len(chunk) {
					_, err = w.Write(chunk)
				}
				must(err)
				winners[i].Manifest, err = attempt.Finish(b.Context())
				must(err)
			}
			must(commit.Commit(b.Context(), spec, commit.Outcome{Winners: winners}))
		})
	}
}
