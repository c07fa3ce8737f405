package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/muster-mr/muster/internal/format/row"
)

const (
	// A page ends at this many bytes or rows.
	pageBytes = 1 << 20
	pageRows  = 20_000
	// A chunk of text goes on without its dictionary once that has this many entries, or fills a page.
	dictionaryEntries = 1 << 14
	// entryOverhead is about what a map takes for an entry, besides the key's bytes.
	entryOverhead = 48
	// maxBoundBytes keeps long texts out of the footer.
	maxBoundBytes = 256
)

// chunkWriter gathers the pages of one column, for one row group.
type chunkWriter struct {
	field
	codec Codec

	// The open page has a level for each row, and for each that is not null a plain value or a dictionary's index.
	levels  []byte
	plain   []byte
	indexes []int32

	entries    map[string]int32
	dictionary []byte
	// isPlain means that the dictionary is full.
	isPlain bool

	pages                [][]byte
	stored, uncompressed int
	rows, nulls          int64
	bounds               bounds
}

func (c *chunkWriter) size() int {
	page := cap(c.levels) + cap(c.plain) + 4*cap(c.indexes)
	return page + c.stored + 2*len(c.dictionary) + entryOverhead*len(c.entries)
}

func (c *chunkWriter) add(v row.Value) error {
	v, err := c.physical(v)
	if err != nil {
		return err
	}
	c.rows++
	if v.Kind == row.Null {
		c.nulls++
		c.levels = append(c.levels, 0)
	} else {
		c.levels = append(c.levels, 1)
		c.addPresent(v)
	}
	isFull := !c.isPlain && (len(c.entries) >= dictionaryEntries || len(c.dictionary) >= pageBytes)
	if isFull || len(c.levels) >= pageRows || len(c.plain) >= pageBytes {
		c.isPlain = c.isPlain || isFull
		return c.endPage()
	}
	return nil
}

func (c *chunkWriter) addPresent(v row.Value) {
	switch c.Kind {
	case row.Bool:
		c.plain = append(c.plain, byte(v.Bits))
	case row.Date:
		c.plain = binary.LittleEndian.AppendUint32(c.plain, uint32(v.Bits))
	case row.Int, row.Float, row.Time:
		c.plain = binary.LittleEndian.AppendUint64(c.plain, uint64(v.Bits))
	case row.Number:
		c.plain = append(c.plain, v.Text...)
	default:
		if c.isPlain {
			c.plain = appendPlainText(c.plain, v.Text)
			break
		}
		index, isKnown := c.entries[string(v.Text)]
		if isKnown {
			c.indexes = append(c.indexes, index)
			return
		}
		if c.entries == nil {
			c.entries = map[string]int32{}
		}
		index = int32(len(c.entries))
		c.entries[string(v.Text)] = index
		c.indexes, c.dictionary = append(c.indexes, index), appendPlainText(c.dictionary, v.Text)
	}
	c.bounds.widen(c.Kind, v)
}

func appendPlainText(dst, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
}

// pageScratch is the memory in which a page is put together.
type pageScratch struct{ encoded, page, compressed []byte }

var pageScratches = sync.Pool{New: func() any { return new(pageScratch) }}

func (c *chunkWriter) endPage() (err error) {
	if len(c.levels) == 0 {
		return nil
	}
	s := pageScratches.Get().(*pageScratch)
	defer pageScratches.Put(s)
	if s.encoded, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(s.encoded, c.levels); err != nil {
		return err
	}
	s.page = appendPlainText(s.page[:0], s.encoded)
	data := format.DataPageHeader{NumValues: int32(len(c.levels)), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	switch {
	case len(c.indexes) > 0:
		if s.encoded, err = new(rle.DictionaryEncoding).EncodeInt32(s.encoded, c.indexes); err != nil {
			return err
		}
		s.page, data.Encoding = append(s.page, s.encoded...), format.RLEDictionary
	case c.Kind == row.Bool:
		for eight := range slices.Chunk(c.plain, 8) {
			var packed byte
			for i, bit := range eight {
				packed |= bit << i
			}
			s.page = append(s.page, packed)
		}
	default:
		s.page = append(s.page, c.plain...)
	}
	data.Statistics.NullCount = int64(bytes.Count(c.levels, []byte{0}))
	c.levels, c.plain, c.indexes = c.levels[:0], c.plain[:0], c.indexes[:0]
	return c.store(len(c.pages), format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(data)}, s.page, s)
}

