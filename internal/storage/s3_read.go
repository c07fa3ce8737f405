package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// overreadBytes is asked for beyond a range, since a split's last record ends after it.
const overreadBytes = 64 << 10

// Open implements [FileSystem].
func (b *Bucket) Open(ctx context.Context, u URL, start, length int64) (io.ReadCloser, Info, error) {
	if u.IsRoot() {
		return nil, Info{}, pathError("open", u, syscall.EISDIR)
	}
	r := &objectReader{ctx: ctx, bucket: b, info: Info{URL: u}, offset: start, window: overreadBytes}
	if length != ToEnd {
		length += overreadBytes
	}
	err := r.request(length)
	if err == nil && r.info.Size > 0 {
		return r, r.info, nil
	}
	r.Close()
	// S3 refuses a range that starts at the end. A folder is missing to some servers, and empty to others.
	if err == nil || answerIn(err).status == http.StatusRequestedRangeNotSatisfiable || errors.Is(err, fs.ErrNotExist) {
		info, statErr := b.Stat(ctx, u)
		if statErr == nil && info.IsDir() {
			return nil, Info{}, pathError("open", u, syscall.EISDIR)
		} else if statErr == nil && start >= info.Size {
			return http.NoBody, info, nil
		}
		if errors.Is(statErr, ErrUnavailable) {
			return nil, Info{}, statErr
		}
		err = cmp.Or(err, statErr, ErrChanged)
	}
	return nil, Info{}, pathError("open", u, err)
}

// objectReader reads one version of an object, range after range, and resumes a download that breaks or stalls.
type objectReader struct {
	ctx    context.Context
	bucket *Bucket
	info   Info
	etag   string
	body   io.ReadCloser
	// offset is that of the next byte, and end that of the first byte after body.
	offset, end int64
	// window is the length of the last range. It doubles, so a long overrun takes few requests.
	window int64
}

func (r *objectReader) request(length int64) error {
	u := r.info.URL
	query := &s3.GetObjectInput{Bucket: &u.Host, Key: new(key(u))}
	if length != ToEnd {
		query.Range = new(fmt.Sprintf("bytes=%d-%d", r.offset, r.offset+length-1))
	} else if r.offset > 0 {
		query.Range = new(fmt.Sprintf("bytes=%d-", r.offset))
	}
	var out *s3.GetObjectOutput
	err := r.bucket.do(r.ctx, "read", u, func(with s3Options) (err error) {
		out, err = r.bucket.api.GetObject(r.ctx, query, with)
		return err
	})
	if err != nil {
		return err
	}
	found, etag := object{size: -1, modified: aws.ToTime(out.LastModified)}, aws.ToString(out.ETag)
	var first, last int64
	if out.ContentRange != nil {
		_, err = fmt.Sscanf(*out.ContentRange, "bytes %d-%d/%d", &first, &last, &found.size)
	} else if out.ContentLength != nil {
		found.size, last = *out.ContentLength, *out.ContentLength-1
	}
	switch {
	case err != nil || first != r.offset || found.size < 0:
		err = errors.New("the server did not send the range that was asked for")
	case r.etag != "" && (etag != r.etag || found.size != r.info.Size):
		err = ErrChanged
	}
	if err != nil {
		out.Body.Close()
		return err
	}
	r.body, r.end, r.etag, r.info = out.Body, last+1, etag, found.info(u)
	return nil
}

func (r *objectReader) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && err == nil {
		if r.offset >= r.info.Size {
			return 0, io.EOF
		}
		err = r.bucket.access.Patience.Retry(r.ctx, func() (err error) {
			n, err = r.readOnce(p)
			return err
		})
	}
	return n, pathError("read", r.info.URL, err)
}

// readOnce reads from the current range, or from a new one if that has ended or broken off.
func (r *objectReader) readOnce(p []byte) (int, error) {
	if r.body == nil {
		r.window = min(2*r.window, r.info.Size)
		if err := r.request(max(r.window, r.end-r.offset)); err != nil {
			return 0, err
		}
	}
	n, err := r.body.Read(p)
	r.offset += int64(n)
	if err == nil {
		return n, nil
	}
	r.body.Close()
	r.body = nil
	if n > 0 || r.offset >= r.end {
		return n, nil
	}
	return 0, cmp.Or(r.ctx.Err(), Unavailable(fmt.Errorf("the download broke off: %v", err))) //nolint:errorlint // it must not match io.EOF
}

func (r *objectReader) Close() error {
	if r.body == nil {
		return nil
	}
	if r.end-r.offset <= overreadBytes {
		_, _ = io.Copy(io.Discard, r.body) // a connection is reused only if it was read to the end
	}
	body := r.body
	r.body = nil
	return body.Close()
}
