package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/muster-mr/muster/conf"
)

const (
	// These are S3's limits. The largest part is also the largest object that one request copies.
	maxParts     = 10_000
	minPartBytes = 5 << 20
	maxPartBytes = 5 << 30
	// Cloudflare R2 wants all parts but the last to be equal, so the first equalParts have firstPartBytes. The size then
	// doubles after every partsPerSize parts, so that a file of terabytes fits and a small one takes little memory.
	firstPartBytes = 8 << 20
	equalParts     = 5000
	partsPerSize   = 400
	// partsInFlight, and the part being filled, are all the memory that an upload holds.
	partsInFlight = 3
	// ownerKey is the metadata that says which job, or which other writer, made an object.
	ownerKey = "muster-job"
	// cleanUpTimeout bounds the request that gives up an upload, which may follow a cancellation.
	cleanUpTimeout = 10 * time.Second
)

// partBytes returns the size of an upload's part, counted from 0.
func (b *Bucket) partBytes(index int) int {
	doublings := max(0, index-equalParts+partsPerSize) / partsPerSize
	return int(cmp.Or(b.access.PartBytes, min(int64(firstPartBytes)<<doublings, maxPartBytes)))
}

// putEmpty makes or replaces an empty object without an owner.
func (b *Bucket) putEmpty(ctx context.Context, op string, u URL, key string) error {
	return b.do(ctx, op, u, func(with s3Options) error {
		_, err := b.api.PutObject(ctx, &s3.PutObjectInput{Bucket: &u.Host, Key: &key, Body: bytes.NewReader(nil)}, with)
		return err
	})
}

func (b *Bucket) put(ctx context.Context, u URL, owner string, replace bool, data []byte) error {
	return b.publish(ctx, u, owner, replace, func(with s3Options, ifNoneMatch *string) error {
		_, err := b.api.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &u.Host, Key: new(key(u)), Body: bytes.NewReader(data), Metadata: map[string]string{ownerKey: owner}, IfNoneMatch: ifNoneMatch,
		}, with)
		return err
	})
}

// publish sends the request that makes owner's object appear at u. It succeeds if such an object is there already,
// because a request whose answer was lost may have taken effect.
func (b *Bucket) publish(ctx context.Context, u URL, owner string, replace bool, request func(with s3Options, ifNoneMatch *string) error) error {
	send := func(ifNoneMatch *string) error {
		err := b.do(ctx, "create", u, func(with s3Options) error { return request(with, ifNoneMatch) })
		if err == nil || errors.Is(err, ErrUnavailable) {
			return err
		}
		found, headErr := b.head(ctx, u)
		if errors.Is(headErr, ErrUnavailable) || headErr == nil && found.owner == owner {
			return headErr
		}
		return err
	}
	if replace {
		return send(nil)
	}
	if !b.rejectsConditions.Load() {
		err := send(new("*"))
		if status := answerIn(err).status; status != http.StatusNotImplemented && status != http.StatusBadRequest || errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	// Servers differ in how they reject a condition. The sign is that the same request succeeds without it.
	if taken, err := b.taken(ctx, u, owner); taken || err != nil {
		return err
	}
	err := send(nil)
	if err == nil {
		b.rejectsConditions.Store(true)
	}
	return err
}

// taken reports whether an object is at u. That is an error unless it is owner's.
func (b *Bucket) taken(ctx context.Context, u URL, owner string) (bool, error) {
	found, err := b.head(ctx, u)
	if err == nil && found.owner != owner {
		return true, pathError("create", u, fs.ErrExist)
	}
	return err == nil, ignoreNotExist(err)
}

// Claim creates an empty object that belongs to owner, unless the key is another's. It looks first, because a server
// may ignore the condition.
func (b *Bucket) Claim(ctx context.Context, u URL, owner string) error {
	if taken, err := b.taken(ctx, u, owner); taken || err != nil {
		return err
	}
	return b.put(ctx, u, owner, false, nil)
}

// Owner returns the owner that the object at u was created with. It is empty if the object has none, or does not
// exist.
func (b *Bucket) Owner(ctx context.Context, u URL) (string, error) {
	found, err := b.head(ctx, u)
	return found.owner, ignoreNotExist(err)
}

// Objects returns the files below dir, at any depth.
func (b *Bucket) Objects(ctx context.Context, dir URL) (files []Info, err error) {
	objects, err := b.keys(ctx, dir)
	for _, o := range objects {
		if !strings.HasSuffix(o.key, "/") {
			files = append(files, o.info(URL{dir.Scheme, dir.Host, "/" + o.key}))
		}
	}
	return files, err
}

// Delete removes the one object at u, if there is one.
func (b *Bucket) Delete(ctx context.Context, u URL) error {
	return b.access.Patience.Retry(ctx, func() error { return b.deleteOnce(ctx, u) })
}

// DeleteOwned removes the object at u if it belongs to owner. It looks before every try, because another job may have
// written the key during an outage. S3 has no condition on the owner, so the look and the removal are two requests.
func (b *Bucket) DeleteOwned(ctx context.Context, u URL, owner string) error {
	return b.access.Patience.Retry(ctx, func() error {
		if found, err := b.Owner(ctx, u); err != nil || found != owner {
			return err
		}
		return b.deleteOnce(ctx, u)
	})
}

func (b *Bucket) deleteOnce(ctx context.Context, u URL) error {
	return ignoreNotExist(pathError("remove", u, b.try(ctx, u, func(with s3Options) error {
		_, err := b.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &u.Host, Key: new(key(u))}, with)
		return err
	})))
}

