package engine

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// loggedRejects is how many of its bad records a map also names in its log, which outlives a job that fails.
const loggedRejects = 20

// rejects writes a map's bad records to the job's output, as JSON lines.
type rejects struct {
	attempt      *Attempt
	count, limit int
	// file is nil until there is a record.
	file *bufio.Writer
}

func (r *rejects) add(bad format.BadRecord) error {
	a := r.attempt
	r.count++
	if r.count > r.limit {
		return bad.Failure(fmt.Sprintf("that is one more bad record than the %d that --skip-bad allows", r.limit))
	}
	a.Add(mr.RejectedRecords, 1)
	if r.count <= loggedRejects {
		fmt.Fprintln(a.Log, "muster: set aside", bad)
	}
	if a.Job.Output == "" {
		return nil
	}
	if r.file == nil {
		file, err := a.output.Create(a.Context, fmt.Sprintf("%s/part-%05d.jsonl", commit.RejectedFolder, a.Task.Attempt.Task.Index))
		if err != nil {
			return err
		}
		r.file = bufio.NewWriter(file)
	}
	line, _ := json.Marshal(bad) // It holds only text and numbers.
	if bad.Text != nil {
		// Unlike encoding/json, this keeps bytes that are not UTF-8.
		line = append(row.AppendJSONString(append(line[:len(line)-1], `,"text":`...), bad.Text), '}')
	}
	_, err := r.file.Write(append(line, '\n'))
	return err
}

func (r *rejects) flush() error {
	if r.file == nil {
		return nil
	}
	return r.file.Flush()
}

// inheritGaps copies the account of what an earlier step has left out, because that step's output will be removed.
func (a *Attempt) inheritGaps() error {
	if a.Task.Attempt.Task.Index > 0 || !conf.EarlierStep.IsSet(a.Job.Properties) || a.Job.Output == "" {
		return nil
	}
	store := storage.ForJob(a.Job.Secrets)
	earlier, err := storage.Parse(conf.EarlierStep.Get(a.Job.Properties))
	if err != nil {
		return err
	}
	return storage.Walk(a.Context, store, earlier, func(info storage.Info) error {
		name, _ := info.URL.Below(earlier)
		inner, isRejected := info.URL.Below(earlier.Join(commit.RejectedFolder))
		if isRejected {
			name = inner
		}
		if info.IsDir() || !isRejected && name != commit.IncompleteName {
			return nil
		}
		from, _, err := store.Open(a.Context, info.URL, 0, storage.ToEnd)
		if err != nil {
			return err
		}
		defer from.Close()
		to, err := a.output.Create(a.Context, path.Join(commit.RejectedFolder, "earlier", name))
		if err != nil {
			return err
		}
		_, err = io.Copy(to, from)
		return err
	})
}
