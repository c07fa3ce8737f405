package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

const hostsPerMap = 3

// MapInput is what the scheduler needs to know of a split: its size, and the hosts that hold most of it.
type MapInput struct {
	Bytes int64
	Hosts []string
}

// locate describes each split to the scheduler. If it fails to find the hosts, it still returns the sizes.
func locate(ctx context.Context, store storage.FileSystem, files []format.File, splits []job.Split) ([]MapInput, error) {
	blocks := map[string]*[]storage.Block{}
	var inBlocks []storage.Info
	for _, file := range files {
		if name := file.URL.String(); file.BlockSize > 0 && blocks[name] == nil {
			blocks[name] = new([]storage.Block)
			inBlocks = append(inBlocks, file.Info)
		}
	}
	err := storage.Each(ctx, inBlocks, func(ctx context.Context, file storage.Info) (err error) {
		*blocks[file.URL.String()], err = store.Blocks(ctx, file)
		return err
	})
	inputs := make([]MapInput, len(splits))
	for i, s := range splits {
		held := map[string]int64{}
		for _, p := range s.Pieces {
			if found := blocks[string(p.URL)]; found != nil {
				countHeld(held, p, *found)
			}
		}
		hosts := slices.SortedFunc(maps.Keys(held), func(a, b string) int {
			return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b))
		})
		inputs[i] = MapInput{Bytes: s.Size(), Hosts: hosts[:min(len(hosts), hostsPerMap)]}
	}
	return inputs, err
}

// countHeld adds to each host the bytes of p that it holds.
func countHeld(held map[string]int64, p job.Piece, blocks []storage.Block) {
	first := sort.Search(len(blocks), func(i int) bool { return blocks[i].Start+blocks[i].Length > p.Start })
	for _, block := range blocks[first:] {
		overlap := min(block.Start+block.Length, p.Start+p.Length) - max(block.Start, p.Start)
		if overlap <= 0 {
			return
		}
		for _, host := range block.Hosts {
			held[host] += overlap
		}
	}
}
