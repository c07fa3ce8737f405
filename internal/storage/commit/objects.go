package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/storage"
)

// objectCommitter is the protocol for S3, which cannot rename. Attempts upload to the final keys but leave the
// uploads pending, so a commit copies nothing. A commit claims the output to keep other jobs out, completes the
// winners' uploads, completes one more for _SUCCESS, and gives up its claim. None of those writes replaces another
// job's object, unless the job overwrites: see [decision].
//
// Every object that a job makes in the output carries its nonce. That is how a repeated commit, or an abort, tells
// the job's own objects from anyone else's. The staging prefix holds:
//
//	live             exists from prepare until the job is committed or aborted
//	ATTEMPT.N        the record of an upload, by which it can be cancelled
//	ATTEMPT.json     its manifest, if that is large
//	replaces.NONCE   names a job whose unfinished commit was at the output when this job was submitted
//
// A writer records an upload and then looks for live. The clean-up removes live and then reads the records. So at
// least one of the two cancels every upload that is not completed. Because _SUCCESS is an upload too, an abort that
// has cancelled the uploads and sees no _SUCCESS knows that none will come, whatever commit is still running.
//
// A claim is made before any file appears and is removed last. So partial output always lies beside its job's claim,
// and a later job can abort that job in its stead.
type objectCommitter struct {
	destination
	bucket  *storage.Bucket
	created int
	// hasUnmarked means that this commit may have deleted a _SUCCESS.
	hasUnmarked bool
}

const (
	liveName       = "live"
	replacesPrefix = "replaces."
	// claimName, inside the output, keeps other jobs out while the uploads are completed.
	claimName = "_COMMITTING"
)

// claimNames returns the two objects of a job's claim. The first lets exactly one of two rivals go on, if the server
// honours conditional writes. On any other server, at least one of the two sees the other's second object and stops.
func claimNames(nonce string) []string { return []string{claimName, claimName + "." + nonce} }

// uploadRecord is the content of ATTEMPT.N.
type uploadRecord struct {
	Version int    `json:"v"`
	Name    string `json:"name"`
	ID      string `json:"id"`
}

func (o *objectCommitter) staging() storage.URL { return o.output.Parent().Join(o.stagingName()) }

func (o *objectCommitter) prepare(ctx context.Context) error {
	exists, err := storage.Exists(ctx, o.bucket, o.output)
	if exists && o.overwrites() {
		err = o.prepareToReplace(ctx)
	} else if exists {
		err = o.noteUnfinished(ctx)
	}
	if err != nil {
		return err
	}
	return o.claim(ctx, o.staging().Join(liveName))
}

// noteUnfinished accepts an output that holds nothing but unfinished commits. Those may still be running, so they
// have until this job's own commit to finish.
func (o *objectCommitter) noteUnfinished(ctx context.Context) error {
	jobs, err := o.unfinished(ctx)
	if errors.Is(err, syscall.ENOTDIR) || err == nil && len(jobs) == 0 {
		return o.errExists()
	} else if err != nil {
		return err
	}
	if err := o.checkOwners(ctx, jobs, o.errExists()); err != nil {
		return err
	}
	return o.noteReplaced(ctx, jobs)
}

func (o *objectCommitter) noteReplaced(ctx context.Context, jobs []string) error {
	return storage.Each(ctx, jobs, func(ctx context.Context, nonce string) error {
		return o.claim(ctx, o.staging().Join(replacesPrefix+nonce))
	})
}

// unfinished returns the nonces of the jobs that have claimed the output, unless it is complete.
func (o *objectCommitter) unfinished(ctx context.Context) ([]string, error) {
	nonces, isComplete, err := o.claimants(ctx)
	if isComplete {
		return nil, err
	}
	return nonces, err
}

