// Package output writes what a task adds to its job's output: lines of text, or rows as CSV, JSON lines or Parquet.
//
// Lines for the top of the output go straight to their file. All else waits in a [spool] until the task ends, and is
// then written one file after the other. So a task has at most two files open however many folders it writes to, and
// it knows every column and type before it starts a file that names them.
//
// Tasks may still see different columns. Each leaves a [Report], and the commit rewrites the parts that differ from
// the [Union] of them all.
package output

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format/row"
)

// Sink is one of a job's outputs. It keeps nothing that it is given.
type Sink interface {
	// Put adds a line: the key, the separator and the value. A nil value means a line that is only its key.
	// A format of tables makes a row of the line.
	Put(key, value []byte) error
	// PutRow adds a row, with a value for each column. As text it is a line of the values, with separators between them.
	// It is fastest while the columns stay the same.
	PutRow(columns []row.Column, values []row.Value) error
	// Expect names the columns that the output is to have if it gets no rows at all.
	Expect(columns []row.Column)
}

// Task is what a [Writer] needs of its attempt.
type Task struct {
	Properties conf.Properties
	// Part is the name of the task's file in each folder, without a suffix.
	Part string
	// Create makes a file in the attempt's output.
	Create func(name string) (io.WriteCloser, error)
	// ScratchDir takes the rows that do not fit in Memory bytes.
	ScratchDir string
	Memory     int
	// Tick is called for each record while the Writer closes. Its error stops the work.
	Tick func() error
}

// Writer writes one task's parts. After an error it drops what it is given and keeps returning that error.
type Writer struct {
	*settings
	task   Task
	main   *stream
	tables map[string]*table
	// folders are those with records in the spool, by their numbers there.
	folders   []folder
	folderIDs map[string]uint32
	spool     spool
	report    Report
	// formulas counts the cells of CSV that a spreadsheet would run.
	bytes, formulas int64
	err             error

	// The tables share these while they work on a row.
	parser                      lineParser
	line, path, record, scratch []byte
	values                      []row.Value
}

type folder struct {
	path  string
	table *table
}

// NewWriter returns the Writer of a task. It must be ended by Close or Discard.
func NewWriter(t Task) *Writer {
	w := &Writer{task: t, tables: map[string]*table{}, folderIDs: map[string]uint32{}}
	w.settings, w.err = settingsOf(t.Properties)
	w.main, w.spool.task, w.parser.separator = w.openStream(w.opener("")), &w.task, []byte(w.separator)
	w.report = Report{File: t.Part + w.suffix, Partitions: make([]bool, len(w.partitionBy))}
	return w
}

// Output returns the output with that name, which is a folder inside the main output. The main output is named "".
func (w *Writer) Output(name string) Sink {
	t := w.table(name)
	if name == "" && w.isPlain() && w.err == nil {
		return plainSink{w.main, t}
	}
	return t
}

// isPlain reports whether the main output is text without folders, as in Hadoop.
func (s *settings) isPlain() bool { return !isTable(s.format) && len(s.partitionBy) == 0 && !s.named }

// plainSink takes the shortest way for lines.
type plainSink struct {
	*stream
	table *table
}

func (s plainSink) PutRow(columns []row.Column, values []row.Value) error {
	return s.table.PutRow(columns, values)
}

func (s plainSink) Expect([]row.Column) {}

func (w *Writer) table(name string) *table {
	t := w.tables[name]
	if t == nil {
		folder, err := namedFolder(name)
		t = newTable(w, folder)
		if w.keep(err) == nil {
			w.tables[name] = t
		}
	}
	return t
}

// keep remembers the first error, and returns it.
func (w *Writer) keep(err error) error {
	if w.err == nil {
		w.err = err
	}
	return w.err
}