// store compresses a page and puts it at an index among the chunk's pages.
func (c *chunkWriter) store(index int, header format.PageHeader, page []byte, s *pageScratch) (err error) {
	if s.compressed, err = compress(c.codec, s.compressed, page); err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(s.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(s.compressed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	c.pages = slices.Insert(c.pages, index, slices.Concat(head, s.compressed))
	c.stored += len(head) + len(s.compressed)
	c.uncompressed += len(head) + len(page)
	return err
}

// finish returns the chunk's pages and what the footer says of them, if they are written at offset. The next chunk starts empty.
func (c *chunkWriter) finish(offset int64) (meta format.ColumnMetaData, pages [][]byte, err error) {
	if err := c.endPage(); err != nil {
		return meta, nil, err
	}
	meta = format.ColumnMetaData{
		Type: c.element().Type.V, PathInSchema: []string{c.Name}, Codec: c.codec, NumValues: c.rows, DataPageOffset: offset,
		Encoding: []format.Encoding{format.Plain, format.RLE}, Statistics: format.Statistics{NullCount: c.nulls},
	}
	meta.Statistics.MinValue, meta.Statistics.MaxValue = c.bounds.plain(c.Kind)
	if len(c.entries) > 0 {
		s := pageScratches.Get().(*pageScratch)
		defer pageScratches.Put(s)
		header := format.DictionaryPageHeader{NumValues: int32(len(c.entries))}
		err = c.store(0, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, c.dictionary, s)
		if err != nil {
			return meta, nil, err
		}
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
		meta.DictionaryPageOffset, meta.DataPageOffset = offset, offset+int64(len(c.pages[0]))
	}
	meta.TotalCompressedSize, meta.TotalUncompressedSize = int64(c.stored), int64(c.uncompressed)
	pages = c.pages
	*c = chunkWriter{field: c.field, codec: c.codec}
	return meta, pages, nil
}

// bounds are the least and the greatest value of a chunk, by which readers skip row groups.
type bounds struct {
	least, greatest row.Value
	isSet           bool
	// isUnknown means that some value cannot be ordered, or is too long to keep.
	isUnknown bool
}

func (b *bounds) widen(kind row.Kind, v row.Value) {
	var isLess, isGreater bool
	switch kind {
	case row.Int, row.Date, row.Time:
		isLess, isGreater = v.Bits < b.least.Bits, v.Bits > b.greatest.Bits
	case row.Float:
		f := floatOf(v)
		isLess, isGreater = f < floatOf(b.least), f > floatOf(b.greatest)
		b.isUnknown = b.isUnknown || math.IsNaN(f)
	case row.String:
		isLess, isGreater = bytes.Compare(v.Text, b.least.Text) < 0, bytes.Compare(v.Text, b.greatest.Text) > 0
		b.isUnknown = b.isUnknown || len(v.Text) > maxBoundBytes
	default:
		b.isUnknown = true
	}
	if b.isUnknown {
		return
	}
	if isLess || !b.isSet {
		b.least.Bits, b.least.Text = v.Bits, append(b.least.Text[:0], v.Text...)
	}
	if isGreater || !b.isSet {
		b.greatest.Bits, b.greatest.Text = v.Bits, append(b.greatest.Text[:0], v.Text...)
	}
	b.isSet = true
}

// plain returns the bounds as the footer holds them, or nothing.
func (b *bounds) plain(kind row.Kind) (least, greatest []byte) {
	if !b.isSet || b.isUnknown {
		return nil, nil
	}
	width := 8
	switch kind {
	case row.String:
		return append([]byte{}, b.least.Text...), append([]byte{}, b.greatest.Text...)
	case row.Date:
		width = 4
	case row.Float: // The format wants a bound of zero to take in both zeros.
		if floatOf(b.least) == 0 {
			b.least.Bits = math.MinInt64
		}
		if floatOf(b.greatest) == 0 {
			b.greatest.Bits = 0
		}
	}
	encode := func(v row.Value) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(v.Bits))[:width] }
	return encode(b.least), encode(b.greatest)
}

func floatOf(v row.Value) float64 { return math.Float64frombits(uint64(v.Bits)) }
