package output

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/row"
)

// table is the [Sink] of one output: the main one, or a named one.
type table struct {
	*Writer
	// folder is empty for the main output, and otherwise ends in a slash.
	folder string
	// declared is nil if the rows decide the columns.
	declared []column
	// schema has the columns of the files. Rows of JSON have their own, unless some are declared.
	schema
	hasRows bool
	// expected has the columns of a Go job's type.
	expected []column

	// The rest describes the columns of the last row, which the next will mostly share.
	last []row.Column
	// partitions has the position in the row of each partition column, and places the index in columns of each
	// position. Both use -1 for none.
	partitions, places []int
	encoder            *row.JSONEncoder
}

func newTable(w *Writer, folder string) *table {
	t := &table{Writer: w, folder: folder}
	// A Go job's named outputs have types of their own.
	if folder == "" || w.named {
		t.declared = w.declared
		for _, c := range w.storedColumns() {
			_, _ = t.add(c) // There are too few to pass the limit.
		}
	}
	return t
}

func (t *table) Put(key, value []byte) error {
	if t.err != nil {
		return t.err
	}
	line := key
	if len(value) > 0 || value != nil && !isTable(t.format) && !t.named {
		t.line = append(append(append(t.line[:0], key...), t.separator...), value...)
		line = t.line
	}
	if !t.named || t.folder != "" {
		return t.keep(t.putLine(line))
	}
	name, rest, isNamed := bytes.Cut(line, t.parser.separator)
	if !isNamed {
		name, rest = nil, line
	}
	to := t.tables[string(name)]
	if to == nil {
		to = t.table(string(name))
	}
	return t.keep(to.putLine(rest))
}

func (t *table) putLine(line []byte) error {
	switch {
	case t.err != nil:
		return t.err
	case !isTable(t.format) && len(t.partitionBy) == 0:
		t.path = append(t.path[:0], t.folder...)
		return t.store(line)
	case isTable(t.format) && len(line) == 0:
		return nil
	}
	// Streaming leaves a separator after a line of text that had none.
	columns, values, err := t.parser.parse(bytes.TrimSuffix(line, t.parser.separator), t.declared)
	if err != nil {
		return err
	}
	return t.putRow(columns, values, line)
}

func (t *table) PutRow(columns []row.Column, values []row.Value) error {
	if t.err != nil {
		return t.err
	}
	if !isTable(t.format) {
		t.line = t.line[:0]
		for i := range values {
			if i > 0 {
				t.line = append(t.line, t.separator...)
			}
			t.line = values[i].AppendField(t.line)
		}
	}
	return t.keep(t.putRow(columns, values, t.line))
}

func (t *table) Expect(columns []row.Column) {
	t.expected = nil
	for _, c := range columns {
		t.expected = append(t.expected, column{Name: c.Name, Seen: leastKinds(c.Kind)})
	}
}

// emptyColumns returns the columns of a part without rows, as far as they are known.
func (t *table) emptyColumns() []column {
	if t.declared != nil {
		return t.columns
	}
	return t.expected
}

// putRow stores a row. line is its form as text, which keeps the partition columns, since it has no names.
func (t *table) putRow(columns []row.Column, values []row.Value, line []byte) (err error) {
	if t.places == nil || !slices.Equal(columns, t.last) {
		if err := t.arrange(columns); err != nil {
			return err
		}
	}
	t.path = append(t.path[:0], t.folder...)
	for i, position := range t.partitions {
		t.scratch = t.scratch[:0]
		if position >= 0 {
			t.scratch = values[position].AppendText(t.scratch)
		}
		t.path, err = appendPartition(t.path, t.partitionBy[i], t.scratch)
		if err != nil {
			return err
		}
	}
	if !isTable(t.format) {
		return t.store(line)
	}
	if err := t.encode(columns, values); err != nil {
		return err
	}
	return t.store(t.record)
}