// claimants returns the nonces of the jobs that have claimed the output, and whether it has a _SUCCESS.
func (o *objectCommitter) claimants(ctx context.Context) (nonces []string, isComplete bool, _ error) {
	entries, err := o.bucket.List(ctx, o.output)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	for _, entry := range entries {
		isComplete = isComplete || entry.URL.Name() == successName
		if !strings.HasPrefix(entry.URL.Name(), claimName) {
			continue
		}
		nonce, err := o.bucket.Owner(ctx, entry.URL)
		if err != nil {
			return nil, false, err
		}
		// The nonce becomes the name of a folder that is deleted.
		plain := nonce != "" && !strings.ContainsAny(nonce, "/.")
		if plain && slices.Contains(claimNames(nonce), entry.URL.Name()) && !slices.Contains(nonces, nonce) {
			nonces = append(nonces, nonce)
		}
	}
	return nonces, isComplete, nil
}

// checkOwners returns refusal if anything at the output belongs to none of the jobs.
func (o *objectCommitter) checkOwners(ctx context.Context, nonces []string, refusal error) error {
	present, err := o.bucket.Objects(ctx, o.output)
	if err != nil {
		return err
	}
	return storage.Each(ctx, present, func(ctx context.Context, object storage.Info) error {
		owner, err := o.bucket.Owner(ctx, object.URL)
		if err == nil && !slices.Contains(nonces, owner) {
			return refusal
		}
		return err
	})
}

// claim creates an empty object, unless the job has done so before.
func (o *objectCommitter) claim(ctx context.Context, u storage.URL) error {
	return o.asAppeared(o.bucket.Claim(ctx, u, o.nonce))
}

func (o *objectCommitter) asAppeared(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return o.errAppeared()
	}
	return err
}

func (o *objectCommitter) owns(ctx context.Context, u storage.URL) (bool, error) {
	owner, err := o.bucket.Owner(ctx, u)
	return owner == o.nonce, err
}

func (o *objectCommitter) checkLive(ctx context.Context) error {
	live, err := o.owns(ctx, o.staging().Join(liveName))
	if err == nil && !live {
		if err := o.checkNotComplete(ctx, o.bucket); err != nil {
			return err
		}
		return &mr.Failure{Cause: mr.CauseOutput, Message: "this tracker does not see " + o.staging().String() +
			", which the client made: give an S3 endpoint that is the same server on all hosts, and keep that folder until the job ends"}
	}
	return err
}

func (o *objectCommitter) create(ctx context.Context, attempt mr.AttemptID, name string) (stagedWriter, error) {
	o.created++
	return o.stage(ctx, name, attempt.String()+"."+strconv.Itoa(o.created)), nil
}

func (o *objectCommitter) keep(ctx context.Context, name string, content []byte) error {
	u := o.staging().Join(name)
	if err := storage.WriteFile(ctx, o.bucket, u, content); err != nil {
		return err
	}
	err := o.checkLive(ctx)
	if err != nil {
		_ = o.bucket.Delete(ctx, u) // The attempt fails in any case.
	}
	return err
}

// stage starts the upload of a file. No other upload may have the same recordName.
func (o *objectCommitter) stage(ctx context.Context, name, recordName string) *stagedObject {
	upload := o.bucket.NewUpload(ctx, o.output.Join(name), o.nonce, func(id string) error {
		record := o.staging().Join(recordName)
		content, _ := json.Marshal(uploadRecord{manifestVersion, name, id})
		if err := storage.WriteFile(ctx, o.bucket, record, content); err != nil {
			return err
		}
		err := o.checkLive(ctx)
		if err != nil && !errors.Is(err, storage.ErrUnavailable) {
			_ = o.bucket.Delete(ctx, record) // the writer fails, and cancels the upload itself
		}
		return err
	})
	return &stagedObject{upload, file{Name: name, Staged: recordName}}
}

