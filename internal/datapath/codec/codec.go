// Package codec reads and writes the compression formats that a file name's suffix selects.
package codec

import (
	"bufio"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Codec is a compression format. Closing one of its readers or writers leaves the stream beneath open.
type Codec struct {
	// Suffix ends the names of its files.
	Suffix string
	// NewReader reads every member of a concatenation.
	NewReader func(io.Reader) (io.ReadCloser, error)
	NewWriter func(io.Writer) (io.WriteCloser, error)
	names     []string
}

const (
	readBuffer = 64 << 10
	// maxWindow admits files made with zstd --long.
	maxWindow = 1 << 31
)

var codecs = []*Codec{
	{
		Suffix: ".gz", names: []string{"GzipCodec", "gzip"},
		NewReader: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(bufio.NewReaderSize(r, readBuffer)) },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	{
		Suffix: ".deflate", names: []string{"DefaultCodec", "DeflateCodec", "deflate"},
		NewReader: newZlibMembers,
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
	},
	{
		Suffix: ".bz2", names: []string{"BZip2Codec", "bzip2"},
		NewReader: func(r io.Reader) (io.ReadCloser, error) {
			return bzip2.NewReader(bufio.NewReaderSize(r, readBuffer), nil)
		},
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
	},
	{
		Suffix: ".zst", names: []string{"ZStandardCodec", "zstd"},
		NewReader: func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		},
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) },
	},
}

// ForFile returns the codec of a file's suffix, in any letter case, or nil.
func ForFile(name string) *Codec {
	suffix := path.Ext(name)
	return find(func(c *Codec) bool { return strings.EqualFold(suffix, c.Suffix) })
}

// Named returns the codec for a value of the output codec property, or nil.
func Named(name string) *Codec {
	return find(func(c *Codec) bool { return slices.Contains(c.names, name) })
}

// Unreadable reports whether a file's suffix is that of a compression that Muster lacks.
func Unreadable(name string) bool {
	return slices.Contains([]string{".snappy", ".lz4", ".lzo", ".lzo_deflate", ".xz", ".lzma", ".zip", ".7z"}, strings.ToLower(path.Ext(name)))
}

func find(match func(*Codec) bool) *Codec {
	if i := slices.IndexFunc(codecs, match); i >= 0 {
		return codecs[i]
	}
	return nil
}

// zlibMembers goes on past the end of the first stream, where a zlib reader would silently stop.
type zlibMembers struct {
	io.ReadCloser
	source *bufio.Reader
}

func newZlibMembers(r io.Reader) (io.ReadCloser, error) {
	source := bufio.NewReaderSize(r, readBuffer)
	member, err := zlib.NewReader(source)
	return &zlibMembers{member, source}, err
}

func (z *zlibMembers) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		if _, err = z.source.Peek(1); err == nil {
			err = z.ReadCloser.(zlib.Resetter).Reset(z.source, nil)
		}
	}
	return n, err
}
