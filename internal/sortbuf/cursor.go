package sortbuf

// lookAhead is how many records are pulled into the cache together, so that their misses overlap.
const lookAhead = 32

// Cursor is a [record.Source] over a sorted buffer.
type Cursor struct {
	memory  []byte
	entries []entry
	next    int
	touched byte // keeps the look-ahead's loads from being optimised away
}

// Next returns the next record.
func (c *Cursor) Next() (key, value []byte, ok bool) {
	if c.next >= len(c.entries) {
		return nil, nil, false
	}
	if c.next%lookAhead == 0 {
		c.touch(c.entries[c.next:min(c.next+lookAhead, len(c.entries))])
	}
	key, value = recordAt(c.memory, c.entries[c.next].at)
	c.next++
	return key, value, true
}

func (c *Cursor) touch(entries []entry) {
	memory, sum := c.memory, byte(0)
	for i := range entries {
		sum += memory[entries[i].at] + memory[entries[i].at+slack]
	}
	c.touched = sum
}

// Partition returns the partition of the record last returned.
func (c *Cursor) Partition() int { return int(c.entries[c.next-1].partition) }

// Err returns nil.
func (*Cursor) Err() error { return nil }

// Done returns the number of records returned so far.
func (c *Cursor) Done() int { return c.next }
