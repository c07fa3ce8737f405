package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/jobtracker/view"
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/protocol"
)

// A job's file is a line of JSON with the header, a line of JSON with the spec, and then the events that rebuild the job.
const (
	formatVersion = 1
	// Suffix follows the job's id in its file's name.
	Suffix = ".history"
)

type header struct {
	Version int     `json:"version"`
	Job     api.Job `json:"job"`
}

// Record is a finished job. It never changes.
type Record struct {
	Job *model.JobInProgress
	// Spec has no secrets, and its secret-looking properties are masked.
	Spec job.Spec
}

func (r *Record) write(path string) error {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	events, err := protocol.MarshalEvents(r.Job.AppendSnapshot(nil))
	err = errors.Join(err, encoder.Encode(header{formatVersion, view.Job(r.Job)}), encoder.Encode(r.Spec), os.MkdirAll(filepath.Dir(path), 0o700))
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(content.Bytes(), events...), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// ReadFile reads one job's history.
func ReadFile(path string) (*Record, error) {
	record := &Record{}
	_, err := read(path, func(h header, rest *bufio.Reader) error {
		if err := readLine(rest, &record.Spec); err != nil {
			return err
		}
		stored, err := io.ReadAll(rest)
		if err != nil {
			return err
		}
		events, err := protocol.UnmarshalEvents(stored)
		cluster := model.NewCluster()
		for _, event := range events {
			cluster.Apply(event)
		}
		if record.Job = cluster.Job(h.Job.ID); err == nil && (record.Job == nil || !record.Job.State.Finished()) {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	return record, err
}

// read returns a file's summary, and gives what follows to body if that is set.
func read(path string, body func(header, *bufio.Reader) error) (api.Job, error) {
	file, err := os.Open(path)
	if err != nil {
		return api.Job{}, err
	}
	defer file.Close()
	var h header
	content := bufio.NewReaderSize(file, 1024)
	err = readLine(content, &h)
	if err == nil && h.Version > formatVersion {
		return api.Job{}, fmt.Errorf("a newer Muster wrote %s: upgrade to read it", path)
	}
	if err == nil && body != nil {
		err = body(h, content)
	}
	if err != nil {
		return api.Job{}, fmt.Errorf("%s is damaged (%w): restore or remove it", path, err)
	}
	return h.Job, nil
}

func readLine(r *bufio.Reader, into any) error {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, into)
}
