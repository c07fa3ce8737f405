// Package shuffle moves map output to reduces: a handler that trackers serve, and the reduce's fetcher.
package shuffle

import (
	"errors"
	"net/http"

	"github.com/muster-mr/muster/taskscheduler/model"
)

// Path is where a tracker mounts the [Handler], for POST.
const Path = "/shuffle/v1"

// ErrDenied is returned by a [Lookup] for a secret that does not open the attempt's job.
var ErrDenied = errors.New("the shuffle secret does not open this job")

// Lookup returns the output file of a map attempt. Any error but [ErrDenied] means that the output is gone.
type Lookup func(secret string, attempt model.AttemptID) (file string, err error)

// Handler serves map outputs to reduces.
func Handler(lookup Lookup) http.Handler { return http.NotFoundHandler() }
