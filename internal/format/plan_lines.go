package format

import (
	"context"
	"fmt"
	"maps"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// byLines reads the input to cut it as NLineInputFormat does. Each piece is exactly its lines.
func (plan *planner) byLines(ctx context.Context, store storage.FileSystem) ([]job.Split, error) {
	if conf.InputUnsplit.Get(plan.props) {
		return nil, fmt.Errorf("NLineInputFormat cuts files, but %s keeps them whole: drop one of the two", conf.InputUnsplit.Name())
	}
	var whole job.Split
	for _, f := range plan.files {
		if f.Format != "" {
			return nil, fmt.Errorf("NLineInputFormat cuts lines, but %s has a format of its own: drop one of the two", f.URL.Display())
		}
		if f.kind == content.Parquet || f.kind == content.Sequence {
			return nil, fmt.Errorf("NLineInputFormat cuts lines, but %s is a binary file: drop the input format", f.URL.Display())
		}
		if f.kind != content.Plain && f.kind != content.Encoded {
			return nil, fmt.Errorf("NLineInputFormat cannot cut the compressed file or archive %s: unpack it first", f.URL.Display())
		}
		whole.Pieces = append(whole.Pieces, f.piece(0, f.Size))
	}
	asText := maps.Clone(plan.props)
	conf.InputFormat.Set(asText, conf.TextInput)
	r := Open(ctx, store, whole, asText, ReadOptions{})
	defer r.Close()
	var splits []job.Split
	perMap := conf.LinesPerMap.Get(plan.props)
	for r.NextPiece() {
		piece := r.Piece()
		for line, more := 0, true; more; line++ {
			_, more = r.NextInPiece()
			if line == 0 || more && line%perMap > 0 {
				continue
			}
			// The record just read, or the end of the file, is the first thing that this piece does not hold.
			piece.Length = r.Offset() - piece.Start
			splits = append(splits, single(piece))
			if len(splits) > conf.MaxTasks {
				return nil, errTooMany
			}
			piece.Start = r.Offset()
		}
	}
	return splits, r.Err()
}