// arrange works out where the values of rows with these columns go, and adds the columns that are new.
func (t *table) arrange(columns []row.Column) (err error) {
	t.last, t.places = append(t.last[:0], columns...), make([]int, len(columns))
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	if len(t.partitionBy) > 0 {
		t.partitions, err = row.Match(t.partitionBy, names)
		if err != nil {
			return refusef("a row cannot be partitioned: %v", err)
		}
	}
	for i, position := range t.partitions {
		t.report.Partitions[i] = t.report.Partitions[i] || position >= 0
	}
	if !isTable(t.format) {
		return nil
	}
	if t.format == conf.JSONOutput && t.declared == nil {
		t.schema = schema{}
	}
	for i, c := range columns {
		_, isKnown := t.index[c.Name]
		switch {
		case slices.Contains(t.partitions, i):
			t.places[i] = -1
		case !isKnown && t.declared != nil:
			return refusef("a row has the column %q, which %s does not name: add it there, or leave it out of the row", c.Name, conf.OutputColumns.Name())
		default:
			t.places[i], err = t.add(column{Name: c.Name, Seen: leastKinds(c.Kind)})
			if err != nil {
				return err
			}
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return refusef("a row has two columns of one name, among %.200q: rename one of them", names)
	}
	if t.format == conf.JSONOutput {
		t.encoder = row.NewJSONEncoder(namesOf(t.columns))
	}
	return nil
}

func namesOf(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// encode leaves a row in record: as a line of JSON, or as the values that [decodeRow] reads.
func (t *table) encode(columns []row.Column, values []row.Value) (err error) {
	t.record = t.record[:0]
	if t.encoder != nil {
		t.values = append(t.values[:0], make([]row.Value, len(t.columns))...)
	}
	for i, place := range t.places {
		v := values[i]
		if place < 0 || v.Kind == row.Null {
			continue
		}
		c := &t.columns[place]
		if c.declared != row.Null {
			v, err = convert(v, c.declared, nil)
			if err != nil {
				return refusef("the output's column %q: %v", c.Name, err)
			}
			if v.Kind == row.Time && t.format == conf.ParquetOutput {
				c.Seen |= kindsOfTime(&v) & fine // A declared time never becomes text.
			}
		} else if t.format == conf.ParquetOutput {
			c.Seen |= kindsOf(&v, columns[i].Kind)
		}
		if t.encoder != nil {
			t.values[place] = v
			continue
		}
		t.record = append(binary.AppendUvarint(t.record, uint64(place)), byte(v.Kind))
		if hasBits(v.Kind) {
			t.record = binary.LittleEndian.AppendUint64(t.record, uint64(v.Bits))
		} else {
			t.record = append(binary.AppendUvarint(t.record, uint64(len(v.Text))), v.Text...)
		}
	}
	if t.encoder != nil {
		t.record = t.encoder.Append(t.record, t.values)
	}
	return nil
}

func hasBits(kind row.Kind) bool { return kind == row.Int || kind == row.Float || kind == row.Bool }

// decodeRow fills values, which has a place for each column, from a record of the spool.
func decodeRow(values []row.Value, record []byte) {
	clear(values)
	for len(record) > 0 {
		place, n := binary.Uvarint(record)
		v := &values[place]
		v.Kind, record = row.Kind(record[n]), record[n+1:]
		if hasBits(v.Kind) {
			v.Bits, record = int64(binary.LittleEndian.Uint64(record)), record[8:]
			continue
		}
		size, n := binary.Uvarint(record)
		v.Text, record = record[n:][:size], record[n:][size:]
	}
}

// store adds a record to the part in the folder at path.
func (t *table) store(record []byte) error {
	t.hasRows = true
	if len(t.path) == 0 && !hasHeader(t.format) {
		return t.main.Put(record, nil)
	}
	id, isKnown := t.folderIDs[string(t.path)]
	if !isKnown {
		if len(t.folders) == maxFolders {
			return refusef("a task wrote to more than %d folders: partition by a column with fewer values, or use more tasks", maxFolders)
		}
		path := string(t.path)
		id, t.folders = uint32(len(t.folders)), append(t.folders, folder{path, t})
		t.folderIDs[path] = id
	}
	return t.spool.put(id, record)
}
