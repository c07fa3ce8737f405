package format

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
)

const (
	// Splits fitted to the cluster lie between these sizes: below, a map is mostly overhead;
	// above, a failure or a slow host costs too much.
	smallestFit = 1 << 20
	largestFit  = 128 << 20
	// openCost is the work of starting on a file, in bytes that could be read in that time.
	openCost = 32 << 10
	// slop is how much longer than the others a file's last split may be.
	slop = 1.1
)

// share spreads work over whole waves of the cluster's slots.
func (plan *planner) share(work int64) int64 {
	waves := max(ceilDiv(work, plan.slots*largestFit), 1)
	return ceilDiv(work, waves*plan.slots)
}

// fit returns the split size that suits the cluster.
func (plan *planner) fit() int64 { return max(plan.share(plan.total), smallestFit) }

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

// splitSize is Hadoop's arithmetic where the job asks for a number of maps, and the fitted size otherwise.
func (plan *planner) splitSize(f inputFile) int64 {
	p := plan.props
	var goal int64
	switch asked := int64(conf.Maps.Get(p)); {
	case asked > 0:
		goal = min(plan.total/asked, plan.blockSize(f))
	case f.BlockSize > 0 && plan.total >= plan.slots*f.BlockSize:
		goal = f.BlockSize // a whole block is on one host
	case conf.LocalBlockSize.IsSet(p):
		goal = min(plan.fit(), plan.blockSize(f))
	default:
		fit := plan.fit()
		goal = ceilDiv(f.Size, max(ceilDiv(f.Size-fit/10, fit), 1))
	}
	return max(min(goal, plan.maxSize()), int64(conf.MinSplitSize.Get(p)), 1)
}

func (plan *planner) blockSize(f inputFile) int64 {
	return cmp.Or(f.BlockSize, int64(conf.LocalBlockSize.Get(plan.props)))
}

func (plan *planner) maxSize() int64 {
	return cmp.Or(int64(conf.MaxSplitSize.Get(plan.props)), math.MaxInt64)
}

// bySize cuts each file on its own, as FileInputFormat does, except that it packs many small files.
func (plan *planner) bySize() ([]job.Split, error) {
	var splits []job.Split
	var small []job.Piece
	packs := plan.packs()
	for _, f := range plan.files {
		if packs && plan.isSmall(f) {
			small = append(small, f.piece(0, f.Size))
			continue
		}
		var start int64
		if plan.splittable(f) {
			step := plan.splitSize(f)
			for ; float64(f.Size-start)/float64(step) > slop && len(splits) <= conf.MaxTasks; start += step {
				splits = append(splits, single(f.piece(start, step)))
			}
		}
		splits = append(splits, single(f.piece(start, f.Size-start)))
		if len(splits) > conf.MaxTasks {
			return nil, errTooMany
		}
	}
	// Every slot gets a share however small the files are, since each may stand for much work.
	work := job.Split{Pieces: small}.Size() + openCost*int64(len(small))
	return append(splits, pack(small, min(plan.share(work), plan.maxSize()), openCost)...), nil
}

func (plan *planner) isSmall(f inputFile) bool { return f.Size < smallestFit }

// packs reports whether small files share maps. A few files keep a map each, so that a map-only job
// keeps a part for each. So do all files of a job that may skip failed maps, or one bad file would take others with it.
func (plan *planner) packs() bool {
	small := 0
	for _, f := range plan.files {
		if plan.isSmall(f) {
			small++
		}
	}
	format := conf.InputFormat.Get(plan.props)
	return format != conf.NLineInput && format != conf.CombineInput &&
		conf.Maps.Get(plan.props) == 0 && conf.FailuresPercent[mr.Map].Get(plan.props) == 0 && small > conf.InputPackAbove.Get(plan.props)
}

// pack fills splits in order, closing each once it holds limit bytes, where each piece weighs overhead more.
func pack(pieces []job.Piece, limit, overhead int64) (splits []job.Split) {
	var filled int64
	first := 0
	for i, p := range pieces {
		filled += p.Length + overhead
		if filled >= limit || i == len(pieces)-1 {
			splits = append(splits, job.Split{Pieces: pieces[first : i+1 : i+1]})
			filled, first = 0, i+1
		}
	}
	return splits
}

// combineLimit is the size of a combined split. Without a maximum size, input too large for one map is
// spread over the cluster.
func (plan *planner) combineLimit() int64 {
	if plan.maxSize() == math.MaxInt64 && plan.total > largestFit {
		return plan.fit()
	}
	return plan.maxSize()
}

// combined packs files as CombineTextInputFormat does.
func (plan *planner) combined() ([]job.Split, error) {
	limit := plan.combineLimit()
	if plan.total/limit > conf.MaxTasks {
		return nil, errTooMany
	}
	var pieces []job.Piece
	for _, f := range plan.files {
		var start int64
		for left := f.Size; left > limit && plan.splittable(f); left = f.Size - start {
			length := min(limit, left/2) // the last two are halves, so that no sliver remains
			pieces = append(pieces, f.piece(start, length))
			start += length
		}
		pieces = append(pieces, f.piece(start, f.Size-start))
	}
	return pack(pieces, limit, 0), nil
}

// sizeReason names what made bySize give that many maps instead of the number asked for.
func (plan *planner) sizeReason(maps int) string {
	asked := conf.Maps.Get(plan.props)
	goal := plan.total / int64(max(asked, 1))
	large := slices.IndexFunc(plan.files, plan.wouldCut)
	switch {
	case maps < asked && conf.InputUnsplit.Get(plan.props):
		return conf.InputUnsplit.Name() + " keeps each file whole"
	case maps < asked && slices.ContainsFunc(plan.files, func(f inputFile) bool { return !plan.splittable(f) }):
		return "a compressed file, an archive, UTF-16 text, and an XML or JSON document cannot be split"
	case maps < asked && int64(conf.MinSplitSize.Get(plan.props)) > goal:
		return "no split is smaller than " + conf.MinSplitSize.Name()
	case maps < asked:
		return fmt.Sprintf("the input has only %d bytes", plan.total)
	case large >= 0 && plan.maxSize() < min(goal, plan.blockSize(plan.files[large])):
		return "no split is larger than " + conf.MaxSplitSize.Name()
	case large >= 0 && plan.blockSize(plan.files[large]) < goal:
		return fmt.Sprintf("no split is larger than a block of %d bytes, unless %s is", plan.blockSize(plan.files[large]), conf.MinSplitSize.Name())
	case len(plan.files) > 1:
		return fmt.Sprintf("each of the %d files is split on its own", len(plan.files))
	}
	return fmt.Sprintf("%d bytes do not divide evenly", plan.total)
}
