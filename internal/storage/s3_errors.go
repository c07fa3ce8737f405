package storage

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// s3Answer is what a server said in refusing a request. It is empty if no server answered.
type s3Answer struct {
	status                int
	code, message, region string
}

func answerIn(err error) (answer s3Answer) {
	if explained, ok := errors.AsType[s3Error](err); ok {
		return explained.answer
	}
	if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failed.Response != nil {
		answer.status, answer.region = failed.HTTPStatusCode(), failed.Response.Header.Get("X-Amz-Bucket-Region")
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		answer.code, answer.message = refusal.ErrorCode(), strings.TrimSuffix(refusal.ErrorMessage(), ".")
	}
	return answer
}

func (a s3Answer) is(codes ...string) bool { return slices.Contains(codes, a.code) }

func (a s3Answer) isMisdirected() bool {
	return a.status == http.StatusMovedPermanently || a.status == http.StatusTemporaryRedirect ||
		a.is("AuthorizationHeaderMalformed", "IllegalLocationConstraintException")
}

// mayPass reports whether the same request may succeed later.
func (a s3Answer) mayPass() bool {
	failing := a.status >= http.StatusInternalServerError && a.status != http.StatusNotImplemented
	return failing || a.status == http.StatusTooManyRequests || a.status == http.StatusRequestTimeout ||
		a.is("InternalError", "SlowDown", "ServiceUnavailable", "ThrottlingException", "KMS.ThrottlingException", "RequestTimeout",
			"ConditionalRequestConflict", "OperationAborted", "BadDigest", "IncompleteBody")
}

// s3Error has a message for the user, and may match one of the errors of package fs or [ErrUnavailable].
type s3Error struct {
	text    string
	meaning error
	answer  s3Answer
}

func (e s3Error) Error() string { return e.text }
func (e s3Error) Unwrap() error { return e.meaning }

// errCutShort is for the requests to which S3 says 200 at once, and tells the outcome only in the body.
var errCutShort = Unavailable(errors.New("the server's answer was cut short"))

var errNotS3 = errors.New("the server does not answer as S3 does: check the S3 endpoint and its port")

// explain turns the library's error into one with a meaning and a remedy.
func (b *Bucket) explain(u URL, keys aws.Credentials, err error) error {
	if err == nil {
		return nil
	}
	answer := answerIn(err)
	e := s3Error{text: reasonOf(err), answer: answer}
	switch {
	case answer.is("ExpiredToken", "TokenRefreshRequired"):
		e.text, e.meaning = b.expired()
	case answer.mayPass() || errors.Is(err, ErrUnavailable):
		e.meaning = ErrUnavailable
	case answer.status == 0 && answer.code == "":
		return explainSilence(err)
	case answer.status/100 == 2:
		e.meaning = ErrUnavailable // The answer broke off.
	case answer.is("NoSuchBucket"):
		e.text, e.meaning = fmt.Sprintf("there is no such bucket; 'muster fs -mkdir %s' makes it", u.root()), fs.ErrNotExist
	case answer.is("NoSuchUpload"):
		e.text, e.meaning = "its upload was aborted", fs.ErrNotExist
	case answer.status == http.StatusNotFound || answer.is("NoSuchKey"):
		return fs.ErrNotExist
	case answer.status == http.StatusPreconditionFailed:
		return fs.ErrExist
	case answer.status == http.StatusForbidden && !keys.HasKeys():
		e.text, e.meaning = "the server wants credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", fs.ErrPermission
	case answer.status == http.StatusForbidden || answer.is("AccessDenied", "InvalidToken"):
		e.text, e.meaning = e.text+": check the S3 credentials and what they allow", fs.ErrPermission
	case answer.isMisdirected():
		e.text += ": check the S3 endpoint, since the bucket is in " + cmp.Or(answer.region, "another region")
	}
	return e
}

// expired returns the message and the meaning of an expired token. It is waited out if a new one can arrive.
func (b *Bucket) expired() (string, error) {
	switch {
	case b.role != nil:
		b.role.Invalidate()
		return "the S3 credentials of this host have expired", ErrUnavailable
	case b.access.Expires.IsZero():
		return "the S3 session token has expired: get a new one, or use an AWS profile, whose tokens Muster renews", fs.ErrPermission
	}
	return "the S3 session token has expired and was not renewed: a job gets new ones while 'muster job wait JOB' runs", ErrUnavailable
}

// explainSilence explains a request that got no answer.
func explainSilence(err error) error {
	silent, sent := errors.AsType[*url.Error](err)
	if !sent {
		return errors.New(reasonOf(err))
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; check the S3 endpoint, or name its authority in AWS_CA_BUNDLE", silent.Err)
	}
	// A bare io.EOF must not pass for the end of a file.
	failure := s3Error{text: silent.Err.Error() + "; check the S3 endpoint and that its server runs"}
	if dial, ok := errors.AsType[*net.OpError](err); ok {
		failure.meaning = dial
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return failure
	}
	return Unavailable(failure)
}

// reasonOf returns what a server said, or else the library's error without the name of its operation.
func reasonOf(err error) string {
	if answer := answerIn(err); answer.code != "" {
		return fmt.Sprintf("%s (%s)", cmp.Or(answer.message, http.StatusText(answer.status)), answer.code)
	}
	if failed, ok := errors.AsType[*smithy.OperationError](err); ok {
		return failed.Err.Error()
	}
	return err.Error()
}
