package output

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/merge"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/datapath/segment"
	"github.com/muster-mr/muster/internal/datapath/sortbuf"
)

// spool keeps records in fixed memory and a scratch file, and gives them back folder by folder, each folder's in the
// order in which they came. Its keys are the folders' numbers.
type spool struct {
	task *Task
	// buffer is nil until there is a record, and file until the buffer has been full.
	memory []byte
	buffer *sortbuf.Buffer
	file   *os.File
	writer *segment.Writer
	runs   []merge.Source
	merger *merge.Merger
	key    [4]byte
}

func (s *spool) put(folder uint32, value []byte) (err error) {
	if s.buffer == nil {
		s.memory, err = sortbuf.GetMemory(s.task.Memory)
		if err != nil {
			return err
		}
		s.buffer = sortbuf.New(s.memory)
	}
	binary.BigEndian.PutUint32(s.key[:], folder)
	if s.buffer.Add(0, s.key[:], value, 1) {
		return nil
	}
	if len(s.key)+len(value) > segment.MaxRecordBytes {
		return refusef("a row of the output is over the limit of %d MB: emit smaller values", segment.MaxRecordBytes>>20)
	}
	return scratchFailure(s.spill(value))
}

// spill writes the buffer to the file, and then a last value if that is not nil, which may be too large for any buffer.
func (s *spool) spill(last []byte) (err error) {
	if s.file == nil {
		s.file, err = merge.CreateScratch(s.task.ScratchDir)
		if err != nil {
			return err
		}
		s.writer = segment.NewWriter(s.file, 0, false)
	}
	sorted, isPlaced := s.buffer.Sort(1), last == nil
	for key, value, ok := sorted.Next(); err == nil; key, value, ok = sorted.Next() {
		if !isPlaced && (!ok || string(key) > string(s.key[:])) {
			isPlaced, err = true, s.writer.Put(s.key[:], last)
		}
		if !ok {
			break
		}
		err = cmp.Or(err, s.writer.Put(key, value))
	}
	s.buffer.Reset()
	run, endErr := s.writer.EndRun()
	if run.Length > 0 {
		s.runs = append(s.runs, merge.Source{Run: run, Path: s.file.Name()})
	}
	return cmp.Or(err, endErr)
}

// sorted returns all the records. There must be at least one.
func (s *spool) sorted(ctx context.Context) (_ record.Source, err error) {
	if s.file == nil {
		return s.buffer.Sort(1), nil
	}
	err = s.spill(nil)
	if err == nil {
		_, err = s.writer.Flush()
	}
	if err == nil {
		s.merger, err = merge.Open(ctx, s.runs, merge.Options{
			Memory: s.memory, Factor: len(s.runs), ScratchDir: s.task.ScratchDir, OnProgress: func(int64) { _ = s.task.Tick() },
		})
	}
	return s.merger, scratchFailure(err)
}

func (s *spool) release() {
	if s.merger != nil {
		s.merger.Close()
	}
	if s.file != nil {
		s.writer.Release()
		s.file.Close()
	}
	if s.memory != nil {
		sortbuf.PutMemory(s.memory)
	}
}

func scratchFailure(err error) error {
	if err == nil {
		return nil
	}
	return &mr.Failure{Cause: mr.CauseDisk, Message: fmt.Sprintf("the tracker's scratch space is full or broken: %v", err)}
}
