// Package sample chooses the ranges of keys for a total-order sort. It says which windows of the input to read, and
// keeps an even share of the keys that the job's map makes of them. Each kind of job runs that map in its own way.
package sample

import (
	"bytes"
	"maps"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/proto/job"
)

// RangesFile is shipped with a job that sorts in total order. It holds the result of [record.ChooseRanges].
const RangesFile = "_muster_ranges.json"

// A window ends after WindowRecords records or WindowBytes bytes. Most end within UsualWindowBytes.
const (
	WindowRecords    = 64
	WindowBytes      = 64 << 10
	UsualWindowBytes = 8 << 10
)

const maxKeys = 200_000

// Properties returns the properties with which the windows of a job's input are read.
func Properties(p conf.Properties) conf.Properties {
	p = maps.Clone(p)
	if conf.InputFormat.Get(p) == conf.NLineInput { // Its pieces would have to start at the start of a line.
		conf.InputFormat.Set(p, conf.TextInput)
	}
	return p
}

// stepOf returns how many bytes of the files each window stands for.
func stepOf(files []format.File, reduces int) int64 {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	return max(total/int64(min(32+4*reduces, 1000)), 1)
}

// Job returns the splits and the properties of a map-only job that samples the keys of the job with the properties p.
func Job(files []format.File, p conf.Properties, mapSlots int) ([]job.Split, conf.Properties) {
	reduces := conf.Reduces.Get(p)
	pieces, _ := Windows(files, reduces)
	splits := make([]job.Split, min(len(pieces), max(mapSlots, 1)))
	for i, piece := range pieces {
		split := &splits[i%len(splits)]
		split.Pieces = append(split.Pieces, piece)
	}
	p = Properties(p)
	for _, d := range append([]*conf.Definition{conf.OutputCompress.Definition, conf.Fingerprint.Definition}, conf.OutputShape...) {
		delete(p, d.Name())
	}
	conf.JobName.Set(p, conf.JobName.Get(p)+" (sample)")
	// A mapper that stops at a bad record has still given some keys, and the job itself deals with that record.
	conf.StreamExitIsFailure.Set(p, false)
	conf.Reduces.Set(p, 0)
	conf.SampleStep.Set(p, int(stepOf(files, reduces)))
	return splits, p
}

// Restrict ends each piece of a split after its windows, if p are the properties of a [Job].
func Restrict(options *format.ReadOptions, p conf.Properties, split job.Split) {
	step := int64(conf.SampleStep.Get(p))
	if step == 0 {
		return
	}
	options.SampleBytes = UsualWindowBytes
	options.Limit = func(piece int) (records, bytes int) {
		windows := int(max(split.Pieces[piece].Length/step, 1))
		return windows * WindowRecords, windows * WindowBytes
	}
}

// Windows places windows at even steps through the files of a job with that many reduces. It returns the pieces to
// read, and how many windows each stands for. A compressed file can be read only from its start, so all its windows
// make one piece.
func Windows(files []format.File, reduces int) (pieces []job.Piece, windows []int) {
	step := stepOf(files, reduces)
	at := step / 2
	for _, file := range files {
		piece := file.Piece(0, file.Size)
		hits := 0
		for ; at < file.Size; at += step {
			hits++
			if content.CodecOfFile(file.URL.Path) == nil {
				piece.Start = max(at-step/2, 0)
				piece.Length = min(step, file.Size-piece.Start)
				pieces, windows = append(pieces, piece), append(windows, 1)
			}
		}
		if hits > 0 && content.CodecOfFile(file.URL.Path) != nil {
			pieces, windows = append(pieces, piece), append(windows, hits)
		}
		at -= file.Size
	}
	return pieces, windows
}

// Keys is a sample of bounded size, spread evenly over the keys that were added.
type Keys struct {
	// Order and Group are as for [record.RangePartitioner].
	Order, Group func(key []byte) []byte
	Samples      []record.Sample
	// Of the keys seen, one in 1<<halvings is kept.
	seen, halvings int
}

// Add offers a key to the sample.
func (k *Keys) Add(key []byte) {
	k.seen++
	if k.seen%(1<<k.halvings) != 0 {
		return
	}
	var group []byte
	if k.Group != nil {
		group = append([]byte{}, k.Group(key)...)
	}
	if k.Order != nil {
		key = k.Order(key)
	}
	if group != nil && max(len(key), len(group)) > record.SampleBytes {
		return
	}
	k.Samples = append(k.Samples, record.Sample{Order: bytes.Clone(key[:min(len(key), record.SampleBytes)]), Group: group})
	if len(k.Samples) == maxKeys {
		for i := range maxKeys / 2 {
			k.Samples[i] = k.Samples[2*i+1]
		}
		k.Samples = k.Samples[:maxKeys/2]
		k.halvings++
	}
}
