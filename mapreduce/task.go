package mapreduce

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/engine"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format"
)

// Task is the map or reduce that is running. It starts in a fresh working folder that holds the job's shipped files,
// and what it prints goes to its log. Only one goroutine at a time may call its methods or emit.
type Task struct {
	attempt *engine.Attempt
	// generated stands in for shipped files where a task has no folder of its own.
	generated map[string][]byte
	reader    *format.Reader // nil in a reduce
	output    record.Sink    // nil in a map of a job with reduces
	counters  map[[2]string]*Counter
	hasRows   bool // Rows has been called
	line      []byte
	err       error
}

// Context returns a context that is cancelled when the task is killed.
func (t *Task) Context() context.Context { return t.attempt.Context }

// Err returns the error with which the task is going to fail, such as a full disk, or nil. After such an error the
// task's input ends and what it emits is dropped. So you need to check Err only in a loop over something other than
// the input.
func (t *Task) Err() error { return t.err }

// Index returns the task's number among the job's maps or reduces, counted from 0.
func (t *Task) Index() int { return t.attempt.Task.Attempt.Task.Index }

// Maps returns the number of the job's map tasks.
func (t *Task) Maps() int { return t.attempt.Job.Maps }

// Property returns the value of one of the job's properties. If the job does not set it, Property returns its
// default, or "" if it has none.
func (t *Task) Property(name string) string { return property(t.attempt.Job.Properties, name) }

func property(p conf.Properties, name string) string {
	value, ok := p.Lookup(name)
	if known := conf.Known(name); !ok && known != nil {
		return known.Default
	}
	return value
}

// ReadFile returns the content of a shipped file.
func (t *Task) ReadFile(name string) ([]byte, error) {
	if content, ok := t.generated[name]; ok {
		return content, nil
	}
	return os.ReadFile(name)
}

// InputFile returns the absolute path or URL of the file that a map's current line is from.
// A member of an archive is named as if the archive were a folder.
func (t *Task) InputFile() string {
	if t.reader == nil || t.reader.Records() == 0 {
		return ""
	}
	return t.reader.Name()
}

// InputOffset returns the offset in bytes at which a map's current line starts in its file.
func (t *Task) InputOffset() int64 {
	if t.reader == nil {
		return 0
	}
	return t.reader.Offset()
}

// Status sets the text that is shown beside the task. It also keeps the task from timing out.
func (t *Task) Status(text string) { t.attempt.Status(text) }

// Progress reports which share of its work the task has done, from 0 to 1. Use it when the position in the input does
// not show that. It also keeps the task from timing out.
func (t *Task) Progress(fraction float64) { t.attempt.Progress(fraction) }

// Printf formats a line and writes it to the job's output, followed by a line ending. Only reduces and the maps of a
// map-only job may call it.
func (t *Task) Printf(format string, args ...any) {
	if t.output == nil {
		t.fail(errors.New("a map called Task.Printf, but only reduces and map-only jobs write output"))
		return
	}
	t.line = fmt.Appendf(t.line[:0], format, args...)
	t.fail(t.output.Put(t.line, nil))
}

// Counter is a number that Muster adds up over all of the job's successful tasks.
type Counter struct {
	task  *Task
	value int64
}

// Add adds n to the counter. It also keeps the task from timing out.
func (c *Counter) Add(n int64) {
	sum := c.value + n
	if (sum > c.value) != (n > 0) {
		c.task.fail(errors.New("a counter has passed the range of 64 bits: count in larger units"))
	}
	c.value = sum
	_ = c.task.attempt.Tick() // the task's input and output report a kill
}

// Counter returns the counter with these names. Look it up once, outside the loop over records.
func (t *Task) Counter(group, name string) *Counter {
	c := t.counters[[2]string{group, name}]
	if c == nil {
		c = &Counter{task: t}
		if t.counters == nil {
			t.counters = map[[2]string]*Counter{}
		}
		if t.err == nil {
			t.counters[[2]string{group, name}] = c
			t.fail(t.attempt.AddUser(group, name, 0))
		}
	}
	return c
}

func (t *Task) fail(err error) {
	if err != nil && t.err == nil {
		t.err = err
	}
}

// finish hands over the counters, and returns the first error of the task or else the function's own.
func (t *Task) finish(err error) error {
	for names, c := range t.counters {
		t.fail(t.attempt.AddUser(names[0], names[1], c.value))
	}
	t.fail(err)
	return t.err
}

func (t *Task) lines(yield func([]byte) bool) {
	for t.reader != nil && t.err == nil {
		line, ok := t.reader.Next()
		if !ok || !yield(line) {
			return
		}
		t.fail(t.attempt.Tick())
	}
}
