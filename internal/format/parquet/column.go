package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

// column reads one leaf, chunk after chunk. It holds one page, of which it decodes a batch of entries at a time.
type column struct {
	// name is that of the file's column that the leaf belongs to.
	name string
	leaf *node
	leafType
	memory *budget

	window window
	codec  format.CompressionCodec
	// unopened counts the chunk's entries in the pages after this one.
	unopened   int64
	page       page
	transcoder transcoder
	dictionary []row.Value
	// These hold the decompressed pages, and the text that their values were converted to.
	pageBytes, dictionaryBytes, batchText, dictionaryText []byte

	// The batch has a value and two levels for each entry, of which next is the first unread. A flat column needs no levels.
	values                   []row.Value
	repetitions, definitions []int32
	indexes                  []int32
	next                     int
	isFlat                   bool
}

func newColumn(top, leaf *node, file io.ReaderAt, dataEnd int64, memory *budget) (*column, error) {
	c := &column{
		name: top.name, leaf: leaf, isFlat: top == leaf, memory: memory,
		window: window{file: file, memory: memory, limit: dataEnd}, transcoder: transcoder{memory: memory},
	}
	var err error
	c.leafType, err = typeOf(leaf.element)
	return c, c.named(err)
}

func (c *column) setBatch(entries int) {
	c.values = make([]row.Value, 0, entries)
	c.repetitions, c.definitions, c.indexes = make([]int32, entries), make([]int32, entries), make([]int32, entries)
}

// named adds the column's name to an error.
func (c *column) named(err error) error {
	if err != nil {
		return fmt.Errorf("column %q: %w", c.name, err)
	}
	return nil
}

// open starts a chunk, and reads the first step of its bytes.
func (c *column) open(chunk *chunk, step int64) error {
	if chunk.Encryption != nil {
		return c.named(errEncrypted)
	}
	if chunk.Meta.Type != c.physical {
		return c.named(damaged("a row group has another type than the schema"))
	}
	c.codec, c.unopened, c.dictionary = chunk.Meta.Codec, chunk.Meta.Values, c.dictionary[:0]
	w := &c.window
	w.unread, w.offset, w.end, w.step = nil, chunk.start(), chunk.start()+chunk.Meta.Size, step
	return c.named(w.peek(1))
}

// hasMore reports whether the chunk has an unread entry.
func (c *column) hasMore() bool {
	return c.next < len(c.values) || c.page.entries > 0 || c.unopened > 0
}

// peek makes sure that the batch has an unread entry.
func (c *column) peek() error {
	if c.next < len(c.values) {
		return nil
	}
	return c.fill()
}

// fill decodes the next batch, which ends the life of the last one's texts.
func (c *column) fill() error {
	for c.page.entries == 0 {
		if c.unopened <= 0 {
			return c.named(damaged("it has fewer values than its row group has rows"))
		}
		if err := c.nextPage(); err != nil {
			return c.named(err)
		}
	}
	n := min(c.page.entries, cap(c.values))
	c.page.entries -= n
	c.values, c.next = c.values[:n], 0
	present, err := c.readLevels(n)
	if err == nil {
		err = c.readValues(c.values[:present], &c.batchText)
	}
	if err != nil {
		return c.named(err)
	}
	for i := n - 1; present <= i; i-- { // The values move up to their entries.
		if c.definitions[i] == c.leaf.definition {
			present--
			c.values[i] = c.values[present]
		} else {
			c.values[i] = row.Value{}
		}
	}
	return nil
}

// readLevels returns how many of the next n entries have a value.
func (c *column) readLevels(n int) (present int, _ error) {
	if c.leaf.repetition > 0 {
		if err := c.page.repetitions.read(c.repetitions[:n]); err != nil {
			return 0, err
		}
	}
	most := c.leaf.definition
	if most == 0 || c.isFlat && c.page.definitions.skipRepeats(most, n) {
		return n, nil
	}
	if err := c.page.definitions.read(c.definitions[:n]); err != nil {
		return 0, err
	}
	if slices.Max(c.definitions[:n]) > most {
		return 0, errLevels
	}
	for _, level := range c.definitions[:n] {
		if level == most {
			present++
		}
	}
	return present, nil
}

// readValues decodes the page's next values. Any text that is made for them goes in a buffer.
func (c *column) readValues(values []row.Value, text *[]byte) (err error) {
	if c.page.table != nil {
		return c.lookUp(values)
	}
	if c.page.plain, err = c.readPlain(values, c.page.plain); err != nil || c.convert == nil {
		return err
	}
	buffer := (*text)[:0]
	for i := range values {
		before := cap(buffer)
		if buffer, err = c.convert(&values[i], buffer); err != nil {
			return err
		}
		if cap(buffer) > before {
			if err := c.memory.take(int64(cap(buffer) - before)); err != nil {
				return err
			}
		}
	}
	*text = buffer
	return nil
}

func (c *column) lookUp(values []row.Value) error {
	table := c.page.table
	for part := range slices.Chunk(values, len(c.indexes)) {
		indexes := c.indexes[:len(part)]
		if err := c.page.indexes.read(indexes); err != nil {
			return err
		}
		for i, index := range indexes {
			if uint(index) >= uint(len(table)) {
				return damaged("a value is not in its dictionary")
			}
			part[i] = table[index]
		}
	}
	return nil
}

// readPlain fills values with stored numbers or bytes, and returns the data after them.
func (t *leafType) readPlain(values []row.Value, data []byte) ([]byte, error) {
	kind, width := t.kind, t.width
	if len(values)*width > len(data) {
		return nil, errShortPage
	}
	switch t.physical {
	case format.Int32, format.Float:
		for i := range values {
			values[i] = row.Value{Kind: kind, Bits: int64(int32(binary.LittleEndian.Uint32(data[4*i:])))}
		}
	case format.Int64, format.Double:
		for i := range values {
			values[i] = row.Value{Kind: kind, Bits: int64(binary.LittleEndian.Uint64(data[8*i:]))}
		}
	case format.Int96, format.FixedLenByteArray:
		for i := range values {
			values[i] = row.Value{Kind: kind, Text: data[i*width:][:width:width]}
		}
	default:
		for i := range values {
			if len(data) < 4 {
				return nil, errShortPage
			}
			end := 4 + int64(binary.LittleEndian.Uint32(data))
			if end > int64(len(data)) {
				return nil, errShortPage
			}
			values[i], data = row.Value{Kind: kind, Text: data[4:end:end]}, data[end:]
		}
	}
	return data[len(values)*width:], nil
}