// Pending is an upload whose object does not exist yet. It may be completed by another process.
type Pending struct {
	ID    string   `json:"id"`
	ETags []string `json:"etags,omitempty"`
}

// Complete makes the object of owner's upload appear, unless the key is another's.
func (b *Bucket) Complete(ctx context.Context, u URL, owner string, upload Pending) error {
	return b.complete(ctx, u, owner, false, upload)
}

// Replace is [Bucket.Complete] that takes the place of any object at u.
func (b *Bucket) Replace(ctx context.Context, u URL, owner string, upload Pending) error {
	return b.complete(ctx, u, owner, true, upload)
}

func (b *Bucket) complete(ctx context.Context, u URL, owner string, replace bool, upload Pending) error {
	var parts types.CompletedMultipartUpload
	for i, etag := range upload.ETags {
		parts.Parts = append(parts.Parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &etag})
	}
	return b.publish(ctx, u, owner, replace, func(with s3Options, ifNoneMatch *string) error {
		out, err := b.api.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &u.Host, Key: new(key(u)), UploadId: &upload.ID, MultipartUpload: &parts, IfNoneMatch: ifNoneMatch,
		}, with)
		if err == nil && out.ETag == nil && out.Key == nil {
			return errCutShort
		}
		return err
	})
}

// Cancel frees the parts of an upload. One that was completed or cancelled is no error.
func (b *Bucket) Cancel(ctx context.Context, u URL, id string) error {
	return b.access.Patience.Retry(ctx, func() error { return b.cancelOnce(ctx, u, id) })
}

func (b *Bucket) cancelOnce(ctx context.Context, u URL, id string) error {
	return ignoreNotExist(pathError("cancel", u, b.try(ctx, u, func(with s3Options) error {
		_, err := b.api.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.Host, Key: new(key(u)), UploadId: &id}, with)
		return err
	})))
}

// Upload is a [Writer] that sends parts while more is written, and whose Close leaves the upload pending.
type Upload struct {
	ctx    context.Context
	stop   context.CancelCauseFunc
	bucket *Bucket
	url    URL
	owner  string
	begun  func(id string) error

	part    []byte
	spare   chan []byte
	senders errgroup.Group
	mu      sync.Mutex // guards the elements of pending.ETags
	pending Pending
}

// NewUpload prepares an object that will belong to owner. The upload begins with its first part, and
// calls begun, if that is not nil, before it sends any data.
func (b *Bucket) NewUpload(ctx context.Context, u URL, owner string, begun func(id string) error) *Upload {
	w := &Upload{bucket: b, url: u, owner: owner, begun: begun, spare: make(chan []byte, partsInFlight+1)}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	w.senders.SetLimit(partsInFlight)
	return w
}

