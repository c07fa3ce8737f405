package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

func key(u URL) string { return u.Path[1:] }

func prefix(dir URL) string { return strings.TrimPrefix(key(dir)+"/", "/") }

// object is what S3 tells of one key. A listing does not tell the owner.
type object struct {
	key      string
	size     int64
	modified time.Time
	owner    string
}

func (o object) info(u URL) Info {
	// A listing has milliseconds where a header has seconds.
	return Info{URL: u, Size: o.size, Modified: o.modified.Truncate(time.Second), Mode: 0o666}
}

func folderInfo(u URL) Info { return Info{URL: u, Modified: time.Unix(0, 0), Mode: fs.ModeDir | 0o777} }

// head describes the object whose key is exactly u.
func (b *Bucket) head(ctx context.Context, u URL) (found object, _ error) {
	if u.IsRoot() {
		return found, pathError("stat", u, fs.ErrNotExist)
	}
	err := b.do(ctx, "stat", u, func(with s3Options) error {
		out, err := b.api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &u.Host, Key: new(key(u))}, with)
		switch status := answerIn(err).status; {
		case err == nil && aws.ToString(out.ETag) == `""` && aws.ToInt64(out.ContentLength) == 0:
			return &smithy.GenericAPIError{Code: "NoSuchKey"} // This is a folder of SeaweedFS's, in a bucket with versions.
		case err == nil:
			found = object{key(u), aws.ToInt64(out.ContentLength), aws.ToTime(out.LastModified), out.Metadata[ownerKey]}
		case status == http.StatusBadRequest || status == http.StatusForbidden:
			// The answer to a HEAD has no body, so it takes a GET to learn why. A token may have expired.
			out, reason := b.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &u.Host, Key: new(key(u)), Range: new("bytes=0-0")}, with)
			if reason == nil {
				out.Body.Close()
			}
			if reason == nil || answerIn(reason).status == http.StatusRequestedRangeNotSatisfiable {
				return Unavailable(err) // The refusal has passed.
			}
			return reason
		}
		return err
	})
	return found, err
}

