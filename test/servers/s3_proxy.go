package servers

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// S3Proxy stands before a real S3 server, and misbehaves on demand. Give its URL to [S3Env] or [S3Client].
// It also plays the issuer of session tokens, which the server knows nothing of.
type S3Proxy struct {
	URL   string
	front *httptest.Server
	fault atomic.Pointer[S3Fault]
}

// S3Fault answers a request. It may pass it on to the real server.
type S3Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// tokenHeader holds a session token for [AccessKey], which here is the Unix time until which a proxy accepts it.
const tokenHeader = "X-Amz-Security-Token"

// NewS3Proxy starts a proxy, on loopback, for the server at endpoint.
func NewS3Proxy(endpoint string) *S3Proxy {
	target, _ := url.Parse(endpoint)
	server := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // It is signed.
		},
		Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	p := new(S3Proxy)
	p.front = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if expires, err := strconv.ParseInt(r.Header.Get(tokenHeader), 10, 64); err == nil && time.Now().Unix() >= expires {
			ExpireToken(w, r, server)
			return
		}
		DropHeader(r, tokenHeader)
		if fault := p.fault.Load(); fault != nil {
			(*fault)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	p.URL = p.front.URL
	return p
}

// Inject has fault answer all requests, until heal is called or another fault takes its place.
func (p *S3Proxy) Inject(fault S3Fault) (heal func()) {
	p.fault.Store(&fault)
	return func() { p.fault.CompareAndSwap(&fault, nil) }
}

// Close ends the proxy, and the requests that it has stalled.
func (p *S3Proxy) Close() {
	p.front.CloseClientConnections()
	p.front.Close()
}

// Refuse returns the fault that answers with one of S3's errors, without asking the server.
func Refuse(status int, code string) S3Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>The proxy says so.</Message></Error>", code)
	}
}

// These faults keep a request from the server.
var (
	Throttle    = Refuse(http.StatusServiceUnavailable, "SlowDown")
	FailBefore  = Refuse(http.StatusInternalServerError, "InternalError")
	ExpireToken = Refuse(http.StatusBadRequest, "ExpiredToken")
)

// FailAfter answers 500 to a request that has taken effect.
func FailAfter(w http.ResponseWriter, r *http.Request, server http.Handler) {
	answerOf(r, server)
	FailBefore(w, r, server)
}

// Disconnect drops the connection of a request that has taken effect.
func Disconnect(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	answerOf(r, server)
	panic(http.ErrAbortHandler)
}

// StallHeaders never answers a request, which has taken effect.
func StallHeaders(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	answerOf(r, server)
	<-r.Context().Done()
}

// StallBody sends half of the answer's body, and then nothing on an open connection.
func StallBody(w http.ResponseWriter, r *http.Request, server http.Handler) {
	answer := answerOf(r, server)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	if body := answer.Body.Bytes(); len(body) > 0 {
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}

// RejectConditions is a server that refuses conditional writes, as Backblaze B2 does.
func RejectConditions(w http.ResponseWriter, r *http.Request, server http.Handler) {
	if r.Header.Get("If-None-Match") != "" {
		Refuse(http.StatusNotImplemented, "NotImplemented")(w, r, server)
	} else {
		server.ServeHTTP(w, r)
	}
}

// IgnoreConditions is a server on which a conditional write replaces an object.
func IgnoreConditions(w http.ResponseWriter, r *http.Request, server http.Handler) {
	DropHeader(r, "If-None-Match")
	server.ServeHTTP(w, r)
}

// DropHeader takes a header out of a request, if it is there, and signs the request again.
func DropHeader(r *http.Request, name string) {
	if r.Header.Get(name) == "" {
		return
	}
	r.Header.Del(name)
	r.Header.Del("Content-Length") // The signer takes it from the request's field.
	r.URL.RawPath, _, _ = strings.Cut(r.RequestURI, "?")
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	keys := aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}
	_ = signer.SignHTTP(context.Background(), keys, r, r.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", time.Now()) // The server will tell.
}

func answerOf(r *http.Request, server http.Handler) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, r)
	return answer
}