// Close completes the parts. Only plain text has empty ones, because they stop the readers of tables.
func (w *Writer) Close(ctx context.Context) error {
	defer w.spool.release()
	main := w.tables[""]
	wantsEmpty := main != nil && w.err == nil && !conf.LazyOutput.Get(w.task.Properties)
	if w.keep(w.main.close(wantsEmpty && w.isPlain())) != nil {
		return w.err
	}
	if len(w.folders) > 0 {
		_ = w.keep(w.writeSpool(ctx))
	}
	if wantsEmpty && w.mayStandIn() && !main.hasRows && len(main.emptyColumns()) > 0 {
		w.report.IsStandIn = true
		_ = w.keep(w.openPart(w.opener(""), main.emptyColumns()).close())
	}
	return w.err
}

// mayStandIn reports whether this task is the one to write a part without rows, which tells readers the columns.
func (w *Writer) mayStandIn() bool {
	return w.task.Part == "part-00000" && hasHeader(w.format) && len(w.partitionBy) == 0 && !w.named
}

// Discard frees the Writer of an attempt that has failed.
func (w *Writer) Discard() {
	_ = w.main.close(false) // The attempt has an error already.
	w.spool.release()
}

// Bytes returns the size of what was stored, which is final after Close.
func (w *Writer) Bytes() int64 { return w.bytes }

// Formulas returns how many cells of CSV were left as text that a spreadsheet would run.
func (w *Writer) Formulas() int64 { return w.formulas }

func (w *Writer) writeSpool(ctx context.Context) error {
	records, err := w.spool.sorted(ctx)
	if err != nil {
		return err
	}
	key, record, ok := records.Next()
	for ok && err == nil {
		var id [4]byte
		copy(id[:], key)
		f := w.folders[binary.BigEndian.Uint32(id[:])]
		if hasHeader(w.format) && len(f.table.columns) == 0 {
			return refusef("the rows have no column for the files to hold: add one that is not in --partition-by")
		}
		put, end := w.openFolder(f)
		for ; ok && err == nil && bytes.Equal(key, id[:]); key, record, ok = records.Next() {
			err = cmp.Or(put(record), w.task.Tick())
		}
		err = cmp.Or(err, end())
	}
	return cmp.Or(err, scratchFailure(records.Err()))
}

// openFolder starts the task's part in a folder, and returns the functions that add a record of the spool and end it.
func (w *Writer) openFolder(f folder) (put func([]byte) error, end func() error) {
	if !hasHeader(w.format) {
		s := w.openStream(w.opener(f.path))
		return func(line []byte) error { return s.Put(line, nil) }, func() error { return s.close(true) }
	}
	part, values := w.openPart(w.opener(f.path), f.table.columns), make([]row.Value, len(f.table.columns))
	return func(record []byte) error {
		decodeRow(values, record)
		return part.write(values)
	}, part.close
}

// part is a file that names its columns.
type part interface {
	// write adds a row. It may change the values.
	write(values []row.Value) error
	// close must be called once, also after an error.
	close() error
}

func (w *Writer) openPart(open opener, columns []column) part {
	if w.format == conf.ParquetOutput {
		return newParquetPart(w.openStream(open), widestKinds(columns), w.pageCodec)
	}
	return newCSVPart(w.openStream(open), columns, w.forSpreadsheet, &w.formulas)
}

func (s *settings) openStream(open opener) *stream { return newStream(open, s.codec, s.separator) }

// opener returns the function that makes the task's file in a folder.
func (w *Writer) opener(folder string) opener {
	return func() (file io.WriteCloser, err error) {
		switch pipe := conf.OutputPipe.Get(w.task.Properties); {
		case w.format == conf.NullOutput, pipe != "" && folder != "":
			return nopCloser{io.Discard}, nil
		case pipe != "":
			file, err = os.OpenFile(pipe, os.O_WRONLY, 0)
		default:
			file, err = w.task.Create(folder + w.report.File)
		}
		if err != nil {
			return nil, err
		}
		return counted{file, &w.bytes}, nil
	}
}

func refusef(format string, args ...any) error {
	return &mr.Failure{Cause: mr.CauseOutput, Permanent: true, Message: fmt.Sprintf(format, args...)}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

type counted struct {
	io.WriteCloser
	bytes *int64
}

func (c counted) Write(p []byte) (int, error) {
	n, err := c.WriteCloser.Write(p)
	*c.bytes += int64(n)
	return n, err
}