func (o *objectCommitter) commit(ctx context.Context, outcome *Outcome) error {
	files, err := o.publish(ctx, outcome)
	if errors.Is(err, storage.ErrUnavailable) {
		return err
	} else if err != nil {
		o.markAgain(ctx)
		if published, ownerErr := o.owns(ctx, o.output.Join(successName)); !published {
			o.cleanUpIfAborted(ctx)
			return cmp.Or(ownerErr, err)
		}
	}
	completed := make(map[string]bool, len(files))
	for _, f := range files {
		completed[f.Staged] = true
	}
	// A decision counts while the job is live. It must not outlast the claim, or it could act on a later job's output.
	if o.overwrites() && o.bucket.DeleteOwned(ctx, o.staging().Join(liveName), o.nonce) != nil {
		return nil
	}
	// The output stands even if this fails. A job that failed now would have output that blocks its rerun.
	if o.release(ctx) == nil && o.cancelUploads(ctx, completed) == nil {
		_ = o.bucket.Remove(ctx, o.staging())
	}
	return nil
}

// cleanUpIfAborted is called after a commit has failed. If the job has been aborted meanwhile, no later abort will
// come to remove the claim that the commit may have made since.
func (o *objectCommitter) cleanUpIfAborted(ctx context.Context) {
	if live, err := o.owns(ctx, o.staging().Join(liveName)); !live && err == nil {
		_ = o.abort(ctx)
	}
}

// publish returns the files whose uploads it has completed.
func (o *objectCommitter) publish(ctx context.Context, outcome *Outcome) ([]file, error) {
	if err := o.checkLive(ctx); err != nil {
		return nil, err
	}
	files, _, err := o.files(ctx, o.bucket, o.staging(), outcome)
	if err != nil {
		return nil, err
	}
	earlier, err := o.takeOutput(ctx, outcome)
	if err != nil {
		return nil, err
	}
	complete := func(ctx context.Context, f file) error {
		outcome.alive()
		return o.complete(ctx, f, earlier != nil)
	}
	// A part can be read, to be rewritten, only once its upload is complete.
	if err := storage.Each(ctx, files, complete); err != nil {
		return nil, err
	}
	if err := o.rewrite(ctx, files, outcome); err != nil {
		return nil, err
	}
	err = storage.Each(ctx, o.marks(files, false), complete)
	if err == nil && earlier != nil {
		err = storage.Each(ctx, earlier.Names, func(ctx context.Context, name string) error {
			outcome.alive()
			return o.bucket.DeleteOwned(ctx, o.output.Join(name), earlier.Owner)
		})
	}
	if err != nil {
		return nil, err
	}
	return files, o.complete(ctx, file{Name: successName}, false)
}

// takeOutput claims the output, and checks that it holds nothing of another job's, or only what this job replaces.
func (o *objectCommitter) takeOutput(ctx context.Context, outcome *Outcome) (earlier *decision, err error) {
	if err := o.abortReplaced(ctx); err != nil {
		return nil, err
	}
	for _, name := range claimNames(o.nonce) {
		if err := o.claim(ctx, o.output.Join(name)); err != nil {
			return nil, err
		}
	}
	if o.overwrites() {
		earlier, err = o.beginReplacing(ctx, outcome)
	}
	if earlier != nil || err != nil {
		return earlier, err
	}
	return nil, o.checkOwners(ctx, []string{o.nonce}, o.errAppeared())
}

// rewrite replaces the job's own objects that need other content.
func (o *objectCommitter) rewrite(ctx context.Context, files []file, outcome *Outcome) error {
	source := func(f file) storage.URL { return o.output.Join(f.Name) }
	stage := func(ctx context.Context, name, record string) (stagedWriter, error) {
		return o.stage(ctx, name, record), nil
	}
	if err := (rewriter{o.bucket, source, stage, outcome.alive}).rewriteAll(ctx, files); err != nil {
		return err
	}
	return storage.Each(ctx, files, func(ctx context.Context, f file) error {
		if f.rewrite == nil {
			return nil
		}
		// That the job owns the object does not show that this upload has made it, so no owner is named.
		return o.bucket.Replace(ctx, source(f), rand.Text(), f.Upload)
	})
}

