package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/muster-mr/muster/conf"
)

// These tests are for the faults that a real server does not show on demand.

var (
	testObject  = URL{SchemeS3, "bucket", "/object"}
	testContent = bytes.Repeat([]byte("0123456789"), 100_000)
)

// faulty returns a client of a server whose handler is told which request it is serving, from 1.
func faulty(t *testing.T, properties conf.Properties, handler func(n int64, w http.ResponseWriter, r *http.Request)) *Client {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(requests.Add(1), w, r) }))
	t.Cleanup(server.Close)
	isolate(t, nil)
	return ForUser(conf.Properties{"fs.s3a.endpoint": server.URL}.With(properties))
}

func serveObject(w http.ResponseWriter, r *http.Request, etag string) {
	w.Header().Set("ETag", `"`+etag+`"`)
	http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(testContent))
}

// breaking drops the connection after the first write of the body.
type breaking struct{ http.ResponseWriter }

func (b breaking) Write(p []byte) (int, error) {
	_, _ = b.ResponseWriter.Write(p)
	b.ResponseWriter.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func readFrom(ctx context.Context, c *Client, start, length int64) ([]byte, error) {
	r, _, err := c.Open(ctx, testObject, start, length)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func TestADownloadResumes(t *testing.T) {
	c := faulty(t, nil, func(n int64, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			http.Error(w, "slow down", http.StatusServiceUnavailable)
		} else {
			serveObject(breaking{w}, r, "1")
		}
	})
	if got, err := readFrom(t.Context(), c, 7, 1000); err != nil || !bytes.Equal(got, testContent[7:]) {
		t.Fatalf("read %d bytes: %v", len(got), err)
	}
}

func TestADownloadNeverMixesVersions(t *testing.T) {
	c := faulty(t, nil, func(n int64, w http.ResponseWriter, r *http.Request) { serveObject(w, r, fmt.Sprint(n)) })
	if _, err := readFrom(t.Context(), c, 0, 10); !errors.Is(err, ErrChanged) {
		t.Fatal(err)
	}
}

func TestAServerThatIgnoresRangesIsNoticed(t *testing.T) {
	c := faulty(t, nil, func(_ int64, w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Range")
		serveObject(w, r, "1")
	})
	if _, err := readFrom(t.Context(), c, 5, 10); err == nil {
		t.Fatal("the wrong bytes were accepted")
	}
}

func TestAKeyCannotLeadOutOfItsFolder(t *testing.T) {
	c := faulty(t, nil, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<ListBucketResult><CommonPrefixes><Prefix>object/../</Prefix></CommonPrefixes></ListBucketResult>")
	})
	if _, err := c.List(t.Context(), testObject); err == nil || !strings.Contains(err.Error(), "cannot be a path") {
		t.Fatal(err)
	}
}

func TestAnEmptyObjectDoesNotHideAFolder(t *testing.T) {
	c := faulty(t, nil, func(_ int64, w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprint(w, "<ListBucketResult><Contents><Key>object/a</Key></Contents></ListBucketResult>")
		}
	})
	if info, err := c.Stat(t.Context(), testObject); err != nil || !info.IsDir() {
		t.Fatal(info, err)
	}
}

func TestAFailedPartFailsTheUpload(t *testing.T) {
	var completed, cancelled atomic.Bool
	c := faulty(t, nil, func(_ int64, w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch query := r.URL.Query(); {
		case query.Has("uploads"):
			fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
		case query.Get("partNumber") == "1":
			w.WriteHeader(http.StatusBadRequest)
		case r.Method == http.MethodPost:
			completed.Store(true)
		case r.Method == http.MethodDelete:
			cancelled.Store(true)
		}
	})
	err := WriteFile(t.Context(), c, testObject, make([]byte, firstPartBytes+1))
	if err == nil || completed.Load() || !cancelled.Load() {
		t.Fatalf("error %v, completed %t, cancelled %t", err, completed.Load(), cancelled.Load())
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func TestAnotherKindOfServerIsNotTakenForAnEmptyBucket(t *testing.T) {
	c := faulty(t, nil, func(_ int64, w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) })
	_, err := c.Stat(t.Context(), testObject)
	if errors.Is(err, fs.ErrNotExist) || !strings.Contains(fmt.Sprint(err), "check the S3 endpoint") {
		t.Error(err)
	}
}

func TestAStoredJobOfTheFirstVersionReachesItsBucket(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "Credential=K/") && r.Header.Get("X-Amz-Security-Token") == "T" {
			serveObject(w, r, "1")
		}
	}))
	defer server.Close()
	stored := `{"Version":1,"Endpoint":"` + server.URL + `","Region":"","Authority":"","AccessKey":"K","SecretKey":"S","SessionToken":"T","Instance":false,"MetadataEndpoint":""}`
	if got, err := readFrom(t.Context(), ForJob(pairs{"s3://bucket/": stored}), 0, ToEnd); err != nil || !bytes.Equal(got, testContent) {
		t.Fatalf("read %d bytes: %v", len(got), err)
	}
}

