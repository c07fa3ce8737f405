package runner

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// No JobTracker outlives an embedded job, so nobody would remove its staged output if the process were killed.
// A runner therefore records each staged output in a folder that it keeps locked. The next embedded runner that finds
// such a folder unlocked knows that its owner has died, and removes the outputs that it lists.

// stagedOutput is the record of one job's unfinished output.
type stagedOutput struct {
	Output, Nonce string
	// Keyed means that a retry needs the folders of the job's chain.
	Keyed bool
}

func recordsDir() string { return filepath.Join(client.HomeDir(), "staged") }

// openRecords makes the runner's folder if need be, and reports whether it has one.
func (r *Runner) openRecords() bool {
	if r.records.File == nil {
		r.records, _ = folder.Create(recordsDir(), "")
	}
	return r.records.File != nil
}

// recordStaged records an embedded job's output. If that fails, the job still runs.
// Only local output is recorded, because removing any other would need this run's credentials.
func (r *Runner) recordStaged(spec job.Spec) {
	output, err := storage.Parse(spec.Output)
	if err != nil || !output.IsLocal() || !r.cluster.Embedded {
		return
	}
	if r.openRecords() {
		content, _ := json.Marshal(stagedOutput{spec.Output, spec.Nonce, r.Options.Key != ""}) // Text and a boolean always encode.
		_ = os.WriteFile(filepath.Join(r.records.Name(), spec.Nonce), content, 0o600)
	}
}

// removeAbandoned removes, as far as it can, the unfinished output of the embedded runs that have died.
func removeAbandoned(ctx context.Context) {
	runs, _ := os.ReadDir(recordsDir())
	for _, run := range runs {
		dead, err := folder.Claim(filepath.Join(recordsDir(), run.Name()))
		if err != nil {
			continue
		}
		names, _ := dead.Readdirnames(0)
		for _, name := range names {
			var staged stagedOutput
			content, err := os.ReadFile(filepath.Join(dead.Name(), name))
			if err == nil && json.Unmarshal(content, &staged) == nil {
				staged.remove(ctx)
			}
		}
		_ = dead.Discard()
	}
}

func (s stagedOutput) remove(ctx context.Context) {
	_ = commit.Abort(ctx, &job.Spec{Output: s.Output, Nonce: s.Nonce})
	output, err := storage.Parse(s.Output)
	if err == nil && driver.IsScratch(s.Output) && !s.Keyed {
		_ = folder.Remove(output.Parent().Path)
	}
}
