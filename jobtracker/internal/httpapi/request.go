package httpapi

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/mux"
	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/daemon"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/jobtracker/internal/auth"
	"github.com/muster-mr/muster/jobtracker/internal/shell"
	"github.com/muster-mr/muster/jobtracker/internal/view"
)

// The limits of requests.
const (
	maxSubmissionBytes = 256 << 20
	maxBlobBytes       = 4 << 30
	maxOtherBytes      = 64 << 10
	defaultPage        = 100
	maxPage            = 10_000
	// bodyTimeout is how long JSON may take to arrive.
	bodyTimeout = 5 * time.Minute
	// Submissions above largeSubmissionBytes take turns, so that together they stay within submissionMemoryBytes.
	largeSubmissionBytes  = 256 << 10
	submissionMemoryBytes = 2 * maxSubmissionBytes
)

// request is an authenticated request.
type request struct {
	*http.Request
	w           http.ResponseWriter
	who         auth.Principal
	jt          *shell.JobTracker
	log         logrus.FieldLogger
	credentials *Credentials
	// job and attempt are those that the path names.
	job     mr.JobID
	attempt mr.AttemptID
}

func (r *request) resolve() (err error) {
	if text := r.variable("attempt"); text != "" {
		r.attempt, err = mr.ParseAttemptID(text)
		if err != nil {
			return invalid("%v", err)
		}
		r.job = r.attempt.Task.Job
	} else if text := r.variable("job"); text != "" {
		r.job, err = r.jt.FindJob(r.Context(), r.who.User, text)
	}
	return err
}

var refusalStatus = map[core.RefusalKind]int{
	core.Invalid: http.StatusBadRequest, core.NotFound: http.StatusNotFound,
	core.Forbidden: http.StatusForbidden, core.Conflict: http.StatusConflict,
}

// AsError gives any error the API's one shape.
func AsError(err error) *api.Error {
	if shaped, ok := errors.AsType[*api.Error](err); ok {
		return shaped
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &api.Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the request is larger than the limit of %d bytes, which no setting raises", tooLarge.Limit)}
	}
	status := http.StatusInternalServerError
	if refusal, ok := errors.AsType[*core.Refusal](err); ok {
		status = refusalStatus[refusal.Kind]
	} else if errors.Is(err, shell.ErrUnavailable) || errors.Is(err, storage.ErrUnavailable) {
		status = http.StatusServiceUnavailable
	}
	return &api.Error{Status: status, Message: err.Error()}
}

func (r *request) respond(value any, err error) {
	status := http.StatusOK
	if err != nil {
		shaped := AsError(err)
		value, status = shaped, shaped.Status
		if status == http.StatusInternalServerError {
			r.log.WithError(err).Errorf("%s %q failed", r.Method, r.URL.Path)
		}
	}
	if value != nil {
		r.w.Header().Set("Content-Type", "application/json")
		r.w.WriteHeader(status)
		_ = json.NewEncoder(r.w).Encode(value) // Only a client that has left makes this fail.
	}
}

func invalid(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

// readUntil replaces the server's short deadline for reading a body, once the request is known to be authorized.
func (r *request) readUntil(deadline time.Time) {
	_ = http.NewResponseController(r.w).SetReadDeadline(deadline) // A closed connection fails the read too.
}

func (r *request) decode(into any, limit int64) error {
	if r.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	r.readUntil(time.Now().Add(bodyTimeout))
	defer r.readUntil(time.Time{}) // A deadline that passes later would end the request.
	decoder := json.NewDecoder(http.MaxBytesReader(r.w, r.Body, limit))
	decoder.DisallowUnknownFields() // A misspelt "expires" must not make a token that lasts for ever.
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		return invalid("cannot read the request's JSON: %v", err)
	}
	return err
}

// variable returns a part of the path. The server has already refused bad escapes.
func (r *request) variable(name string) string {
	text, _ := url.PathUnescape(mux.Vars(r.Request)[name])
	return text
}

func (r *request) flag(name string) (bool, error) {
	text := cmp.Or(r.URL.Query().Get(name), "false")
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, invalid("%s must be true or false, not %q", name, text)
	}
	return on, nil
}

func (r *request) window() (view.Window, error) {
	window := view.Window{Limit: defaultPage}
	for name, into := range map[string]*int{"offset": &window.Offset, "limit": &window.Limit} {
		if text := r.URL.Query().Get(name); text != "" {
			n, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return window, invalid("%s must be a whole number, not %q", name, text)
			}
			*into = int(n)
		}
	}
	if window.Limit < 1 || window.Limit > maxPage {
		return window, invalid("limit must be from 1 to %d", maxPage)
	}
	return window, nil
}

// choices reads a comma list of enumerated values.
func choices[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](list string) (values []T, err error) {
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		var value T
		if err := P(&value).UnmarshalText([]byte(text)); err != nil {
			return nil, invalid("%v", err)
		}
		values = append(values, value)
	}
	return values, nil
}

// stream answers with content, and closes it.
func (r *request) stream(contentType string, content io.ReadCloser) (any, error) {
	defer content.Close()
	daemon.Stream(r.w, contentType, func(body io.Writer) error {
		_, err := io.Copy(body, content)
		return err
	})
	return nil, nil
}
