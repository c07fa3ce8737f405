package content

import (
	"bufio"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// Codec is a compression format. Closing one of its readers or writers leaves the stream beneath open.
type Codec struct {
	// Suffix ends the names of its files.
	Suffix string
	// MediaType is what its content is identified as.
	MediaType string
	// NewReader reads every member of a concatenation.
	NewReader func(*bufio.Reader) (io.ReadCloser, error)
	// NewWriter is nil for a format that Muster only reads.
	NewWriter func(io.Writer) (io.WriteCloser, error)
	names     []string
	// mayBeUnsigned means that a file may be in Hadoop's framing, which only its name gives away.
	mayBeUnsigned bool
}

// maxWindow admits files made with zstd --long, or by xz with a large dictionary.
const maxWindow = 1 << 31

var codecs = []*Codec{
	{
		Suffix: ".gz", MediaType: "application/gzip", names: []string{"GzipCodec", "gzip"},
		NewReader: func(r *bufio.Reader) (io.ReadCloser, error) {
			member := new(gzip.Reader)
			return readConcatenated(r, func() (io.Reader, error) {
				err := member.Reset(r)
				member.Multistream(false)
				return member, err
			})
		},
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	{
		Suffix: ".deflate", MediaType: "application/zlib", names: []string{"DefaultCodec", "DeflateCodec", "deflate"},
		NewReader: func(r *bufio.Reader) (io.ReadCloser, error) {
			return readConcatenated(r, func() (io.Reader, error) { return openZlib(r) })
		},
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
	},
	{
		// The standard library cannot write bzip2, and reads it 1.4 times slower than this old but finished package.
		Suffix: ".bz2", MediaType: "application/x-bzip2", names: []string{"BZip2Codec", "bzip2"},
		NewReader: func(r *bufio.Reader) (io.ReadCloser, error) {
			d, err := bzip2.NewReader(r, nil)
			return paddedBzip2{d, r}, err
		},
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
	},
	{
		Suffix: ".zst", MediaType: "application/zstd", names: []string{"ZStandardCodec", "zstd"},
		NewReader: func(r *bufio.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		},
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) },
	},
	{
		Suffix: ".xz", MediaType: "application/x-xz",
		NewReader: func(r *bufio.Reader) (io.ReadCloser, error) {
			d, err := xz.NewReader(r, maxWindow)
			return io.NopCloser(d), err
		},
	},
	{
		Suffix: ".lz4", MediaType: "application/x-lz4", names: []string{"Lz4Codec"}, mayBeUnsigned: true,
		NewReader: newLZ4Reader, NewWriter: newLZ4Writer,
	},
	{
		Suffix: ".snappy", MediaType: "application/x-snappy-framed", names: []string{"SnappyCodec", "snappy"}, mayBeUnsigned: true,
		NewReader: newSnappyReader, NewWriter: newSnappyWriter,
	},
}

// CodecOfFile returns the codec of a file's suffix, in any letter case, or nil.
func CodecOfFile(name string) *Codec {
	suffix := path.Ext(name)
	return findCodec(func(c *Codec) bool { return strings.EqualFold(suffix, c.Suffix) })
}

// codecOfMediaType returns the codec of content that was identified as mediaType, or nil.
func codecOfMediaType(mediaType string) *Codec {
	return findCodec(func(c *Codec) bool { return c.MediaType == mediaType })
}

// CodecNamed returns the codec for a value of the output codec property, or nil.
func CodecNamed(name string) *Codec {
	return findCodec(func(c *Codec) bool { return slices.Contains(c.names, name) })
}

func findCodec(match func(*Codec) bool) *Codec {
	if i := slices.IndexFunc(codecs, match); i >= 0 {
		return codecs[i]
	}
	return nil
}
