package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/storage"
)

// explain turns an error of the current piece into the attempt's failure.
func (w *Walker) explain(err error) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	if w.storeErr != nil {
		err = w.storeErr // A decoder may have made something else of it.
	}
	name := w.Piece().Name()
	failure := &mr.Failure{Cause: storage.CauseOf(err, mr.CauseInput), Permanent: true, Input: w.Piece().Describe()}
	_, isTemporaryFile := errors.AsType[*fs.PathError](err)
	own, isFailure := errors.AsType[*mr.Failure](err)
	switch {
	case isFailure:
		own.Input = cmp.Or(own.Input, failure.Input)
		return own
	case errors.Is(err, storage.ErrChanged):
		failure.Message = name + " has changed since the job was submitted; run the job again once its input is complete"
	case errors.Is(w.storeErr, fs.ErrNotExist):
		failure.Permanent = false
		failure.Message = name + " does not exist on this host; input must stay in place, on storage that every tracker can reach"
	case errors.Is(err, lines.ErrTooLong):
		failure.Cause, failure.Message = mr.CauseLimit, fmt.Sprintf("cannot read %s: %v", name, err)
	default:
		failure.Permanent = w.storeErr == nil && !isTemporaryFile
		failure.Message = fmt.Sprintf("cannot read %s: %s", name, WithRemedy(err))
	}
	return failure
}

// WithRemedy returns the text of an error in reading a file, with what a job can do about it.
func WithRemedy(err error) string {
	if errors.Is(err, content.ErrUnknown) {
		return fmt.Sprintf("%v or, if it is records of raw bytes, set %s", err, conf.RecordDelimiter.Name())
	}
	return err.Error()
}