// abortReplaced aborts the jobs whose commits were unfinished when this job was submitted, and still are.
func (o *objectCommitter) abortReplaced(ctx context.Context) error {
	jobs, _, err := o.claimants(ctx)
	if errors.Is(err, syscall.ENOTDIR) {
		return o.errAppeared() // Some servers would turn the file into a folder when a key is made below it.
	} else if err != nil {
		return err
	}
	return storage.Each(ctx, jobs, func(ctx context.Context, nonce string) error {
		if replaced, err := o.owns(ctx, o.staging().Join(replacesPrefix+nonce)); !replaced {
			return err
		}
		return o.of(nonce).abort(ctx)
	})
}

// complete makes a file appear. One without an upload is empty, and gets its upload here.
func (o *objectCommitter) complete(ctx context.Context, f file, replace bool) error {
	if f.Upload.ID == "" {
		empty := o.stage(ctx, f.Name, "commit."+rand.Text())
		if err := empty.Close(); err != nil {
			empty.Abort()
			return err
		}
		f = empty.record()
	}
	if replace {
		return o.bucket.Replace(ctx, o.output.Join(f.Name), o.nonce, f.Upload)
	}
	return o.asAppeared(o.bucket.Complete(ctx, o.output.Join(f.Name), o.nonce, f.Upload))
}

// release gives up the job's claim.
func (o *objectCommitter) release(ctx context.Context) error {
	for _, name := range claimNames(o.nonce) {
		if err := o.bucket.DeleteOwned(ctx, o.output.Join(name), o.nonce); err != nil {
			return err
		}
	}
	return nil
}

// cancelUploads removes live and cancels the uploads that are not in completed.
func (o *objectCommitter) cancelUploads(ctx context.Context, completed map[string]bool) error {
	if err := o.bucket.DeleteOwned(ctx, o.staging().Join(liveName), o.nonce); err != nil {
		return err
	}
	records, err := o.bucket.Objects(ctx, o.staging())
	if err != nil {
		return err
	}
	return storage.Each(ctx, records, func(ctx context.Context, info storage.Info) error {
		if completed[info.URL.Name()] || info.Size == 0 || strings.HasSuffix(info.URL.Name(), storedSuffix) {
			return nil
		}
		var record uploadRecord
		if err := readJSON(ctx, o.bucket, info.URL, &record); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		return o.bucket.Cancel(ctx, o.output.Join(record.Name), record.ID)
	})
}

func (o *objectCommitter) abort(ctx context.Context) error {
	if finished, err := o.finishInstead(ctx); finished || err != nil {
		return err
	}
	if err := o.cancelUploads(ctx, nil); errors.Is(err, fs.ErrNotExist) {
		return nil // there is no bucket
	} else if err != nil {
		return err
	}
	if err := o.removePartialOutput(ctx); err != nil {
		return err
	}
	if err := o.release(ctx); err != nil {
		return err
	}
	return o.bucket.Remove(ctx, o.staging())
}

// removePartialOutput removes what a commit that never finished has made visible, except for its claim.
func (o *objectCommitter) removePartialOutput(ctx context.Context) error {
	if published, err := o.owns(ctx, o.output.Join(successName)); published || err != nil {
		return err
	}
	// Without a claim, the job's files are finished output whose _SUCCESS somebody has removed.
	claimed := false
	for _, name := range claimNames(o.nonce) {
		ours, err := o.owns(ctx, o.output.Join(name))
		if err != nil {
			return err
		}
		claimed = claimed || ours
	}
	if !claimed {
		return nil
	}
	present, err := o.bucket.Objects(ctx, o.output)
	if err != nil {
		return err
	}
	return storage.Each(ctx, present, func(ctx context.Context, object storage.Info) error {
		if name, _ := object.URL.Below(o.output); slices.Contains(claimNames(o.nonce), name) {
			return nil
		}
		return o.bucket.DeleteOwned(ctx, object.URL, o.nonce)
	})
}

// stagedObject is a pending upload.
type stagedObject struct {
	*storage.Upload
	file file
}

func (s *stagedObject) record() file {
	s.file.Upload = s.Pending()
	return s.file
}
