package format

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

var errTooMany = fmt.Errorf("the input would need more than %d maps: raise %s or %s",
	conf.MaxTasks, conf.MinSplitSize.Name(), conf.LinesPerMap.Name())

// planner holds what every way of cutting needs.
type planner struct {
	props conf.Properties
	files []inputFile
	total int64
	slots int64
}

// File is a file of a job's input.
type File struct {
	storage.Info
	// Format, if set, takes the place of the job's input format.
	Format string
}

// Piece returns a range of the file.
func (f File) Piece(start, length int64) job.Piece {
	return job.Piece{URL: job.Path(f.URL.String()), Start: start, Length: length, Size: f.Size, Modified: f.Modified.UnixNano(), Format: f.Format}
}

// Plan cuts files into splits, largest first, for a cluster with that many map slots. Its notes tell the user what
// they may not expect, such as the number of maps.
func Plan(ctx context.Context, store storage.FileSystem, files []File, p conf.Properties, slots int) (splits []job.Split, notes []string, err error) {
	plan := &planner{props: p, slots: int64(max(slots, 1))}
	for _, f := range files {
		plan.files = append(plan.files, fileByName(f))
		plan.total += f.Size
	}
	if err := plan.probe(ctx, store); err != nil {
		return nil, nil, err
	}
	if err := plan.checkMarks(); err != nil {
		return nil, nil, err
	}
	var reason string
	switch conf.InputFormat.Get(p) {
	case conf.NLineInput:
		splits, err = plan.byLines(ctx, store)
		reason = "NLineInputFormat cuts by " + conf.LinesPerMap.Name()
	case conf.CombineInput:
		splits, err = plan.combined()
		reason = "CombineTextInputFormat packs files up to " + conf.MaxSplitSize.Name()
	default:
		splits, err = plan.bySize()
		reason = plan.sizeReason(len(splits))
	}
	if err != nil {
		return nil, nil, err
	}
	plan.sort(splits)
	if plan.packs() {
		numberPieces(splits)
	}
	notes = []string{plan.note(len(splits), reason), plan.headerNote()}
	return splits, slices.DeleteFunc(notes, func(note string) bool { return note == "" }), nil
}

// checkMarks refuses a job that reads XML records without saying where they begin and end.
func (plan *planner) checkMarks() error {
	isXML := func(f inputFile) bool { return plan.formatOf(f) == conf.XMLInput }
	if slices.ContainsFunc(plan.files, isXML) && (conf.RecordBegin.Get(plan.props) == "" || conf.RecordEnd.Get(plan.props) == "") {
		return fmt.Errorf("%s needs the marks that begin and end a record: set %s and %s, for example to <page> and </page>",
			conf.XMLInput, conf.RecordBegin.Name(), conf.RecordEnd.Name())
	}
	return nil
}

// headerNote says so if the job would skip a header in the output of an earlier job, which has none.
func (plan *planner) headerNote() string {
	i := slices.IndexFunc(plan.files, func(f inputFile) bool { return content.IsPart(f.URL.Path) })
	if i < 0 || conf.HeaderLines.Get(plan.props) == 0 {
		return ""
	}
	return fmt.Sprintf("%s is the output of a job, so %s drops nothing from it", plan.files[i].URL.Parent().Display(), conf.HeaderLines.Name())
}

// sort puts the largest split first, which starts it first and gives map-only parts Hadoop's numbers.
func (plan *planner) sort(splits []job.Split) {
	// Hadoop's NLine splits start a byte early, so the first of each file is a byte shorter there.
	byLines := conf.InputFormat.Get(plan.props) == conf.NLineInput
	weight := func(s job.Split) int64 {
		if byLines && s.Pieces[0].Start == 0 {
			return s.Size() - 1
		}
		return s.Size()
	}
	slices.SortStableFunc(splits, func(a, b job.Split) int { return cmp.Compare(weight(b), weight(a)) })
}

// numberPieces gives a task number to each small file that shares a map, since its mapper is started on its own.
// A map's first file has the map's number, and the others get numbers after the last map's.
func numberPieces(splits []job.Split) {
	next := len(splits)
	for i := range splits {
		splits[i].Second = next
		next += len(splits[i].Pieces) - 1
	}
	for i := range splits {
		splits[i].Unpacked = next
	}
}

func (plan *planner) note(maps int, reason string) string {
	switch asked := conf.Maps.Get(plan.props); {
	case len(plan.files) == 0:
		return "the input holds no files, so there are no maps"
	case asked > 0 && asked != maps:
		return fmt.Sprintf("%s asks for %d, but the job has %d: %s", conf.Maps.Name(), asked, maps, reason)
	case maps < len(plan.files) && plan.packs():
		note := fmt.Sprintf("%d files are packed into %d maps; raise %s for a map each", len(plan.files), maps, conf.InputPackAbove.Name())
		if conf.StreamMapper.IsSet(plan.props) && conf.StreamMapperPerFile.Get(plan.props) {
			note += fmt.Sprintf("; if the mapper need not start anew for each file, -D %s=false is faster", conf.StreamMapperPerFile.Name())
		}
		return note
	}
	return ""
}

func single(p job.Piece) job.Split { return job.Split{Pieces: []job.Piece{p}} }
