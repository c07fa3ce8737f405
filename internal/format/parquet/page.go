package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

// page is the unread part of a data page. Each of its entries has two levels, and a value if it is not null.
type page struct {
	entries                  int
	repetitions, definitions runs
	// The values are indexes into table if there is one, and plain otherwise.
	table   []row.Value
	indexes runs
	plain   []byte
}

var booleans = []row.Value{{Kind: row.Bool}, {Kind: row.Bool, Bits: 1}}

// nextPage reads on to the next data page.
func (c *column) nextPage() error {
	header, stored, err := c.window.nextPage()
	if err != nil {
		return err
	}
	size := int(header.UncompressedPageSize)
	switch {
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
		return c.readDictionary(header.DictionaryPageHeader.V, stored, size)
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return c.openPageV1(header.DataPageHeader.V, stored, size)
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return c.openPageV2(header.DataPageHeaderV2.V, stored, size)
	case header.Type == format.IndexPage:
		return nil
	}
	return damaged("a page is of no known type")
}

// decompress returns a page's content, which is in buffer unless it was stored as it is.
func (c *column) decompress(buffer *[]byte, stored []byte, size int) ([]byte, error) {
	if c.codec == format.Uncompressed {
		return stored, nil
	}
	if err := resize(c.memory, buffer, int64(size), 1); err != nil {
		return nil, err
	}
	return *buffer, decompress(c.codec, *buffer, stored)
}

func (c *column) readDictionary(header format.DictionaryPageHeader, stored []byte, size int) error {
	data, err := c.decompress(&c.dictionaryBytes, stored, size)
	if err != nil {
		return err
	}
	isPlain := header.Encoding == format.Plain || header.Encoding == format.PlainDictionary //nolint:staticcheck // Old files have it.
	if !isPlain || len(c.dictionary) > 0 || header.NumValues < 0 || int(header.NumValues) > 8*len(data) {
		return damaged("a dictionary has a wrong header")
	}
	if c.codec == format.Uncompressed { // The window moves on.
		if err := resize(c.memory, &c.dictionaryBytes, int64(len(data)), 1); err != nil {
			return err
		}
		data = c.dictionaryBytes[:copy(c.dictionaryBytes, data)]
	}
	if err := resize(c.memory, &c.dictionary, int64(header.NumValues), int64(unsafe.Sizeof(row.Value{}))); err != nil {
		return err
	}
	if err := c.openValues(format.Plain, data, 0); err != nil {
		return err
	}
	return c.readValues(c.dictionary, &c.dictionaryText)
}

func (c *column) openPageV1(header format.DataPageHeader, stored []byte, size int) error {
	data, err := c.decompress(&c.pageBytes, stored, size)
	if err != nil {
		return err
	}
	if c.page.repetitions, data, err = cutLevels(data, c.leaf.repetition, header.RepetitionLevelEncoding); err != nil {
		return err
	}
	if c.page.definitions, data, err = cutLevels(data, c.leaf.definition, header.DefinitionLevelEncoding); err != nil {
		return err
	}
	return c.openValues(header.Encoding, data, header.NumValues)
}

// cutLevels takes levels up to most from the start of a page. Levels that can only be zero are not stored.
func cutLevels(data []byte, most int32, encoding format.Encoding) (levels runs, rest []byte, _ error) {
	switch {
	case most == 0:
		return runs{}, data, nil
	case encoding != format.RLE:
		return levels, nil, fmt.Errorf("its levels are encoded as %v, which Muster cannot read: write it again with a newer program", encoding)
	case len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4):
		return levels, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return levelRuns(data[4:end], most), data[end:], nil
}

func levelRuns(data []byte, most int32) runs {
	return runs{data: data, width: uint(bits.Len32(uint32(most)))}
}

// openPageV2 opens a page whose levels are not compressed with its values.
func (c *column) openPageV2(header format.DataPageHeaderV2, stored []byte, size int) (err error) {
	middle := int64(header.RepetitionLevelsByteLength)
	end := middle + int64(header.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > int64(min(len(stored), size)) {
		return errShortPage
	}
	c.page.repetitions = levelRuns(stored[:middle], c.leaf.repetition)
	c.page.definitions = levelRuns(stored[middle:end], c.leaf.definition)
	data := stored[end:]
	if header.IsCompressed.V || !header.IsCompressed.Valid {
		if data, err = c.decompress(&c.pageBytes, data, size-int(end)); err != nil {
			return err
		}
	}
	return c.openValues(header.Encoding, data, header.NumValues)
}

func (c *column) openValues(encoding format.Encoding, data []byte, entries int32) (err error) {
	if entries < 0 || int64(entries) > c.unopened {
		return damaged("its pages have more values than the footer says")
	}
	c.unopened -= int64(entries)
	p := &c.page
	p.entries, p.table, p.indexes, p.plain = int(entries), nil, runs{}, nil
	switch isBool := c.physical == format.Boolean; {
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // Old files have it.
		if p.table = c.dictionary; len(data) > 0 {
			p.indexes = runs{data: data[1:], width: uint(data[0])}
		}
	case encoding == format.Plain && isBool:
		p.table, p.indexes = booleans, packedRun(data, 1)
	case encoding == format.RLE && isBool:
		if p.table = booleans; len(data) > 0 {
			p.indexes, _, err = cutLevels(data, 1, encoding)
		}
	case encoding == format.Plain:
		p.plain = data
	default:
		p.plain, err = c.transcoder.toPlain(encoding, c.leafType, data, p.entries)
	}
	return err
}
