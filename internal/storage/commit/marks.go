package commit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/storage"
)

// A mark is an empty, hidden file that the commit adds to some outputs. Its name holds a digest.
const markPrefix = ".muster-"

func mark(kind string, lines []string) file {
	slices.Sort(lines)
	return file{Name: fmt.Sprintf("%s%s-%.12x", markPrefix, kind, sha256.Sum256([]byte(strings.Join(lines, "\n"))))}
}

func isMark(name string) bool {
	return slices.ContainsFunc([]string{"receipt-", "job-", "side-"}, func(kind string) bool {
		return strings.HasPrefix(name, markPrefix+kind) && !strings.Contains(name, "/")
	})
}

// IsBookkeeping reports whether the commit has added a file of that name to the output, and it holds nothing.
func IsBookkeeping(name string) bool { return name == successName || isMark(name) }

// marks returns the marks that an output with these files gets.
func (d destination) marks(files []file, withJobMark bool) (marks []file) {
	if side, others := sideMark(files); len(others) > 0 {
		marks = append(marks, side)
	}
	if conf.Fingerprint.IsSet(d.properties) {
		marks = append(marks, receipt(d.nonce, files))
	}
	if withJobMark || d.overwrites() {
		marks = append(marks, d.jobMark())
	}
	return marks
}

// jobMark tells a repeated commit that the output is the job's own, where the manifests cannot.
func (d destination) jobMark() file { return mark("job", []string{d.nonce}) }

// sideMark vouches for the files that are not parts, which it also returns. Without it, --overwrite could not tell
// them from files that somebody has added.
func sideMark(files []file) (_ file, others []file) {
	var lines []string
	for _, f := range files {
		if !output.IsPart(path.Base(f.Name)) && f.Name != IncompleteName && (f.Size > 0 || !IsBookkeeping(f.Name)) {
			others, lines = append(others, f), append(lines, fmt.Sprintf("%q %d", f.Name, f.Size))
		}
	}
	return mark("side", lines), others
}

func hasFile(files []file, name string) bool {
	return slices.ContainsFunc(files, func(f file) bool { return f.Name == name })
}

// receipt returns the mark of the output of a job that has a key. Its name is a digest of
// the job's nonce and of the names and sizes of the visible files. A retry can thus tell whether the output is still
// what that job published.
func receipt(nonce string, files []file) file {
	lines := []string{nonce}
	for _, f := range files {
		if !strings.HasPrefix(f.Name, "_") && !strings.HasPrefix(f.Name, ".") {
			lines = append(lines, fmt.Sprintf("%q %d", f.Name, f.Size))
		}
	}
	return mark("receipt", lines)
}

// Intact reports whether dir holds exactly what the job with a key and this nonce published.
func Intact(ctx context.Context, store *storage.Client, dir storage.URL, nonce string) (bool, error) {
	var files []file
	err := storage.Walk(ctx, store, dir, func(info storage.Info) error {
		if name, _ := info.URL.Below(dir); !info.IsDir() {
			files = append(files, file{Name: name, Size: info.Size})
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return hasFile(files, successName) && hasFile(files, receipt(nonce, files).Name), err
}
