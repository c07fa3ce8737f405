package commit

import (
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/storage"
)

const (
	// A manifest that only lists files has the first version, which older trackers can commit.
	manifestVersion, tablesVersion = 1, 2
	// maxManifestBytes bounds what the JobTracker keeps for each task. A larger manifest stays in the staging folder.
	maxManifestBytes = 1 << 10
	// storedSuffix ends the name of each file in the staging folder that is for the commit to read.
	storedSuffix = ".json"
)

// manifest lists what one attempt wrote.
type manifest struct {
	Version int            `json:"v"`
	Files   []file         `json:"files"`
	Report  *output.Report `json:"report,omitempty"`
	// Stored, if set, names the file in the staging folder that holds the real manifest.
	Stored string `json:"stored,omitempty"`
}

// file is one staged file.
type file struct {
	// Name is its path inside the output.
	Name string `json:"name"`
	Size int64  `json:"size,omitempty"`
	// Staged is its path inside the staging folder.
	Staged string `json:"staged,omitempty"`
	// Modified is in Unix nanoseconds. It survives renames, so it tells this job's file from another of the same name
	// and size.
	Modified int64 `json:"modified,omitempty"`
	// Upload is what becomes the file on S3.
	Upload storage.Pending `json:"upload,omitzero"`

	// rewrite, if set, makes the content that is published, from the staged file if there is one.
	rewrite output.Rewrite
}

func checkName(name string) error {
	if !fs.ValidPath(name) || !utf8.ValidString(name) || name == "." || name == successName || name == claimName {
		return permanent("a task may not name an output file %q: use a relative path in UTF-8, other than %s or %s", name, successName, claimName)
	}
	return nil
}

// checkSideName also keeps a task's own code from the names that say what the output lacks, or who made it.
func checkSideName(name string) error {
	if top, _, _ := strings.Cut(name, "/"); top == RejectedFolder || top == IncompleteName || isMark(top) {
		return permanent("a task may not name a side file %q, because Muster writes %s itself: choose another name", name, top)
	}
	return checkName(name)
}

// files returns what to publish, except for marks and _SUCCESS. needsStaging reports whether that can be worked out
// only while the staging folder is there.
func (d destination) files(ctx context.Context, store storage.FileSystem, staging storage.URL, o *Outcome) (files []file, needsStaging bool, _ error) {
	manifests, needsStaging, err := readManifests(ctx, store, staging, o.Winners)
	if err != nil {
		return nil, false, err
	}
	var reports []*output.Report
	for _, m := range manifests {
		if m.Report != nil {
			reports = append(reports, m.Report)
		}
	}
	union, err := output.Unite(d.properties, reports)
	if err != nil {
		return nil, false, err
	}
	for _, m := range manifests {
		for _, f := range m.Files {
			if m.Report != nil {
				f.rewrite = union.Widen(m.Report, f.Name)
			}
			if m.Report == nil || !union.Drops(m.Report, f.Name) {
				files = append(files, f)
			}
		}
	}
	if o.Gaps != "" {
		files = append(files, file{Name: IncompleteName, rewrite: func(out io.Writer, _ output.Source) error {
			_, err := io.WriteString(out, o.Gaps)
			return err
		}})
	}
	return files, needsStaging || slices.ContainsFunc(files, func(f file) bool { return f.rewrite != nil }), checkClashes(manifests)
}

// attemptManifest is a manifest and who wrote it.
type attemptManifest struct {
	manifest
	attempt mr.AttemptID
}

// readManifests returns the manifests of the winners that wrote anything, and whether any was in the staging folder.
func readManifests(ctx context.Context, store storage.FileSystem, staging storage.URL, winners []task.Winner) (all []*attemptManifest, anyStored bool, _ error) {
	var stored []*attemptManifest
	for _, winner := range winners {
		if len(winner.Manifest) == 0 {
			continue
		}
		m := &attemptManifest{attempt: winner.Attempt}
		if err := json.Unmarshal(winner.Manifest, &m.manifest); err != nil || m.Version != manifestVersion && m.Version != tablesVersion {
			return nil, false, &mr.Failure{Cause: mr.CauseOutput,
				Message: "this tracker cannot read the list of files that " + winner.Attempt.String() + " wrote: upgrade it"}
		}
		all = append(all, m)
		if m.Stored != "" {
			stored = append(stored, m)
		}
	}
	if len(stored) > 0 && staging == (storage.URL{}) {
		return nil, false, errNoStaging
	}
	return all, len(stored) > 0, storage.Each(ctx, stored, func(ctx context.Context, m *attemptManifest) error {
		return readJSON(ctx, store, staging.Join(path.Base(m.Stored)), &m.manifest)
	})
}

func readJSON(ctx context.Context, store storage.FileSystem, u storage.URL, into any) error {
	r, _, err := store.Open(ctx, u, 0, storage.ToEnd)
	if err != nil {
		return err
	}
	defer r.Close()
	return json.NewDecoder(r).Decode(into)
}

// checkClashes refuses two files of one name, because one of them would be lost.
func checkClashes(manifests []*attemptManifest) error {
	writers := map[string]mr.AttemptID{}
	for _, m := range manifests {
		for _, f := range m.Files {
			if err := checkName(f.Name); err != nil {
				return err
			}
			if other, taken := writers[f.Name]; taken {
				return errClash(f.Name, other, m.attempt)
			}
			writers[f.Name] = m.attempt
		}
	}
	for _, m := range manifests {
		for _, f := range m.Files {
			for dir := path.Dir(f.Name); dir != "."; dir = path.Dir(dir) {
				if other, taken := writers[dir]; taken {
					return errClash(dir, other, m.attempt)
				}
			}
		}
	}
	return nil
}

func errClash(name string, a, b mr.AttemptID) error {
	return permanent("%s and %s both wrote %q to the output: put the task's number in the name of a side file", a.Task, b.Task, name)
}
