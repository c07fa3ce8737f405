package engine

import (
	"errors"
	"io"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// mappers say whether a record crashes them, from its place in their input and its kind: 'h' header, 'g' good or 'b' bad.
var mappers = map[string]func(place int, first, kind byte) bool{
	"stateless":        func(_ int, _, kind byte) bool { return kind == 'b' },
	"skips one line":   func(place int, _, kind byte) bool { return place > 0 && kind == 'b' },
	"reads its header": func(place int, first, kind byte) bool { return place > 0 && (first != 'h' || kind == 'b') },
	"checks its header": func(place int, _, kind byte) bool {
		return kind == 'b' || place == 0 && kind != 'h'
	},
}

func TestTheSearchBlamesExactlyTheBadRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		crashesOn := mappers[rapid.SampledFrom(slices.Sorted(maps.Keys(mappers))).Draw(t, "mapper")]
		records := append([]byte{'h'}, rapid.SliceOf(rapid.SampledFrom([]byte("ggggb"))).Draw(t, "records")...)
		ahead := int64(rapid.IntRange(0, 20).Draw(t, "ahead"))
		s := search{crashes: map[int64]*crash{}, run: func(screen func(int64) error) (*crash, error) {
			var given []byte
			for number, kind := range records {
				if err := screen(int64(number)); errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					continue
				}
				given = append(given, kind)
				if crashesOn(len(given)-1, given[0], kind) {
					return &crash{met: min(int64(number)+1+ahead, int64(len(records))), isExact: ahead == 0}, nil
				}
			}
			return nil, nil
		}}
		for latest := s.try(0, 1<<30); latest != nil; latest = s.try(0, 1<<30) {
			if !s.extend(latest, len(records)) {
				t.Fatalf("%s: nothing more found after %v", records, s.crashes)
			}
		}
		for number, kind := range records {
			if isBlamed := s.crashes[int64(number)] != nil; isBlamed != (kind == 'b') {
				t.Fatalf("%s: record %d is blamed: %t", records, number, isBlamed)
			}
		}
	})
}

func TestAStatelessMapperIsSearchedInAboutTwoRuns(t *testing.T) {
	const records, gap = 100_000, 10_007
	var mapped int
	s := search{crashes: map[int64]*crash{}, run: func(screen func(int64) error) (*crash, error) {
		for number := range int64(records) {
			if screen(number) != nil {
				continue
			}
			mapped++
			if number%gap == gap-1 {
				return &crash{met: number + 500}, nil
			}
		}
		return nil, nil
	}}
	s.extend(s.try(0, records), 100)
	if len(s.crashes) != records/gap || mapped > 3*records {
		t.Errorf("found %d records, for which %d were mapped", len(s.crashes), mapped)
	}
}

func TestAMapperThatFailedByChanceLosesNoRecord(t *testing.T) {
	s := search{crashes: map[int64]*crash{}, run: func(func(int64) error) (*crash, error) { return nil, nil }}
	if s.extend(&crash{met: 50, isExact: true}, 10) || len(s.crashes) > 0 {
		t.Errorf("blamed %v", s.crashes)
	}
}
