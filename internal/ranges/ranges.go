// Package ranges partitions keys so that the parts are in order one after the other, by boundaries
// that it chooses from a sample.
package ranges

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"

	"github.com/muster-mr/muster/internal/record"
)

// KeyBytes is how much of a sampled key counts. Keys that agree for longer go to one partition.
const KeyBytes = 4096

const version = 1

type stored struct {
	Version    int      `json:"version"`
	Boundaries [][]byte `json:"boundaries"`
}

// Choose returns the file of boundaries that spreads keys like those of sample, which it sorts.
func Choose(sample [][]byte, partitions int) ([]byte, error) {
	slices.SortFunc(sample, bytes.Compare)
	var boundaries [][]byte
	// Each range takes its share of what is left, so a hot key does not leave the ranges after it empty.
	for left := partitions; left > 1 && len(sample) > 1; left-- {
		end := max(len(sample)/left, 1)
		for end < len(sample) && bytes.Equal(sample[end], sample[end-1]) {
			end++
		}
		if end == len(sample) {
			break
		}
		shortest := sample[end][:record.CommonLength(sample[end-1], sample[end])+1]
		boundaries, sample = append(boundaries, shortest), sample[end:]
	}
	return json.Marshal(stored{version, boundaries})
}

// Partitioner reads a file from [Choose]. A key goes to the partition numbered by the boundaries that are not above it.
func Partitioner(file []byte) (record.Partitioner, error) {
	var s stored
	if err := json.Unmarshal(file, &s); err != nil || s.Version != version {
		return nil, fmt.Errorf("the job's key ranges are not in format %d", version)
	}
	prefixes := make([]uint64, len(s.Boundaries))
	for i, boundary := range s.Boundaries {
		prefixes[i] = record.Prefix(boundary)
	}
	return func(key []byte, _ int) int {
		prefix, first := record.Prefix(key), 0
		for n := len(prefixes); n > 0; n /= 2 {
			probe := first + (n-1)/2
			_, after := bits.Sub64(prefixes[probe], prefix, 0)
			if prefixes[probe] == prefix && bytes.Compare(s.Boundaries[probe], key) <= 0 {
				after = 1
			}
			first += (n + 1) / 2 & -int(after) // by arithmetic, since the outcome cannot be predicted
		}
		return first
	}, nil
}