// scan visits the keys below dir, page by page, until visit returns false. With a delimiter, it visits folders too.
func (b *Bucket) scan(ctx context.Context, dir URL, query s3.ListObjectsV2Input, visit func(object) bool) error {
	// XML cannot hold every key, so the keys are asked for in the encoding of URLs.
	query.Bucket, query.Prefix, query.EncodingType = &dir.Host, new(prefix(dir)), types.EncodingTypeUrl
	for {
		var page *s3.ListObjectsV2Output
		err := b.do(ctx, "list", dir, func(with s3Options) (err error) {
			page, err = b.api.ListObjectsV2(ctx, &query, with)
			// The library makes this code up for a 404 that has none. S3 would name the bucket as what is missing.
			if answerIn(err).is("NotFound") {
				return errNotS3
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, folder := range page.CommonPrefixes {
			page.Contents = append(page.Contents, types.Object{Key: folder.Prefix})
		}
		for _, entry := range page.Contents {
			found := object{key: aws.ToString(entry.Key), size: aws.ToInt64(entry.Size), modified: aws.ToTime(entry.LastModified)}
			if page.EncodingType == types.EncodingTypeUrl {
				found.key, err = url.QueryUnescape(found.key)
			}
			if err != nil || !visit(found) {
				return pathError("list", dir, err)
			}
		}
		if !aws.ToBool(page.IsTruncated) {
			return nil
		}
		query.ContinuationToken = page.NextContinuationToken
		if aws.ToString(query.ContinuationToken) == "" {
			return pathError("list", dir, errors.New("the server cut the listing short: it must support ListObjectsV2"))
		}
	}
}

// keys returns every object below dir, at any depth, folder markers included.
func (b *Bucket) keys(ctx context.Context, dir URL) (objects []object, err error) {
	err = b.scan(ctx, dir, s3.ListObjectsV2Input{}, func(found object) bool {
		objects = append(objects, found)
		return true
	})
	return objects, err
}

// Stat implements [FileSystem].
func (b *Bucket) Stat(ctx context.Context, u URL) (Info, error) {
	file, err := b.head(ctx, u)
	if err == nil && file.size > 0 {
		return file.info(u), nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return Info{}, err
	}
	// An empty object with keys below it stands for a folder. As a file, it would hide them from a job.
	found := u.IsRoot()
	listErr := b.scan(ctx, u, s3.ListObjectsV2Input{MaxKeys: new(int32(1))}, func(object) bool {
		found = true
		return false
	})
	switch {
	case listErr == nil && found:
		return folderInfo(u), nil
	case err == nil && (listErr == nil || errors.Is(listErr, fs.ErrPermission)):
		return file.info(u), nil
	}
	return Info{}, cmp.Or(listErr, err) // Only a listing tells a missing bucket from a missing key.
}

// List implements [FileSystem].
func (b *Bucket) List(ctx context.Context, dir URL) (infos []Info, err error) {
	var badKey error
	err = b.scan(ctx, dir, s3.ListObjectsV2Input{Delimiter: new("/")}, func(entry object) bool {
		name, folder := strings.CutSuffix(strings.TrimPrefix(entry.key, prefix(dir)), "/")
		switch {
		case entry.key == prefix(dir):
		case name == "" || name == "." || name == ".." || strings.Contains(name, "/"):
			badKey = pathError("list", dir, fmt.Errorf("the key %q cannot be a path: rename it", entry.key))
		case folder:
			infos = append(infos, folderInfo(dir.Join(name)))
		default:
			infos = append(infos, entry.info(dir.Join(name)))
		}
		return badKey == nil
	})
	if err != nil || badKey != nil || len(infos) > 0 {
		return sortByName(infos), errors.Join(err, badKey)
	}
	info, err := b.Stat(ctx, dir)
	if err == nil && !info.IsDir() {
		err = pathError("list", dir, syscall.ENOTDIR)
	}
	return nil, err
}

// Create implements [FileSystem].
func (b *Bucket) Create(ctx context.Context, u URL) (Writer, error) {
	return b.newWriter(ctx, u, false), nil
}

// Mkdir implements [FileSystem]. At the root it makes the bucket.
func (b *Bucket) Mkdir(ctx context.Context, dir URL) error {
	switch _, err := b.Stat(ctx, dir); {
	case err == nil:
		return pathError("mkdir", dir, fs.ErrExist)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case dir.IsRoot():
		return b.makeBucket(ctx, dir)
	}
	return b.putEmpty(ctx, "mkdir", dir, prefix(dir))
}

func (b *Bucket) makeBucket(ctx context.Context, root URL) error {
	bucket := &s3.CreateBucketInput{Bucket: &root.Host}
	if region := *b.region.Load(); region != defaultRegion { // Amazon refuses the name of its default.
		bucket.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	return b.do(ctx, "mkdir", root, func(with s3Options) error {
		_, err := b.api.CreateBucket(ctx, bucket, with)
		if answerIn(err).code == "BucketAlreadyOwnedByYou" {
			return nil // The request was repeated.
		}
		return err
	})
}

func (b *Bucket) removeBucket(ctx context.Context, root URL) error {
	return b.do(ctx, "rmdir", root, func(with s3Options) error {
		_, err := b.api.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &root.Host}, with)
		return err
	})
}

// tree returns the object at u and all below it.
func (b *Bucket) tree(ctx context.Context, u URL) ([]object, error) {
	objects, err := b.keys(ctx, u)
	if err != nil {
		return nil, err
	}
	file, err := b.head(ctx, u)
	if err == nil {
		objects = append(objects, file)
	}
	return objects, ignoreNotExist(err)
}

// Remove implements [FileSystem].
func (b *Bucket) Remove(ctx context.Context, u URL) error {
	objects, err := b.tree(ctx, u)
	if err != nil {
		return ignoreNotExist(err)
	}
	return b.removeObjects(ctx, u, objects)
}

// keysPerDelete is the most keys that S3 deletes in one request.
const keysPerDelete = 1000

func (b *Bucket) removeObjects(ctx context.Context, u URL, objects []object) error {
	// Some servers keep real folders, which would go on being listed. Each is removed after what it holds.
	keys := map[string]bool{}
	for _, o := range objects {
		keys[o.key] = true
		for i := len(key(u)); i < len(o.key); i++ {
			if o.key[i] == '/' {
				keys[o.key[:i+1]] = true
			}
		}
	}
	deepestFirst := slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Compare(b, a) })
	for batch := range slices.Chunk(deepestFirst, keysPerDelete) {
		if err := b.removeBatch(ctx, u, batch); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bucket) removeBatch(ctx context.Context, u URL, keys []string) error {
	batch := types.Delete{Quiet: new(true)}
	for _, key := range keys {
		fitsXML := !strings.ContainsFunc(key, func(r rune) bool { return unicode.IsControl(r) || r == 0xfffe || r == 0xffff })
		if fitsXML {
			batch.Objects = append(batch.Objects, types.ObjectIdentifier{Key: &key})
		} else if err := b.Delete(ctx, URL{u.Scheme, u.Host, "/" + key}); err != nil {
			return err
		}
	}
	if len(batch.Objects) == 0 {
		return nil
	}
	return b.do(ctx, "remove", u, func(with s3Options) error {
		out, err := b.api.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &u.Host, Delete: &batch}, with)
		if err != nil {
			return err
		}
		for _, failed := range out.Errors {
			if code := aws.ToString(failed.Code); code != "NoSuchKey" {
				return &smithy.GenericAPIError{Code: code, Message: aws.ToString(failed.Key) + ": " + aws.ToString(failed.Message)}
			}
		}
		return nil
	})
}

