package parquet

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/muster-mr/muster/internal/format/row"
)

// Options say what to read of a file. The zero value reads all of it.
type Options struct {
	// Columns names the wanted columns.
	Columns []string
	// Takes, if set, chooses row groups by the offsets of their first byte and of the byte after their last.
	// All lie within the file.
	Takes func(start, end int64) bool
	// MaxRowBytes, if set, bounds the text of a row's values.
	MaxRowBytes int
	// Progress, if set, is called every few hundred rows with the offset that stands for the share of the file behind them.
	Progress func(offset int64)
}

const (
	// A column decodes up to batchEntries entries at once, and fewer if all columns together would exceed allBatches.
	batchEntries = 512
	allBatches   = 1 << 17
	// The wanted chunks of a row group share windowBytes, by their sizes. One chunk is read in steps of at most maxStep.
	windowBytes = 64 << 20
	maxStep     = 16 << 20
)

// Reader is a [row.Reader] of a file's row groups.
type Reader struct {
	options Options
	names   []string
	// wanted has the node of each value, or nil for a column that the file lacks, and flat its column if it is flat.
	wanted []*node
	flat   []*column
	// repeats pairs each later mention of a column with its first.
	repeats [][2]int
	nested  assembler
	// columns are the readers of the wanted leaves, in the file's order.
	columns []*column
	values  []row.Value

	// groups are those not yet begun. In group, the current one, left rows are unread.
	groups []placedGroup
	group  placedGroup
	left   int64
	err    error
}

// Open reads a file's footer. The Reader then reads from file on one goroutine, mostly forwards.
func Open(file io.ReaderAt, size int64, options Options) (*Reader, error) {
	return open(file, size, options, &budget{limit: maxPageMemory})
}

func open(file io.ReaderAt, size int64, options Options, memory *budget) (*Reader, error) {
	footer, dataEnd, err := readFooter(file, size)
	if err != nil {
		return nil, err
	}
	tops, leaves, err := parseSchema(footer.Schema)
	if err != nil {
		return nil, err
	}
	r := &Reader{options: options, names: make([]string, len(tops))}
	r.nested = assembler{columns: make([]*column, len(leaves)), limit: cmp.Or(options.MaxRowBytes, math.MaxInt32)}
	for i, top := range tops {
		r.names[i] = top.name
	}
	if r.groups, err = footer.place(dataEnd, len(leaves)); err != nil {
		return nil, err
	}
	if options.Takes != nil {
		r.groups = slices.Clone(slices.DeleteFunc(r.groups, func(g placedGroup) bool { return !options.Takes(g.start, g.end) }))
	}
	if err := r.want(tops); err != nil {
		return nil, err
	}
	for i, top := range r.wanted {
		if top == nil {
			continue
		}
		for _, leaf := range leaves[top.first:top.end] {
			c, err := newColumn(top, leaf, file, dataEnd, memory)
			if err != nil {
				return nil, err
			}
			r.nested.columns[leaf.first], r.columns = c, append(r.columns, c)
			if c.isFlat {
				r.flat[i] = c
			}
		}
	}
	slices.SortFunc(r.columns, func(a, b *column) int { return a.leaf.first - b.leaf.first })
	for _, c := range r.columns {
		c.setBatch(min(batchEntries, max(8, allBatches/len(r.columns))))
	}
	return r, nil
}

// want finds the wanted columns among the file's.
func (r *Reader) want(tops []*node) error {
	indexes, err := row.Match(r.options.Columns, r.names)
	if err != nil {
		return err
	}
	r.wanted, r.flat, r.values = make([]*node, len(indexes)), make([]*column, len(indexes)), make([]row.Value, len(indexes))
	firsts := map[int]int{}
	for i, index := range indexes {
		if first, isRepeat := firsts[index]; isRepeat {
			r.repeats = append(r.repeats, [2]int{i, first})
		} else if index >= 0 {
			r.wanted[i], firsts[index] = tops[index], i
		}
	}
	return nil
}

// Names implements [row.Reader].
func (r *Reader) Names() []string { return r.names }

// Columns describes the values of a Reader that was opened for all columns.
func (r *Reader) Columns() []row.Column {
	columns := make([]row.Column, len(r.names))
	for i, name := range r.names {
		columns[i] = row.Column{Name: name, Kind: row.Nested}
		if r.flat[i] != nil {
			columns[i].Kind, columns[i].InNanos = r.flat[i].kind, r.flat[i].inNanos
		}
	}
	return columns
}

// Offset returns the number in the file of the row last read, from 0.
func (r *Reader) Offset() int64 { return r.group.before + r.group.Rows - r.left - 1 }

// Next implements [row.Reader]. Every error ends the reading.
func (r *Reader) Next() ([]row.Value, error) {
	if r.left%batchEntries == 0 && r.err == nil {
		r.err = r.advance()
	}
	if r.err != nil {
		return nil, r.err
	}
	r.left--
	r.nested.text = r.nested.text[:0]
	size := 0
	for i, c := range r.flat {
		if c == nil || c.next == len(c.values) {
			if r.err = r.readSlowly(i); r.err != nil {
				return nil, r.err
			}
		} else {
			r.values[i] = c.values[c.next]
			c.next++
		}
		size += len(r.values[i].Text)
	}
	if size > r.nested.limit {
		r.err = tooLong(r.nested.limit)
		return nil, r.err
	}
	for _, pair := range r.repeats {
		r.values[pair[0]] = r.values[pair[1]]
	}
	return r.values, nil
}

// readSlowly sets a value that is not in a flat column's batch.
func (r *Reader) readSlowly(i int) error {
	r.values[i] = row.Value{}
	if c := r.flat[i]; c != nil {
		if err := c.fill(); err != nil {
			return err
		}
		r.values[i], c.next = c.values[0], 1
		return nil
	}
	if r.wanted[i] == nil {
		return nil
	}
	start := len(r.nested.text)
	isPresent, err := r.nested.value(r.wanted[i])
	if text := r.nested.text; isPresent {
		r.values[i] = row.Value{Kind: row.Nested, Text: text[start:len(text):len(text)]}
	}
	return err
}

// advance reports progress and, at the end of a row group, opens the next.
func (r *Reader) advance() error {
	if g := r.group; r.options.Progress != nil && g.Rows > 0 {
		r.options.Progress(g.end - int64(float64(g.end-g.start)*float64(r.left)/float64(g.Rows)))
	}
	if r.left > 0 {
		return nil
	}
	if i := slices.IndexFunc(r.columns, (*column).hasMore); i >= 0 {
		return r.columns[i].named(damaged("it has more values than its row group has rows"))
	}
	if len(r.groups) == 0 {
		return io.EOF
	}
	r.group, r.groups = r.groups[0], r.groups[1:]
	r.left = r.group.Rows
	total := 1.0
	for _, c := range r.columns {
		total += float64(r.group.Chunks[c.leaf.first].Meta.Size)
	}
	for _, c := range r.columns {
		chunk := &r.group.Chunks[c.leaf.first]
		if err := c.open(chunk, min(maxStep, int64(float64(chunk.Meta.Size)*windowBytes/total))); err != nil {
			return err
		}
	}
	return nil
}
