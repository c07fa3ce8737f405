package mapreduce

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/mapreduce/internal/shape"
)

// Output returns a function that writes a value of any type to the job's output. A reduce, or the map of a map-only
// job, may use it instead of emit. Call Output once, before the loop.
//
// Under -outputformat csv, jsonl or parquet the value becomes a row, whose columns are named as for [Rows]. Otherwise
// it becomes a line with tabs between the fields. In a chain, the next job reads such rows with Rows.
func Output[T any](t *Task, columns ...string) func(T) { return NamedOutput[T](t, "", columns...) }

// NamedOutput is like [Output], but writes to the folder of that name inside the job's output. Every map may use it.
func NamedOutput[T any](t *Task, name string, columns ...string) func(T) {
	writer, put, err := t.openOutput(reflect.TypeFor[T](), name, columns)
	if err != nil {
		t.fail(misuse("Output[%v]: %v", reflect.TypeFor[T](), err))
		return func(T) {}
	}
	current := new(T)
	return func(v T) {
		*current = v
		values, err := writer.Row(unsafe.Pointer(current))
		if err == nil {
			err = put(values)
		}
		t.fail(err)
	}
}

func (t *Task) openOutput(rowType reflect.Type, name string, columns []string) (*shape.Writer, func([]row.Value) error, error) {
	described, err := shape.Of(rowType)
	if err != nil {
		return nil, nil, err
	}
	p := t.attempt.Job.Properties
	isLinked := conf.ChainLink.Get(p)
	if isLinked && name != "" {
		return nil, nil, misuse("the output %q would be lost, since a chain keeps only that of its last job: run this job on its own", name)
	}
	writer, err := described.Writer(columns, !isLinked && !output.IsTable(p))
	if err != nil {
		return nil, nil, err
	}
	sink := t.attempt.Output(name)
	if !isLinked {
		sink.Expect(writer.Columns)
		return writer, func(values []row.Value) error { return sink.PutRow(writer.Columns, values) }, nil
	}
	var names []string
	for _, column := range writer.Columns {
		names = append(names, column.Name)
	}
	encoder := row.NewJSONEncoder(names)
	return writer, func(values []row.Value) error {
		t.line = encoder.Append(t.line[:0], values)
		return sink.Put(t.line, nil)
	}, nil
}

// writer returns the emit function that writes the job's output.
func (j *Job[K, V]) writer(t *Task, out record.Sink) func(K, V) {
	t.output = out
	p := t.attempt.Job.Properties
	if !output.WantsRows(p) {
		return emitter(t, out, j.Key.printer(), j.Value.printer())
	}
	keyColumns, keyValues := j.Key.columns(t, "key", !output.IsTable(p))
	valueColumns, valueValues := j.Value.columns(t, "value", !output.IsTable(p))
	columns, sink := joinColumns(keyColumns, valueColumns), t.attempt.Output("")
	sink.Expect(columns)
	var values []row.Value
	return func(k K, v V) {
		values = append(append(values[:0], keyValues(k)...), valueValues(v)...)
		if t.err == nil {
			t.fail(sink.PutRow(columns, values))
		}
	}
}

// columns returns the columns of a key or a value in a table, and the function that fills them.
func (c Codec[T]) columns(t *Task, name string, isText bool) ([]row.Column, func(T) []row.Value) {
	described, err := shape.Of(reflect.TypeFor[T]())
	if err != nil || c.Text != nil && !c.isStandard {
		text, values := c.printer(), make([]row.Value, 1)
		return []row.Column{{Name: name}}, func(v T) []row.Value {
			values[0] = row.Value{Kind: row.String, Text: text(v)}
			return values
		}
	}
	writer, current := described.FieldWriter(name, isText), new(T)
	return writer.Columns, func(v T) []row.Value {
		*current = v
		values, err := writer.Row(unsafe.Pointer(current))
		t.fail(err)
		return values
	}
}

// joinColumns puts key_ or value_ before the names that both sides have.
func joinColumns(key, value []row.Column) []row.Column {
	columns := slices.Concat(key, value)
	for i, k := range key {
		for j, v := range value {
			if row.SameName(k.Name, v.Name) {
				columns[i].Name, columns[len(key)+j].Name = "key_"+k.Name, "value_"+v.Name
			}
		}
	}
	return columns
}