// Rename implements [FileSystem]. The server copies each object, and only then are the originals removed.
func (b *Bucket) Rename(ctx context.Context, from, to URL) error {
	if err := checkAbsent(ctx, b, "rename", to); err != nil {
		return err
	}
	objects, err := b.tree(ctx, from)
	if err != nil {
		return err
	} else if len(objects) == 0 {
		return pathError("rename", from, fs.ErrNotExist)
	}
	err = Each(ctx, objects, func(ctx context.Context, source object) error {
		return b.copy(ctx, source, URL{to.Scheme, to.Host, to.Path + strings.TrimPrefix(source.key, key(from))})
	})
	if err != nil {
		return err
	}
	return b.removeObjects(ctx, from, objects)
}

// copy has the server copy an object within the bucket.
func (b *Bucket) copy(ctx context.Context, source object, to URL) error {
	from := httpbinding.EscapePath(to.Host+"/"+source.key, false)
	switch {
	case source.size == 0:
		return b.putEmpty(ctx, "rename", to, key(to))
	case b.access.CustomerKey != "":
		return b.copyThroughClient(ctx, URL{to.Scheme, to.Host, "/" + source.key}, to)
	case source.size <= maxPartBytes:
		return b.do(ctx, "rename", to, func(with s3Options) error {
			out, err := b.api.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &to.Host, Key: new(key(to)), CopySource: &from}, with)
			if err == nil && (out.CopyObjectResult == nil || out.CopyObjectResult.ETag == nil) {
				return errCutShort
			}
			return err
		})
	}
	w := b.newWriter(ctx, to, true)
	err := w.begin()
	for start := int64(0); start < source.size && err == nil; start += maxPartBytes {
		err = b.do(ctx, "rename", to, func(with s3Options) error {
			out, err := b.api.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
				Bucket: &to.Host, Key: new(key(to)), UploadId: &w.pending.ID, PartNumber: new(int32(len(w.pending.ETags) + 1)),
				CopySource: &from, CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", start, min(start+maxPartBytes, source.size)-1)),
			}, with)
			if err != nil || out.CopyPartResult == nil {
				return cmp.Or(err, errCutShort)
			}
			w.pending.ETags = append(w.pending.ETags, aws.ToString(out.CopyPartResult.ETag))
			return nil
		})
	}
	if err != nil {
		w.Abort()
		return err
	}
	return w.Close()
}

// copyThroughClient is for SSE-C. SeaweedFS copies such an object without what is needed to decrypt it.
func (b *Bucket) copyThroughClient(ctx context.Context, from, to URL) error {
	r, _, err := b.Open(ctx, from, 0, ToEnd)
	if err != nil {
		return err
	}
	defer r.Close()
	w := b.newWriter(ctx, to, true)
	if _, err := io.Copy(w, r); err != nil {
		w.Abort()
		return err
	}
	return w.Close()
}

// Blocks implements [FileSystem].
func (b *Bucket) Blocks(context.Context, Info) ([]Block, error) { return nil, nil }
