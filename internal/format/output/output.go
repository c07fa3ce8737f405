// Package output writes what a task adds to its job's output.
package output

import (
	"errors"
	"io"
	"os"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/row"
)

// Sink is one of a job's outputs. It keeps nothing that it is given.
type Sink interface {
	// Put adds a line: the key, the separator and the value. A nil value means a line that is only its key.
	// A format of tables makes a row of the line.
	Put(key, value []byte) error
	// PutRow adds a row, with a value for each column. As text it is a line of the values, with separators between them.
	// It is fastest if the caller passes the same columns each time, and the caller must not change that slice.
	PutRow(columns []row.Column, values []row.Value) error
}

// Task is what a [Writer] needs of its attempt.
type Task struct {
	Properties conf.Properties
	// Part is the name of the task's file in each folder, without a suffix.
	Part string
	// Create makes a file in the attempt's output.
	Create func(name string) (io.WriteCloser, error)
}

// Writer writes one task's parts.
type Writer struct {
	task  Task
	main  *stream
	bytes int64
}

// NewWriter returns the Writer of a task.
func NewWriter(t Task) *Writer {
	w, p := &Writer{task: t}, t.Properties
	var codec *content.Codec
	name := t.Part
	if conf.OutputCompress.Get(p) && conf.OutputFormat.Get(p) != conf.NullOutput {
		codec = content.CodecNamed(conf.OutputCodec.Get(p))
		name += codec.Suffix
	}
	w.main = newStream(func() (io.WriteCloser, error) { return w.create(name) }, codec, conf.OutputSeparator.Get(p))
	return w
}

// Output returns the output with that name, which is a folder inside the main output. The main output is named "".
func (w *Writer) Output(string) Sink { return lines{w.main} }

type lines struct{ *stream }

func (lines) PutRow([]row.Column, []row.Value) error { return errors.ErrUnsupported }

// Close completes the parts. It must be called once, also after an error.
func (w *Writer) Close() error { return w.main.close(!conf.LazyOutput.Get(w.task.Properties)) }

// Bytes returns the size of what was stored, which is final after Close.
func (w *Writer) Bytes() int64 { return w.bytes }

func (w *Writer) create(name string) (file io.WriteCloser, err error) {
	switch pipe := conf.OutputPipe.Get(w.task.Properties); {
	case conf.OutputFormat.Get(w.task.Properties) == conf.NullOutput:
		return nopCloser{io.Discard}, nil
	case pipe != "":
		file, err = os.OpenFile(pipe, os.O_WRONLY, 0)
	default:
		file, err = w.task.Create(name)
	}
	if err != nil {
		return nil, err
	}
	return counted{file, &w.bytes}, nil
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
