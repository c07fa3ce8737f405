package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/muster-mr/muster/internal/format/content"
)

var (
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(maxPageMemory))
	})
	errPageSize = errors.New("it does not have the size that it says")
)

// decompress fills page, which has the size that its header gives, and never makes more than that.
func decompress(codec format.CompressionCodec, page, stored []byte) (err error) {
	if len(page) == 0 { // Writers store an empty page with or without compressing it.
		return nil
	}
	n := len(page)
	switch codec {
	case format.Snappy:
		if n, err = s2.DecodedLen(stored); err == nil && n == len(page) {
			_, err = s2.Decode(page, stored)
		}
	case format.Gzip:
		r := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(r)
		if err = r.Reset(bytes.NewReader(stored)); err == nil {
			err = readExactly(r, page)
		}
	case format.Brotli:
		err = readExactly(brotli.NewReader(bytes.NewReader(stored)), page)
	case format.Zstd:
		n, err = decompressZstd(page, stored)
	case format.Lz4: // Hadoop's writers frame the block, and others do not.
		if readExactly(content.HadoopLZ4(bytes.NewReader(stored), len(page)), page) == nil {
			return nil
		}
		fallthrough
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(stored, page)
	default:
		return fmt.Errorf("it is compressed with %v, which Muster cannot read: write it with Snappy, gzip or zstd", codec)
	}
	if err == nil && n != len(page) {
		err = errPageSize
	}
	if err != nil {
		return damaged("a page cannot be decompressed: %v", err)
	}
	return nil
}

func decompressZstd(page, stored []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	decoded, err := decoder.DecodeAll(stored, page[:0])
	if len(decoded) > 0 && &decoded[0] != &page[0] {
		copy(page, decoded)
	}
	return len(decoded), err
}

// readExactly fills page, and reads on to the end, where a checksum may be.
func readExactly(r io.Reader, page []byte) error {
	if _, err := io.ReadFull(r, page); err != nil {
		return err
	}
	_, err := io.ReadFull(r, make([]byte, 1))
	switch {
	case err == nil:
		return errPageSize
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}
