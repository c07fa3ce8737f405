package split

import (
	"context"
	"fmt"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/codec"
	"github.com/muster-mr/muster/internal/datapath/input"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/storage"
)

// byLines reads the input to cut it as NLineInputFormat does. Each piece is exactly its lines.
func (plan *planner) byLines(ctx context.Context, store storage.FileSystem) ([]job.Split, error) {
	if conf.InputUnsplit.Get(plan.props) {
		return nil, fmt.Errorf("NLineInputFormat cuts files, but %s keeps them whole: drop one of the two", conf.InputUnsplit.Name())
	}
	var whole job.Split
	for _, file := range plan.files {
		if codec.ForFile(file.URL.Path) != nil {
			return nil, fmt.Errorf("NLineInputFormat cannot cut the compressed file %s: decompress it first", file.URL.Display())
		}
		whole.Pieces = append(whole.Pieces, piece(file, 0, file.Size))
	}
	r := input.Open(ctx, store, whole, plan.props)
	defer r.Close()
	var splits []job.Split
	perMap := conf.LinesPerMap.Get(plan.props)
	for r.NextPiece() {
		for line := 0; ; line++ {
			if _, ok := r.NextInPiece(); !ok {
				break
			}
			if line%perMap > 0 {
				continue
			}
			rest := r.Piece()
			if line > 0 {
				previous := &splits[len(splits)-1].Pieces[0]
				previous.Length = r.Offset() - previous.Start
				rest.Start, rest.Length = r.Offset(), rest.Size-r.Offset()
			}
			if splits = append(splits, single(rest)); len(splits) > conf.MaxTasks {
				return nil, errTooMany
			}
		}
	}
	return splits, r.Err()
}
