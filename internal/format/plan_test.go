package format

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

func TestPiecesTileEveryFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := &planner{props: conf.Properties{}, slots: rapid.Int64Range(1, 9).Draw(t, "slots")}
		unit := rapid.SampledFrom([]int{1, 1 << 20}).Draw(t, "unit")
		for _, property := range []conf.Property[int]{conf.Maps, conf.InputPackAbove, conf.MinSplitSize, conf.MaxSplitSize} {
			if n := rapid.IntRange(-9, 9).Draw(t, property.Name()); n >= 0 && strings.HasSuffix(property.Name(), "size") {
				property.Set(plan.props, n*unit)
			} else if n >= 0 {
				property.Set(plan.props, n)
			}
		}
		for i, size := range rapid.SliceOf(rapid.IntRange(0, 200*unit)).Draw(t, "sizes") {
			plan.files = append(plan.files, fileByName(File{Info: storage.Info{URL: storage.URL{Scheme: "file", Path: "/" + strconv.Itoa(i)}, Size: int64(size)}}))
			plan.total += int64(size)
		}
		splits, err := rapid.SampledFrom([]func() ([]job.Split, error){plan.bySize, plan.combined}).Draw(t, "format")()
		reached := map[string]int64{}
		for _, s := range splits {
			for _, p := range s.Pieces {
				if p.Start != reached[string(p.URL)] || p.Length == 0 && p.Size > 0 {
					t.Fatalf("%+v follows offset %d", p, reached[string(p.URL)])
				}
				reached[string(p.URL)] += p.Length
			}
		}
		if err != nil || len(reached) != len(plan.files) || slices.ContainsFunc(plan.files, func(f inputFile) bool { return reached[f.URL.String()] != f.Size }) {
			t.Fatalf("covered %v, %v", reached, err)
		}
	})
}
