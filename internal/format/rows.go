package format

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/storage"
)

// Wanted is a column that a job asks for.
type Wanted struct {
	Name string
	// Optional means that a file may lack the column, whose values are then Null.
	Optional bool
}

// Select makes the reader take every file for a table, and names the columns of [Reader.NextRow].
// Call it before the first read.
func (r *Reader) Select(columns []Wanted) { r.wanted, r.asRows = columns, true }

// wantedBy reads [conf.InputColumns], where a question mark ends the name of an optional column.
func wantedBy(p conf.Properties) (wanted []Wanted) {
	for _, name := range conf.InputColumns.Get(p) {
		name, isOptional := strings.CutSuffix(name, "?")
		wanted = append(wanted, Wanted{name, isOptional})
	}
	return wanted
}

// table is what a format of tables gives for one piece. It may also be an [io.Closer].
type table interface {
	row.Reader
	// Offset is [Reader.Offset].
	Offset() int64
}

// textTable is a table whose rows are text.
type textTable interface {
	// Text returns the row last read as the file has it, without its line end.
	Text() []byte
}

// looseTable is a table whose rows each name their own columns, as JSON lines do.
type looseTable interface {
	textTable
	// Has reports whether any row so far has had the wanted column with that index.
	Has(column int) bool
	// RowNames returns the names in the row last read. It is called only if no columns are wanted.
	RowNames() []string
}

// rowDecoder gives a table's rows the columns that the job expects, whichever way each file has them.
type rowDecoder struct {
	table
	// names are those of values. order, if set, holds for each the index among the table's own values, or -1.
	names  []string
	order  []int
	values []row.Value
	// fromFolders holds the values that the names of folders give, by their index in values.
	fromFolders []folderValue
	// required holds the indexes of columns that some row of a looseTable must have.
	required []int
	hasRows  bool
	// passesText means that rows are JSON objects already. asJSON means that Next returns each row as one.
	passesText, asJSON bool
	encoder            *row.JSONEncoder
	line               []byte
}

type folderValue struct {
	index int
	value row.Value
}

func (r *Reader) openRows() error {
	names := make([]string, len(r.wanted))
	for i, want := range r.wanted {
		names[i] = want.Name
	}
	t, err := r.openTable(names)
	if err != nil {
		return err
	}
	d := &rowDecoder{table: t, names: names, asJSON: !r.asRows}
	r.decoder, r.rows = d, d
	folders := folderColumns(r.file.URL.Path)
	if len(names) > 0 {
		return d.takeWanted(r.wanted, folders, r.file.Piece.Start == 0)
	}
	var spellings []string
	_ = json.Unmarshal([]byte(conf.InputSpellings.Get(r.props)), &spellings) // Without them, each file keeps its own.
	d.takeAll(spellings, folders)
	return nil
}

// takeWanted finds each wanted column in the file or else in its path.
func (d *rowDecoder) takeWanted(wanted []Wanted, folders []folderColumn, isFirstPiece bool) error {
	own := d.Names()
	_, isLoose := d.table.(looseTable)
	for i, want := range wanted {
		isWanted := func(name string) bool { return row.SameName(name, want.Name) }
		folder := slices.IndexFunc(folders, func(c folderColumn) bool { return isWanted(c.name) })
		switch {
		case slices.ContainsFunc(own, isWanted):
		case folder >= 0:
			d.fromFolders = append(d.fromFolders, folderValue{i, folders[folder].value})
		case want.Optional:
		case isLoose && isFirstPiece:
			d.required = append(d.required, i)
		case len(own) > 0:
			return fmt.Errorf("it has no column %q; its columns are %s", want.Name, listNames(own))
		}
	}
	return nil
}

