package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/codec"
	"github.com/muster-mr/muster/internal/datapath/lines"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/taskscheduler/model"
)

var errChanged = errors.New("the file has changed")

// tailRead bounds a read past the end of a piece, where only the rest of one record is wanted.
const tailRead = 16 << 10

// file is the stored bytes of the open piece's file, from some offset to the size that the job recorded.
type file struct {
	reader       *Reader
	url          storage.URL
	stream       io.ReadCloser
	decompressor io.ReadCloser
	offset, end  int64
	size         int64
	// failed is the store's error, which tells trouble in reading from damage that a decompressor finds.
	failed error
}

// open starts the scanner at an offset of the current piece's file.
func (r *Reader) open(offset int64) error {
	if r.file != nil {
		r.file.stream.Close()
		r.file = nil
	}
	piece := r.Piece()
	url, err := storage.Parse(piece.URL)
	if err != nil {
		return err
	}
	o := r.request(url, offset)
	if o.err != nil {
		return o.err
	}
	r.file = &file{reader: r, url: url, stream: o.stream, offset: offset, end: piece.Start + piece.Length, size: piece.Size}
	if err := r.unchanged(o.info); err != nil {
		return err
	}
	r.scanner.Reset(r.file, offset)
	if c := codec.ForFile(piece.URL); c != nil && piece.Size > 0 {
		decompressor, err := c.NewReader(r.file)
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		r.file.decompressor = decompressor
		r.scanner.Reset(decompressor, 0)
	}
	return nil
}

// measure fills in the current piece if it only names its file.
func (r *Reader) measure() error {
	piece := &r.pieces[r.opened-1]
	if !piece.Whole {
		return nil
	}
	url, err := storage.Parse(piece.URL)
	if err != nil {
		return err
	}
	info, err := r.store.Stat(r.ctx, url)
	if err != nil {
		return err
	}
	if info.Mode.IsDir() {
		return errors.New("it is a folder: name each of its files")
	}
	*piece = job.Piece{URL: piece.URL, Length: info.Size, Size: info.Size, Modified: info.Modified.UnixNano()}
	r.total += info.Size
	return nil
}

func (r *Reader) unchanged(info storage.Info) error {
	if piece := r.Piece(); info.Size != piece.Size || info.Modified.UnixNano() != piece.Modified {
		return errChanged
	}
	return nil
}

func (f *file) Read(p []byte) (n int, err error) {
	if f.offset >= f.size {
		return 0, io.EOF
	}
	if f.failed = f.reader.ctx.Err(); f.failed != nil {
		return 0, f.failed
	}
	n, err = f.stream.Read(p[:min(int64(len(p)), f.size-f.offset, max(f.end-f.offset, 0)+tailRead)])
	f.offset += int64(n)
	f.reader.advance(f.offset)
	if err == io.EOF && f.offset < f.size {
		err = errChanged
	}
	if err != io.EOF {
		f.failed = err
	}
	return n, err
}

// close also checks a local file once more, because only there can one be rewritten under its reader.
func (f *file) close() error {
	if f.decompressor != nil {
		f.decompressor.Close()
	}
	f.stream.Close()
	if !f.url.IsLocal() {
		return nil
	}
	info, err := f.reader.store.Stat(f.reader.ctx, f.url)
	if err != nil {
		return err
	}
	return f.reader.unchanged(info)
}

// Describe names a map's input in a message.
func Describe(pieces ...job.Piece) string {
	if len(pieces) == 0 {
		return ""
	}
	first := pieces[0]
	if first.Whole {
		return fileName(first)
	}
	text := fmt.Sprintf("%s, bytes %d to %d", fileName(first), first.Start, first.Start+first.Length)
	if more := len(pieces) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more files", more)
	}
	return text
}

// DescribeEach is [Describe] that leaves out no piece.
func DescribeEach(pieces []job.Piece) string {
	texts := make([]string, len(pieces))
	for i, piece := range pieces {
		texts[i] = Describe(piece)
	}
	return strings.Join(texts, "; ")
}

func fileName(piece job.Piece) string {
	if url, err := storage.Parse(piece.URL); err == nil {
		return url.Display()
	}
	return piece.URL
}

// explain turns an error of the current piece into the attempt's failure.
func (r *Reader) explain(err error) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	name := fileName(r.Piece())
	failure := &model.Failure{Cause: model.CauseInput, Permanent: true, Input: Describe(r.Piece())}
	switch c := codec.ForFile(name); {
	case errors.Is(err, errChanged):
		failure.Message = name + " has changed since the job was submitted; run the job again once its input is complete"
	case errors.Is(err, lines.ErrTooLong):
		failure.Cause = model.CauseLimit
		failure.Message = fmt.Sprintf("%s has a record of more than %d bytes at offset %d; raise %s, or drop such lines with %s",
			name, r.format.limit, r.scanner.Offset(), conf.MaxRecordBytes.Name(), conf.SkipLinesFrom.Name())
	case errors.Is(err, fs.ErrNotExist):
		failure.Permanent = false
		failure.Message = name + " does not exist on this host; input must stay in place, on storage that every tracker can reach"
	case c != nil && r.file != nil && r.file.failed == nil:
		failure.Message = fmt.Sprintf("%s is damaged or is not a %s file: %v", name, c.Suffix, err)
	default:
		failure.Permanent = false
		failure.Message = fmt.Sprintf("cannot read %s: %v", name, err)
	}
	return failure
}
