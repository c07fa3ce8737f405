package httpapi

import (
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/wire"
	"github.com/muster-mr/muster/jobtracker/blobs"
)

func getCluster(r *request) (any, error)   { return r.jt.Cluster(r.Context()) }
func listQueues(r *request) (any, error)   { return r.jt.Queues(r.Context()) }
func getScheduler(r *request) (any, error) { return r.jt.Scheduler(), nil }
func refresh(r *request) (any, error)      { return r.jt.Refresh(r.Context()) }

func listSchedulers(r *request) (any, error) { return r.jt.SchedulerPrograms(), nil }

func swapScheduler(r *request) (any, error) {
	var swap api.SchedulerSwap
	if err := r.decode(&swap, maxOtherBytes); err != nil {
		return nil, err
	}
	return r.jt.SwapScheduler(r.Context(), swap)
}

func listTrackers(r *request) (any, error) {
	window, err := r.window()
	if err != nil {
		return nil, err
	}
	return r.jt.Trackers(r.Context(), window)
}

func drainTracker(r *request) (any, error) {
	return r.jt.Drain(r.Context(), r.variable("name"), r.flag("wait"))
}

func resumeTracker(r *request) (any, error) { return r.jt.Resume(r.Context(), r.variable("name")) }

func serveTracker(r *request) (any, error) {
	stream, err := wire.Accept(r.w, r.Request)
	if err != nil {
		return nil, invalid("%v", err)
	}
	r.jt.ServeTracker(r.Context(), stream)
	return nil, nil
}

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
	return nil, blobError(r.jt.Blobs().Keep(r.Context(), r.blob()))
}

func getBlob(r *request) (any, error) {
	content, err := r.jt.Blobs().Open(r.Context(), r.blob())
	if err != nil {
		return nil, blobError(err)
	}
	defer content.Close()
	r.w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = io.Copy(r.w, content) // The reader checks the hash.
	return nil, nil
}

func putBlob(r *request) (any, error) {
	if r.ContentLength > maxBlobBytes {
		return nil, &http.MaxBytesError{Limit: maxBlobBytes}
	}
	if r.jt.Blobs().Keep(r.Context(), r.blob()) == nil {
		return struct{}{}, nil
	}
	return struct{}{}, blobError(r.jt.Blobs().Put(r.Context(), r.blob(), http.MaxBytesReader(r.w, r.Body, maxBlobBytes)))
}