func listNames(names []string) string {
	const most = 30
	list := fmt.Sprintf("%q", names[:min(len(names), most)])
	list = strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`)
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return list
}

// takeAll puts the file's columns in the order of spellings, and adds those of its path.
func (d *rowDecoder) takeAll(spellings []string, folders []folderColumn) {
	own := d.Names()
	_, d.passesText = d.table.(looseTable)
	d.names, d.order = respell(own, spellings)
	for _, folder := range folders {
		if !slices.ContainsFunc(own, func(name string) bool { return row.SameName(name, folder.name) }) {
			d.fromFolders = append(d.fromFolders, folderValue{len(d.names), folder.value})
			d.names, d.order = append(d.names, folder.name), append(d.order, -1)
		}
	}
	d.values = make([]row.Value, len(d.names))
}

// respell returns a file's names as the job spells and orders them, and the index of each in the file.
// Names that the job does not know come last, and so do those that only their letter case tells apart.
func respell(own, spellings []string) (names []string, order []int) {
	const ambiguous = -1
	fold := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	indexes := make(map[string]int, len(own))
	for i, name := range own {
		if _, isRepeat := indexes[fold(name)]; isRepeat {
			i = ambiguous
		}
		indexes[fold(name)] = i
	}
	names, order = make([]string, 0, len(own)), make([]int, 0, len(own))
	isTaken := make([]bool, len(own))
	for _, name := range spellings {
		if i, ok := indexes[fold(name)]; ok && i != ambiguous && !isTaken[i] {
			names, order, isTaken[i] = append(names, name), append(order, i), true
		}
	}
	for i, name := range own {
		if !isTaken[i] {
			names, order = append(names, name), append(order, i)
		}
	}
	return names, order
}

func (d *rowDecoder) Next() ([]byte, error) {
	values, err := d.table.Next()
	if err != nil {
		return nil, d.checkEnd(err)
	}
	d.hasRows = true
	if d.order == nil {
		d.values = values
	}
	for i, from := range d.order {
		if from >= 0 {
			d.values[i] = values[from]
		} else {
			d.values[i] = row.Value{}
		}
	}
	for _, folder := range d.fromFolders {
		if d.values[folder.index].Kind == row.Null {
			d.values[folder.index] = folder.value
		}
	}
	if !d.asJSON {
		return nil, nil
	}
	return d.object(), nil
}

// checkEnd keeps a misspelt column from passing for one that is null in every row.
func (d *rowDecoder) checkEnd(err error) error {
	for _, i := range d.required {
		if err == io.EOF && d.hasRows && !d.table.(looseTable).Has(i) { //nolint:errorlint // Only the plain end counts.
			return fmt.Errorf("none of its rows has the column %q: check the spelling, or make the column optional", d.names[i])
		}
	}
	return err
}

// object returns the current row as JSON.
func (d *rowDecoder) object() []byte {
	if d.passesText {
		return d.withFolders(bytes.TrimSpace(d.table.(looseTable).Text()))
	}
	if d.encoder == nil {
		d.encoder = row.NewJSONEncoder(d.names)
	}
	d.line = d.encoder.Append(d.line[:0], d.values)
	return d.line
}

// withFolders adds the folders' columns to an object that lacks them.
func (d *rowDecoder) withFolders(object []byte) []byte {
	if len(d.fromFolders) == 0 {
		return object
	}
	own := d.table.(looseTable).RowNames()
	d.line = append(d.line[:0], object[:len(object)-1]...)
	isEmpty := len(own) == 0
	for i, name := range d.names {
		if slices.ContainsFunc(own, func(own string) bool { return row.SameName(own, name) }) {
			continue
		}
		if !isEmpty {
			d.line = append(d.line, ',')
		}
		d.line, isEmpty = d.values[i].AppendJSON(append(row.AppendJSONString(d.line, []byte(name)), ':')), false
	}
	d.line = append(d.line, '}')
	return d.line
}

// text returns the current row for a message.
func (d *rowDecoder) text() []byte {
	if t, ok := d.table.(textTable); ok {
		return t.Text()
	}
	if len(d.values) != len(d.names) {
		return nil
	}
	return d.object()
}

// KeyValue makes the row the key, as it would be after a mapper that copies its input.
func (d *rowDecoder) KeyValue(record []byte) (key, value []byte) { return record, []byte{} }

func (d *rowDecoder) Close() error {
	if closer, ok := d.table.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// NoteSpellings records in p the columns of these files, which are the first of each input. A command then finds a
// column under one name, even if later files have it in other letter case. What cannot be read is left to the maps.
func NoteSpellings(ctx context.Context, store storage.FileSystem, firsts []File, p conf.Properties) {
	var spellings []string
	for _, f := range firsts {
		r := Open(ctx, store, single(f.Piece(0, f.Size)), p, ReadOptions{SampleBytes: 1})
		if r.mayHaveRows(f) && r.NextPiece() && r.rows != nil {
			spellings = append(spellings, r.rows.Names()...)
		}
		r.Close()
	}
	if list, _ := json.Marshal(spellings); len(spellings) > 0 && len(list) <= maxSpellingBytes {
		conf.InputSpellings.Set(p, string(list))
	}
}

// maxSpellingBytes keeps the property, which commands also get in their environment, small.
const maxSpellingBytes = 16 << 10

// mayHaveRows spares a job over plain lines the opening of a file.
func (r *Reader) mayHaveRows(f File) bool {
	return slices.Contains(conf.TableInputs, r.formatOf(f.Piece(0, 0))) || strings.HasSuffix(strings.ToLower(f.URL.Path), ".parquet")
}
