package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Bucket is the [FileSystem] of S3, where a folder is the common prefix of some keys, or an empty object
// whose key ends in a slash. Its further methods are what a commit needs in place of a rename.
type Bucket struct {
	api *s3.Client
	// access was parsed from accessText. latest returns the same text until the keys are renewed.
	access     s3Access
	accessText []byte
	latest     func() []byte
	// role holds the host's own credentials, if the user asked for those.
	role *aws.CredentialsCache

	// These hold what the server's answers have shown.
	region                      atomic.Pointer[string]
	answered, rejectsConditions atomic.Bool
}

func connectS3(latest func() []byte) (FileSystem, error) {
	b := &Bucket{accessText: latest(), latest: latest}
	if err := json.Unmarshal(b.accessText, &b.access); err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(b.access.Endpoint)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("write the S3 endpoint as http://HOST:PORT or https://HOST, without a path or a user")
	}
	client, err := b.access.httpClient()
	if err != nil {
		return nil, err
	}
	b.region.Store(new(cmp.Or(b.access.Region, defaultRegion)))
	options := s3.Options{
		HTTPClient: client, Retryer: aws.NopRetryer{}, ContinueHeaderThresholdBytes: -1,
		// Many servers lack the library's newer checksums. All know Content-MD5.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
		APIOptions:                 []func(*middleware.Stack) error{addMD5, b.access.addHeaders},
	}
	if b.access.Endpoint == amazonEndpoint {
		options.EndpointOptions = s3.EndpointResolverOptions{UseFIPSEndpoint: b.access.FIPS, UseDualStackEndpoint: b.access.DualStack}
	} else {
		options.BaseEndpoint = &b.access.Endpoint
		options.UsePathStyle = !namesBucketsInHosts(endpoint.Hostname())
	}
	if b.access.Instance {
		b.role, err = hostRole(b.access)
	}
	b.api = s3.New(options)
	return b, err
}

// namesBucketsInHosts reports whether a service wants BUCKET.HOST. Private servers seldom have such names.
func namesBucketsInHosts(host string) bool {
	return slices.ContainsFunc([]string{".amazonaws.com", ".amazonaws.com.cn", ".aliyuncs.com"}, func(domain string) bool { return strings.HasSuffix(host, domain) })
}

func (a *s3Access) httpClient() (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: a.Patience.Dial, MaxIdleConnsPerHost: parallelRequests, DisableCompression: true}
	if a.Authority != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(a.Authority)) {
			return nil, errors.New("the S3 certificate bundle holds no PEM certificate: correct AWS_CA_BUNDLE")
		}
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, nil
}

// addMD5 gives a checksum to the requests that carry data. A bucket with Object Lock refuses them without one.
func addMD5(stack *middleware.Stack) error {
	switch stack.ID() {
	case "DeleteObjects":
		if _, err := stack.Finalize.Remove("AWSChecksum:ComputeInputPayloadChecksum"); err != nil {
			return err
		}
	case "PutObject", "UploadPart":
	default:
		return nil
	}
	return smithyhttp.AddContentChecksumMiddleware(stack)
}

// s3Options gives one try of a request its credentials and its region.
type s3Options = func(*s3.Options)

// do sends a request about u, and repeats it while the server is away.
func (b *Bucket) do(ctx context.Context, op string, u URL, request func(with s3Options) error) error {
	var final error
	err := b.access.Patience.Retry(ctx, func() error {
		err := b.try(ctx, u, request)
		if refused, ok := errors.AsType[*net.OpError](err); ok && refused.Op == "dial" && !b.answered.Load() {
			final = err // The address is more likely wrong than its server away.
			return nil
		}
		return err
	})
	return pathError(op, u, cmp.Or(err, final))
}

// try sends a request once, or twice if the server says that the bucket is in another region.
func (b *Bucket) try(ctx context.Context, u URL, request func(with s3Options) error) error {
	keys, err := b.currentKeys(ctx)
	if err != nil {
		return err
	}
	region := *b.region.Load()
	with := func(o *s3.Options) {
		o.Region = region
		if keys.HasKeys() {
			o.Credentials = credentials.StaticCredentialsProvider{Value: keys}
		}
	}
	err = request(with)
	if answer := answerIn(err); answer.isMisdirected() {
		if answer.region == "" {
			answer.region = b.askRegion(ctx, u.Host, with)
		}
		if answer.region != "" && answer.region != region {
			region = answer.region
			b.region.Store(&answer.region)
			err = request(with)
		}
	}
	if err == nil || answerIn(err).status != 0 {
		b.answered.Store(true)
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return b.explain(u, keys, err)
}

// askRegion returns the region that holds a bucket, or "". Amazon names it even when it refuses the request.
func (b *Bucket) askRegion(ctx context.Context, bucket string, with s3Options) string {
	out, err := b.api.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}, with)
	if err != nil {
		return answerIn(err).region
	}
	return aws.ToString(out.BucketRegion)
}

// currentKeys returns the newest credentials, which are empty for anonymous requests.
func (b *Bucket) currentKeys(ctx context.Context) (aws.Credentials, error) {
	if b.role != nil {
		keys, err := b.role.Retrieve(ctx)
		if err == nil || ctx.Err() != nil {
			return keys, ctx.Err()
		}
		err = fmt.Errorf("this host gives no S3 credentials of its own: %s", reasonOf(err))
		if b.answered.Load() {
			err = Unavailable(err) // It has given some before.
		}
		return keys, err
	}
	access := b.access
	if text := b.latest(); !bytes.Equal(text, b.accessText) {
		access = s3Access{}
		if err := json.Unmarshal(text, &access); err != nil {
			return aws.Credentials{}, err
		}
	}
	return aws.Credentials{AccessKeyID: access.AccessKey, SecretAccessKey: access.SecretKey, SessionToken: access.SessionToken}, nil
}
