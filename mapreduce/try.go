package mapreduce

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// Try runs the job in a unit test. It takes the lines of input, and properties in the form NAME=VALUE. It returns the
// content of the part files, joined in order, and the job's counters.
//
// The tasks run in this process and in its working folder, on the same code as on a cluster.
func (j *Job[K, V]) Try(input string, properties ...string) (output string, counters Counters, err error) {
	dir, err := os.MkdirTemp("", "muster-try-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, "input"), filepath.Join(dir, "output")
	if err := os.WriteFile(in, []byte(input), 0o600); err != nil {
		return "", nil, err
	}
	counters, err = (Program{Jobs: Jobs{j}}).Try([]string{storage.QuoteGlob(in), out}, properties...)
	if err != nil {
		return "", nil, err
	}
	output, err = ReadParts(out)
	return output, counters, err
}

// Try is like [Job.Try], but runs a whole program with args as its arguments. It reads and writes the files that they
// name, and returns the counters of the last job.
func (p Program) Try(args []string, properties ...string) (Counters, error) {
	ctx := context.Background()
	trial := &trial{ctx: ctx, program: p, properties: conf.Properties{}}
	for _, definition := range properties {
		if err := trial.properties.Define(definition); err != nil {
			return nil, fmt.Errorf("%s: %w", definition, err)
		}
	}
	trial.folders = driver.Folders{Store: storage.ForUser(trial.properties), Tag: rand.Text()}
	err := p.Driver()(ctx, driver.Setting{Args: args, Properties: trial.properties, ReduceSlots: 1}, trial)
	return trial.counters, errors.Join(err, trial.folders.Remove(ctx))
}

// ReadParts returns the content of the part files in a local output folder, joined in order.
func ReadParts(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	var parts strings.Builder
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "part-") {
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return "", err
			}
			parts.Write(content)
		}
	}
	return parts.String(), err
}

// trial stands in for the muster command and its cluster.
type trial struct {
	ctx        context.Context
	program    Program
	properties conf.Properties
	folders    driver.Folders
	counters   Counters
}

func (t *trial) Run(request job.Request) ([]mr.Counter, error) {
	request.Properties = t.properties.With(request.Properties)
	counters, err := driver.RunInProcess(t.ctx, t.program.runner(request.Generated), request)
	t.counters = counters.List()
	return t.counters, err
}

func (t *trial) Stdin(string) (string, error) {
	return "", errors.New("a trial has no stdin: name a file as the input")
}

func (t *trial) Scratch(beside string) (string, error) { return t.folders.Beside(beside) }
