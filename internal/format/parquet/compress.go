package parquet

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Codec is a compression of the pages that a [Writer] writes.
type Codec = format.CompressionCodec

// Snappy is the codec that most writers use, and every reader knows.
const Snappy = format.Snappy

// CodecNamed returns the codec for a value of the output codec property. That property's default stands for Snappy.
func CodecNamed(name string) (Codec, error) {
	switch name {
	case "DefaultCodec", "SnappyCodec", "snappy":
		return Snappy, nil
	case "GzipCodec", "gzip", "DeflateCodec", "deflate":
		return format.Gzip, nil
	case "ZStandardCodec", "zstd":
		return format.Zstd, nil
	case "Lz4Codec":
		return format.Lz4Raw, nil
	}
	return 0, fmt.Errorf("a Parquet file cannot be compressed with %s: choose snappy, gzip or zstd", name)
}

// All writers share the compressors, since a task may have thousands of files open.
var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) { return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) })
)

// compress returns the stored form of a page, in dst's memory if that suffices.
func compress(codec Codec, dst, page []byte) ([]byte, error) {
	switch codec {
	case format.Snappy:
		return s2.EncodeSnappy(dst[:cap(dst)], page), nil
	case format.Gzip:
		out, w := bytes.NewBuffer(dst[:0]), gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(w)
		w.Reset(out)
		_, _ = w.Write(page) // Close repeats the error.
		err := w.Close()
		return out.Bytes(), err
	case format.Zstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(page, dst[:0]), nil
	case format.Lz4Raw:
		dst = append(dst[:0], make([]byte, lz4.CompressBlockBound(len(page)))...)
		n, err := lz4.CompressBlock(page, dst, nil)
		return dst[:n], err
	}
	return append(dst[:0], page...), nil
}
