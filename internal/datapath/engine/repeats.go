package engine

import (
	"bytes"
	"encoding/binary"

	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/datapath/sortbuf"
)

const (
	// The table's total for a key is a two-byte count and the value. Both must fit inside the key's slot.
	countBytes      = 2
	maxCountedValue = sortbuf.InlineTotal - countBytes
	maxCountedKey   = 1024
	// trialRecords is the number of records after which the counter checks that it saves at least a quarter of them.
	trialRecords = 50_000
	// The first firstBypass records go straight to the sorter, so that a small map builds no table.
	firstBypass = 4096
)

// repeatCounter speeds up maps that have no combiner and emit the same record many times, as counting jobs do. It
// counts a key's repeats of one value in a hash table, so that the record is partitioned and sorted only once. The
// spill writes every repeat out again, so nothing after the sort sees a difference.
//
// Where records do not repeat, counting is wasted work. The counter therefore works in trials. After a trial that
// saves too little it bypasses the table, for twice as many records each time.
type repeatCounter struct {
	to         *sorter
	tableBytes int
	memory     []byte
	table      *sortbuf.FoldTable
	counted    [16]byte

	// bypassLeft records are still to bypass the table, and nextBypass will do so after the next failed trial.
	bypassLeft, nextBypass int
	// trialSize counts the records of this trial. passedOn counts those that have left the table, less the keys that
	// it held at the start. Adding the keys that it holds now gives the trial's output.
	trialSize, passedOn int
}

func newRepeatCounter(to *sorter, tableBytes int) *repeatCounter {
	return &repeatCounter{to: to, tableBytes: tableBytes, bypassLeft: firstBypass, nextBypass: 4 * trialRecords}
}

func (c *repeatCounter) Put(key, value []byte) error {
	if c.bypassLeft > 0 {
		c.bypassLeft--
		return c.to.Put(key, value)
	}
	if len(value) > maxCountedValue || len(key) > maxCountedKey {
		if err := c.startBypass(); err != nil {
			return err
		}
		return c.to.Put(key, value)
	}
	if c.trialSize%trialRecords == 0 {
		started, err := c.startTrial()
		if err != nil {
			return err
		}
		if !started {
			return c.to.Put(key, value)
		}
	}
	c.trialSize++
	// This writes a count of 1 and then the value, without a call to copy.
	low, high := record.Head(value)
	binary.LittleEndian.PutUint64(c.counted[:], low<<16|1)
	binary.LittleEndian.PutUint64(c.counted[8:], high<<16|low>>48)
	return c.table.Put(key, c.counted[:countBytes+len(value)])
}

// startTrial judges the last trial and reports whether there is to be another.
func (c *repeatCounter) startTrial() (started bool, err error) {
	if c.table == nil {
		c.memory, err = sortbuf.GetMemory(c.tableBytes)
		if err != nil {
			return false, err
		}
		c.table = sortbuf.NewFoldTable(c.memory, c.count, repeatSink{c})
	}
	if c.trialSize > 0 && c.passedOn+c.table.Keys() > c.trialSize/4*3 {
		return false, c.startBypass()
	}
	c.trialSize, c.passedOn = 0, -c.table.Keys()
	return true, nil
}

// count is the table's fold. When a key comes with a different value, its count so far is passed on.
func (c *repeatCounter) count(key, total, counted []byte) ([]byte, error) {
	n := binary.LittleEndian.Uint16(total)
	if n < sortbuf.MaxTimes && bytes.Equal(total[countBytes:], counted[countBytes:]) {
		binary.LittleEndian.PutUint16(total, n+1)
		return total, nil
	}
	return counted, repeatSink{c}.Put(key, total)
}

// repeatSink hands the table's counted records to the sorter.
type repeatSink struct{ *repeatCounter }

func (p repeatSink) Put(key, total []byte) error {
	p.passedOn++
	return p.to.putTimes(key, total[countBytes:], int(binary.LittleEndian.Uint16(total)))
}

func (c *repeatCounter) startBypass() error {
	c.bypassLeft, c.nextBypass, c.trialSize = c.nextBypass, 2*c.nextBypass, 0
	return c.flush()
}

func (c *repeatCounter) flush() error {
	if c.table == nil {
		return nil
	}
	return c.table.Flush()
}

func (c *repeatCounter) close() {
	if c.memory != nil {
		sortbuf.PutMemory(c.memory)
	}
}
