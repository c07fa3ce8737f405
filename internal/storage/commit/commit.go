// Package commit makes a job's output appear whole, once, or not at all.
//
// The client calls [Prepare], which makes a hidden staging folder named by the job's nonce. Each [AttemptOutput]
// writes its files under names of its own, and returns a manifest that lists them. [Commit] publishes the files in
// the winners' manifests together with _SUCCESS, and [Abort] removes what the job wrote.
//
// Commit and Abort may be repeated after a crash at any step. They may also run at the same time as a losing attempt,
// or as an earlier commit or abort that the JobTracker has given up for lost. Only Prepare ever makes the staging
// folder, so a late attempt, or one on a host that sees another disk, leaves nothing behind.
//
// There are two protocols: [folderCommitter] for stores that can rename, and [objectCommitter] for S3.
//
// For a job without output, Prepare, Commit and Abort do nothing. Errors wrap a [*mr.Failure].
package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

const (
	// successName is the empty file that marks complete output.
	successName = "_SUCCESS"
	// RejectedFolder holds the records that a job has set aside.
	RejectedFolder = "_rejected"
	// IncompleteName is the file that says which input an output lacks.
	IncompleteName = "_INCOMPLETE"
)

// committer stages and publishes output on one kind of store.
type committer interface {
	prepare(ctx context.Context) error
	// create starts a file of an attempt.
	create(ctx context.Context, attempt mr.AttemptID, name string) (stagedWriter, error)
	// keep puts a file for the commit to read into the staging folder, once the attempt has created another.
	keep(ctx context.Context, name string, content []byte) error
	commit(ctx context.Context, o *Outcome) error
	abort(ctx context.Context) error
}

// stagedWriter is a file that only a commit makes visible.
type stagedWriter interface {
	storage.Writer
	// record describes the file once it is closed, except for its size.
	record() file
}

// Prepare checks that the job's output does not exist, or may be replaced, and makes its staging folder. Whoever calls it
// calls [Abort] if the job is then refused.
func Prepare(ctx context.Context, store *storage.Client, spec *job.Spec) error {
	// A job travels as JSON, which would change the name.
	if !utf8.ValidString(spec.Output) {
		return permanent("output %q is not UTF-8: choose another name", spec.Output)
	}
	return run(store, spec, func(p committer) error { return p.prepare(ctx) })
}

// Outcome is what a job has to publish.
type Outcome struct {
	// Winners without a manifest wrote nothing.
	Winners []task.Winner `json:"winners"`
	// Gaps, if set, is the content of [IncompleteName].
	Gaps string `json:"gaps,omitempty"`
	// Alive, if set, is called often while a long commit makes progress, from any goroutine.
	Alive func() `json:"-"`
}

func (o *Outcome) alive() {
	if o.Alive != nil {
		o.Alive()
	}
}

// Commit publishes what the winners wrote.
func Commit(ctx context.Context, spec *job.Spec, o Outcome) error {
	return run(storage.ForJob(spec.Secrets), spec, func(p committer) error { return p.commit(ctx, &o) })
}

// Abort removes all that the job has staged. It never touches published output, and never leaves an output
// half replaced.
func Abort(ctx context.Context, spec *job.Spec) error {
	return run(storage.ForJob(spec.Secrets), spec, func(p committer) error { return p.abort(ctx) })
}

func run(store *storage.Client, spec *job.Spec, step func(committer) error) error {
	if spec.Output == "" {
		return nil
	}
	p, err := committerFor(store, spec)
	if err == nil {
		err = step(p)
	}
	return asFailure(err)
}

func committerFor(client *storage.Client, spec *job.Spec) (committer, error) {
	output, err := storage.Parse(spec.Output)
	if err != nil {
		return nil, err
	}
	// The nonce becomes the name of a folder that is deleted.
	if spec.Nonce == "" || strings.ContainsAny(spec.Nonce, "/.") {
		return nil, permanent("the job's nonce %q cannot name a folder", spec.Nonce)
	}
	store, err := client.Store(output)
	if err != nil {
		return nil, err
	}
	if bucket, ok := store.(*storage.Bucket); ok {
		return &objectCommitter{bucket: bucket, destination: destination{output, spec.Nonce, spec.Properties}}, nil
	}
	f := &folderCommitter{store: store, destination: destination{output, spec.Nonce, spec.Properties}}
	if conf.HDFSUmask.IsSet(spec.Properties) {
		f.umask = new(fs.FileMode(conf.HDFSUmask.Get(spec.Properties)))
	}
	return f, nil
}

// destination is where a job's output goes.
type destination struct {
	output     storage.URL
	nonce      string
	properties conf.Properties
}

func (d destination) overwrites() bool { return conf.Overwrite.Get(d.properties) }

func (d destination) stagingName() string { return ".muster-" + d.nonce }

func (d destination) errExists() error {
	return permanent("output %s already exists: remove it or choose another folder", d.output.Display())
}

func (d destination) errAppeared() error {
	return permanent("output %s appeared while the job ran and was left as it is: remove it or choose another folder", d.output.Display())
}

// CausePublished is the cause of an attempt that finds its job's staging folder gone and the output complete.
const CausePublished mr.Cause = "published"

// checkNotComplete is called when the staging folder is gone, and fails with [CausePublished] if the output is
// complete. That happens when a JobTracker is restored from a backup and runs a job that has since succeeded.
func (d destination) checkNotComplete(ctx context.Context, store storage.FileSystem) error {
	sign := successName
	if d.overwrites() {
		sign = d.jobMark().Name
	}
	_, err := store.Stat(ctx, d.output.Join(sign))
	if errors.Is(err, storage.ErrUnavailable) {
		return err
	} else if err == nil {
		return &mr.Failure{Cause: CausePublished, Message: fmt.Sprintf(
			"output %s is already complete, and the job's staging folder is gone; the output was left as it is", d.output.Display())}
	}
	return nil
}

func permanent(format string, args ...any) error {
	return &mr.Failure{Cause: mr.CauseOutput, Message: fmt.Sprintf(format, args...), Permanent: true}
}

// asFailure turns a store's error into a failure with the cause [mr.CauseOutput], or that of an outage.
func asFailure(err error) error {
	if _, ok := errors.AsType[*mr.Failure](err); ok || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return &mr.Failure{Cause: storage.CauseOf(err, mr.CauseOutput), Message: "cannot write the output: " + err.Error()}
}
