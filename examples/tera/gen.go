// Package tera is the sort benchmark in three programs: one makes rows, one sorts them and one checks the result.
//
// A row is a line of 100 bytes: a random key of 10 printable characters, the row's number and filler.
package tera

import (
	"hash/crc32"
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/muster-mr/muster/mapreduce"
)

const (
	keyBytes    = 10
	numberBytes = 16
	rowBytes    = 99 // without the line's ending
	rowsPerMap  = 1 << 20

	rowsProperty = "mapreduce.terasort.num-rows"
	counterGroup = "Tera"
)

// Gen writes the same rows however many maps it has. Its Checksum counter is the figure that [Validate] writes.
var Gen = mapreduce.Program{Usage: "ROWS OUTPUT", Jobs: mapreduce.Jobs{gen}, Drive: driveGen}

func driveGen(d *mapreduce.Driver, args []string) error {
	if len(args) != 2 {
		return mapreduce.ErrUsage
	}
	rows, err := strconv.ParseUint(args[0], 10, 42)
	if err != nil {
		return mapreduce.Refusef("the number of rows is %q, but must be a whole number such as 10000000, below 4 trillion", args[0])
	}
	maps, _ := strconv.Atoi(d.Property("mapreduce.job.maps")) // a bad value is refused by Run
	if maps <= 0 {
		maps = int(rows/rowsPerMap) + 1
	}
	_, err = d.Run(mapreduce.Spec{Maps: maps, Output: args[1], Properties: map[string]string{rowsProperty: args[0]}}, gen)
	return err
}

var gen = &mapreduce.Job[[]byte, mapreduce.Nothing]{
	Name: "teragen",
	Map: func(t *mapreduce.Task, _ iter.Seq[[]byte], emit func([]byte, mapreduce.Nothing)) error {
		rows, err := strconv.ParseUint(t.Property(rowsProperty), 10, 64)
		if err != nil {
			return err
		}
		share := func(index int) uint64 { return rows * uint64(index) / uint64(t.Maps()) }
		first, end := share(t.Index()), share(t.Index()+1)
		checksum, row := t.Counter(counterGroup, "Checksum"), make([]byte, rowBytes)
		for number := first; number < end && t.Err() == nil; number++ {
			fill(row, number)
			checksum.Add(int64(crc32.ChecksumIEEE(row)))
			emit(row, mapreduce.Nothing{})
			if (number-first)%(1<<16) == 0 {
				t.Progress(float64(number-first) / float64(end-first))
			}
		}
		return nil
	},
	Reduces: mapreduce.MapOnly,
}

func fill(row []byte, number uint64) {
	var source rand.PCG
	source.Seed(number, number*0x9e3779b97f4a7c15)
	const printable = '~' - ' ' + 1
	for half := range 2 {
		random := source.Uint64()
		for i := range keyBytes / 2 {
			row[half*keyBytes/2+i], random = ' '+byte(random%printable), random/printable
		}
	}
	for i := range numberBytes {
		row[keyBytes+i] = "0123456789ABCDEF"[number>>(4*(numberBytes-1-i))&15]
	}
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	copy(row[keyBytes+numberBytes:], (letters + letters + letters + letters)[number%uint64(len(letters)):])
}