func TestAnExpiredTokenIsNamedOrWaitedOut(t *testing.T) {
	var latest atomic.Pointer[[]byte]
	var endpoint string
	grant := func(token string, expires time.Time) {
		text, _ := json.Marshal(s3Access{Endpoint: endpoint, AccessKey: "K", SecretKey: "S", SessionToken: token, Expires: expires})
		latest.Store(&text)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Security-Token") == "new" {
			serveObject(w, r, "1")
			return
		}
		grant("new", farFuture)
		refuse(w, http.StatusBadRequest, "ExpiredToken")
	}))
	defer server.Close()
	endpoint = server.URL
	for _, expires := range []time.Time{{}, time.Unix(1e9, 0)} {
		grant("old", expires)
		bucket, err := connectS3(func() []byte { return *latest.Load() })
		must(t, err)
		_, err = bucket.(*Bucket).Owner(t.Context(), testObject)
		if expires.IsZero() != (errors.Is(err, fs.ErrPermission) && strings.Contains(err.Error(), "expired")) || !expires.IsZero() && err != nil {
			t.Errorf("expiry %v: %v", expires, err)
		}
	}
}

func TestABucketIsMadeInTheUsersRegionAndFoundInItsOwn(t *testing.T) {
	var made atomic.Value
	c := faulty(t, pairs{"fs.s3a.access.key": "K", "fs.s3a.secret.key": "S"}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPut:
			body, _ := io.ReadAll(r.Body)
			made.Store(string(body))
		case strings.HasPrefix(r.URL.Path, "/new"):
			refuse(w, http.StatusNotFound, "NoSuchBucket")
		case strings.Contains(r.Header.Get("Authorization"), "/sa-west-1/"):
			serveObject(w, r, "1")
		default:
			if r.URL.Path != "/bucket/object" {
				w.Header().Set("X-Amz-Bucket-Region", "sa-west-1")
			}
			refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		}
	})
	t.Setenv("AWS_REGION", "eu-west-1")
	must(t, c.Mkdir(t.Context(), URL{SchemeS3, "new", "/"}))
	if !strings.Contains(made.Load().(string), ">eu-west-1<") {
		t.Errorf("the bucket was made with %q", made.Load())
	}
	_, err := c.Stat(t.Context(), testObject)
	must(t, err)
}

// hostRecorder fails every request before it leaves the process.
type hostRecorder struct{ host string }

func (h *hostRecorder) Do(r *http.Request) (*http.Response, error) {
	h.host = r.URL.Host
	return nil, errors.New("not sent")
}

func TestAmazonsHostsAreThoseOfItsOwnTools(t *testing.T) {
	for want, env := range map[string]pairs{
		"bucket.s3.us-east-1.amazonaws.com":           nil,
		"bucket.s3.me-west-1.amazonaws.com":           {"AWS_REGION": "me-west-1"},
		"bucket.s3.cn-north-1.amazonaws.com.cn":       {"AWS_DEFAULT_REGION": "cn-north-1"},
		"bucket.s3-fips.us-east-1.amazonaws.com":      {"AWS_USE_FIPS_ENDPOINT": "true"},
		"bucket.s3.dualstack.us-east-1.amazonaws.com": {"AWS_USE_DUALSTACK_ENDPOINT": "true"},
		"bucket.s3.eu-west-1.amazonaws.com":           {"AWS_ENDPOINT_URL_S3": "https://s3.eu-west-1.amazonaws.com"},
		"store.invalid":                               {"AWS_ENDPOINT_URL": "https://store.invalid"},
	} {
		isolate(t, nil)
		setEnv(t, env, "")
		store, err := ForUser(pairs{"muster.s3.credentials": "anonymous"}).Store(testObject)
		must(t, err)
		b, recorder := store.(*Bucket), new(hostRecorder)
		_, _ = b.api.HeadBucket(t.Context(), &s3.HeadBucketInput{Bucket: &testObject.Host}, func(o *s3.Options) { o.Region, o.HTTPClient = *b.region.Load(), recorder })
		if recorder.host != want {
			t.Errorf("with %v: got %s, want %s", env, recorder.host, want)
		}
	}
}

func TestPartsAreEqualUntilAFileIsHuge(t *testing.T) {
	var total int
	for i := range maxParts {
		size := new(Bucket).partBytes(i)
		if total < 39<<30 && size != firstPartBytes || size > maxPartBytes {
			t.Fatalf("part %d has %d bytes", i, size)
		}
		total += size
		if size := (&Bucket{access: s3Access{PartBytes: 64 << 20}}).partBytes(i); size != 64<<20 {
			t.Fatalf("part %d of a fixed size has %d bytes", i, size)
		}
	}
	if total < 5<<40 {
		t.Errorf("the largest file has %d bytes", total)
	}
}

func TestAnAnswerThatBreaksOffIsNoSuccess(t *testing.T) {
	var completions atomic.Int64
	c := faulty(t, nil, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		switch completions.Add(1) {
		case 1:
			fmt.Fprint(w, "  ")
		case 2:
			refuse(w, http.StatusOK, "InternalError")
		case 3:
			refuse(w, http.StatusConflict, "ConditionalRequestConflict")
		default:
			fmt.Fprint(w, "<CompleteMultipartUploadResult><ETag>1</ETag></CompleteMultipartUploadResult>")
		}
	})
	store, err := c.Store(testObject)
	must(t, err)
	if err := store.(*Bucket).Complete(t.Context(), testObject, "me", Pending{"1", []string{"1"}}); err != nil || completions.Load() != 4 {
		t.Fatalf("%d tries: %v", completions.Load(), err)
	}
}
