package httpapi

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/jobtracker/blobs"
)

func (r *request) blob() job.Blob { return job.Blob(r.variable("hash")) }

func blobError(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &api.Error{Status: http.StatusNotFound, Message: "there is no such blob: shipped files are kept for three days after their last job"}
	case errors.Is(err, blobs.ErrMismatch):
		return invalid("%v", err)
	}
	return err
}

func headBlob(r *request) (any, error) {
	return nil, blobError(r.jt.HasBlob(r.Context(), r.who, r.blob()))
}

func getBlob(r *request) (any, error) { return r.sendBlob(r.jt.Blobs().Open(r.Context(), r.blob())) }

func getShipped(r *request) (any, error) {
	return r.sendBlob(r.jt.OpenShipped(r.Context(), r.job, r.blob()))
}

func (r *request) sendBlob(content io.ReadCloser, err error) (any, error) {
	if err != nil {
		return nil, blobError(err)
	}
	return r.stream("application/octet-stream", content)
}

func putBlob(r *request) (any, error) {
	if r.ContentLength > maxBlobBytes {
		return nil, &http.MaxBytesError{Limit: maxBlobBytes}
	}
	r.readUntil(time.Time{})
	return struct{}{}, blobError(r.jt.PutBlob(r.Context(), r.who, r.blob(), http.MaxBytesReader(r.w, r.Body, maxBlobBytes)))
}