func (w *Upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		size := w.bucket.partBytes(len(w.pending.ETags))
		n := min(len(rest), size-len(w.part))
		if need := len(w.part) + n; need > cap(w.part) {
			w.part = append(make([]byte, 0, min(4*need, size)), w.part...)
		}
		w.part, rest = append(w.part, rest[:n]...), rest[n:]
		if len(w.part) == size {
			if err := w.send(); err != nil {
				return len(p) - len(rest), err
			}
		}
	}
	return len(p), context.Cause(w.ctx)
}

func (w *Upload) begin() error {
	err := w.bucket.do(w.ctx, "create", w.url, func(with s3Options) error {
		out, err := w.bucket.api.CreateMultipartUpload(w.ctx, &s3.CreateMultipartUploadInput{
			Bucket: &w.url.Host, Key: new(key(w.url)), Metadata: map[string]string{ownerKey: w.owner},
		}, with)
		if err != nil || out.UploadId == nil {
			return cmp.Or(err, errCutShort)
		}
		w.pending.ID = *out.UploadId
		return nil
	})
	if err == nil && w.begun != nil {
		return w.begun(w.pending.ID)
	}
	return err
}

// send starts to upload the current part in the background. The first failure cancels the upload's context and
// becomes its cause.
func (w *Upload) send() error {
	if w.pending.ID == "" {
		if err := w.begin(); err != nil {
			w.stop(err)
			return err
		}
	}
	part, index := w.part, len(w.pending.ETags)
	if index == maxParts {
		w.stop(pathError("write", w.url, fmt.Errorf("the file has more than %d parts: raise %s", maxParts, conf.S3PartSize.Name())))
		return context.Cause(w.ctx)
	}
	w.mu.Lock()
	w.pending.ETags = append(w.pending.ETags, "")
	w.mu.Unlock()
	w.senders.Go(func() error {
		var sent *s3.UploadPartOutput
		err := w.bucket.do(w.ctx, "write", w.url, func(with s3Options) (err error) {
			sent, err = w.bucket.api.UploadPart(w.ctx, &s3.UploadPartInput{
				Bucket: &w.url.Host, Key: new(key(w.url)), UploadId: &w.pending.ID, PartNumber: new(int32(index + 1)), Body: bytes.NewReader(part),
			}, with)
			return err
		})
		if err != nil {
			w.stop(err)
			return nil
		}
		w.mu.Lock()
		w.pending.ETags[index] = aws.ToString(sent.ETag)
		w.mu.Unlock()
		w.spare <- part[:0]
		return nil
	})
	select {
	case w.part = <-w.spare:
	default:
		w.part = nil
	}
	return context.Cause(w.ctx)
}

// Close sends what is left and waits for all parts. An empty file has one empty part.
func (w *Upload) Close() (err error) {
	if len(w.part) > 0 || w.pending.ID == "" {
		err = w.send()
	}
	err = cmp.Or(w.senders.Wait(), err, context.Cause(w.ctx))
	w.part, w.spare = nil, nil
	return err
}

// Pending describes the closed upload.
func (w *Upload) Pending() Pending { return w.pending }

// Abort implements [Writer].
func (w *Upload) Abort() {
	w.stop(errors.New("the upload was given up"))
	_ = w.senders.Wait()
	if w.pending.ID != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), cleanUpTimeout)
		defer cancel()
		_ = w.bucket.cancelOnce(ctx, w.url, w.pending.ID)
	}
}

// objectWriter makes its object appear at Close, in one request if it is smaller than a part.
type objectWriter struct {
	*Upload
	replace bool
}

// newWriter gives the object an owner of its own, by which a repeated request knows it.
func (b *Bucket) newWriter(ctx context.Context, u URL, replace bool) *objectWriter {
	return &objectWriter{b.NewUpload(ctx, u, rand.Text(), nil), replace}
}

func (w *objectWriter) Close() error {
	defer w.stop(nil)
	if w.pending.ID == "" {
		return w.bucket.put(w.ctx, w.url, w.owner, w.replace, w.part)
	}
	err := w.Upload.Close()
	if err == nil {
		err = w.bucket.complete(w.ctx, w.url, w.owner, w.replace, w.pending)
	}
	if err != nil {
		w.Abort()
	}
	return err
}
