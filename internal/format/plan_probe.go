package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/format/text"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// inputFile is an input file, with what a probe of it has shown.
type inputFile struct {
	File
	kind        content.Kind
	isDocument  bool
	fingerprint uint64
}

// fileByName goes by the name. That is safe, because the maps of a file that was cut by mistake leave all of it to the first.
func fileByName(f File) inputFile {
	if content.CodecOfFile(f.URL.Path) != nil {
		return inputFile{File: f, kind: content.Compressed}
	}
	return inputFile{File: f}
}

func (f inputFile) piece(start, length int64) job.Piece {
	piece := f.Piece(start, length)
	piece.Fingerprint = f.fingerprint
	return piece
}

func (plan *planner) formatOf(f inputFile) string {
	return cmp.Or(f.Format, conf.InputFormat.Get(plan.props))
}

// mayGrow is how many of the most recently written files may grow while the job runs. Telling growth from
// replacement takes a probe at submission, which thousands of small files should not pay for.
const mayGrow = 256

// probe reads the ends of the files that would be cut, and of those that may still be growing.
func (plan *planner) probe(ctx context.Context, store storage.FileSystem) error {
	newest := make([]*inputFile, len(plan.files))
	for i := range newest {
		newest[i] = &plan.files[i]
	}
	slices.SortStableFunc(newest, func(a, b *inputFile) int { return b.Modified.Compare(a.Modified) })
	var chosen []*inputFile
	for rank, f := range newest {
		if plan.wouldCut(*f) || rank < mayGrow && source.CanGrow(f.URL) {
			chosen = append(chosen, f)
		}
	}
	return storage.Each(ctx, chosen, func(ctx context.Context, f *inputFile) error { return plan.probeFile(ctx, store, f) })
}

// probeFile fails only for a file that no map could read, since trackers may be able to open what the submitter cannot,
// and for an outage, which every further file would wait out again.
func (plan *planner) probeFile(ctx context.Context, store storage.FileSystem, f *inputFile) error {
	found, err := source.ProbeFile(ctx, store, f.URL)
	if errors.Is(err, storage.ErrUnavailable) {
		return err
	} else if err != nil {
		return ctx.Err()
	}
	f.Size, f.Modified, f.fingerprint = found.Info.Size, found.Info.Modified, found.Fingerprint
	format := plan.formatOf(*f)
	if isWholeFile(format) {
		return nil
	}
	hasDelimiter := conf.RecordDelimiter.Get(plan.props) != ""
	t := content.Identify(f.URL.Path, found.Head)
	if err := t.Refusal(f.URL.Path, hasDelimiter); err != nil {
		return fmt.Errorf("cannot read %s: %s", f.URL.Display(), source.WithRemedy(err))
	}
	f.kind = t.Kind
	if t.Kind == content.Unknown {
		f.kind = content.Plain
	}
	f.isDocument = f.kind == content.Plain && !hasDelimiter && format != conf.XMLInput && text.IsDocument(f.URL.Path, found.Head)
	return nil
}

func (plan *planner) wouldCut(f inputFile) bool {
	switch conf.InputFormat.Get(plan.props) {
	case conf.NLineInput:
		return true
	case conf.CombineInput:
		return plan.splittable(f) && f.Size > plan.combineLimit()
	}
	return plan.splittable(f) && float64(f.Size) > slop*float64(plan.splitSize(f))
}

func (plan *planner) splittable(f inputFile) bool {
	canCut := f.kind == content.Plain || f.kind == content.Parquet || f.kind == content.Sequence
	return canCut && !f.isDocument && !conf.InputUnsplit.Get(plan.props) && !isWholeFile(plan.formatOf(f))
}
