package mr

import (
	"cmp"
	"fmt"
	"slices"
)

// Builtin identifies a counter that Muster keeps itself.
type Builtin uint8

// The built-in counters. They are stored and sent by position, so new ones go last.
const (
	MapInputRecords Builtin = iota
	MapOutputRecords
	MapOutputBytes
	CombineInputRecords
	CombineOutputRecords
	ReduceInputGroups
	ReduceShuffleBytes
	ReduceInputRecords
	ReduceOutputRecords
	SpilledRecords
	BytesRead
	BytesWritten
	LaunchedMaps
	LaunchedReduces
	DataLocalMaps
	RackLocalMaps
	OtherLocalMaps
	FailedMaps
	FailedReduces
	KilledMaps
	KilledReduces
	BackupAttempts
	MapSlotMillis
	ReduceSlotMillis
	MapsLeavingInput
	ReducesLeavingInput
	RejectedRecords
	DroppedLines
	FormulaCells
	builtinCount
)

const (
	frameworkGroup = "Map-Reduce Framework"
	jobGroup       = "Job Counters"
)

var builtinNames = [builtinCount]Counter{
	MapInputRecords:      {Group: frameworkGroup, Name: "Map input records"},
	MapOutputRecords:     {Group: frameworkGroup, Name: "Map output records"},
	MapOutputBytes:       {Group: frameworkGroup, Name: "Map output bytes"},
	CombineInputRecords:  {Group: frameworkGroup, Name: "Combine input records"},
	CombineOutputRecords: {Group: frameworkGroup, Name: "Combine output records"},
	ReduceInputGroups:    {Group: frameworkGroup, Name: "Reduce input groups"},
	ReduceShuffleBytes:   {Group: frameworkGroup, Name: "Reduce shuffle bytes"},
	ReduceInputRecords:   {Group: frameworkGroup, Name: "Reduce input records"},
	ReduceOutputRecords:  {Group: frameworkGroup, Name: "Reduce output records"},
	SpilledRecords:       {Group: frameworkGroup, Name: "Spilled Records"},
	BytesRead:            {Group: "File Input Format Counters", Name: "Bytes Read"},
	BytesWritten:         {Group: "File Output Format Counters", Name: "Bytes Written"},
	LaunchedMaps:         {Group: jobGroup, Name: "Launched map tasks"},
	LaunchedReduces:      {Group: jobGroup, Name: "Launched reduce tasks"},
	DataLocalMaps:        {Group: jobGroup, Name: "Data-local map tasks"},
	RackLocalMaps:        {Group: jobGroup, Name: "Rack-local map tasks"},
	OtherLocalMaps:       {Group: jobGroup, Name: "Other local map tasks"},
	FailedMaps:           {Group: jobGroup, Name: "Failed map tasks"},
	FailedReduces:        {Group: jobGroup, Name: "Failed reduce tasks"},
	KilledMaps:           {Group: jobGroup, Name: "Killed map tasks"},
	KilledReduces:        {Group: jobGroup, Name: "Killed reduce tasks"},
	BackupAttempts:       {Group: jobGroup, Name: "Backup attempts"},
	MapSlotMillis:        {Group: jobGroup, Name: "Total time spent by all map tasks (ms)"},
	ReduceSlotMillis:     {Group: jobGroup, Name: "Total time spent by all reduce tasks (ms)"},
	MapsLeavingInput:     {Group: jobGroup, Name: "Mappers that left input unread"},
	ReducesLeavingInput:  {Group: jobGroup, Name: "Reducers that left input unread"},
	RejectedRecords:      {Group: jobGroup, Name: "Bad records set aside"},
	DroppedLines:         {Group: jobGroup, Name: "Long lines dropped"},
	FormulaCells:         {Group: jobGroup, Name: "CSV cells that look like formulas"},
}

// Counter is one named figure of a job.
type Counter struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

func compareCounters(a, b Counter) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
}

// Counters holds the figures of an attempt or a job. The zero value is empty.
type Counters struct {
	// Builtin is indexed by [Builtin] and ends at the last counter in use.
	Builtin []int64
	// User is sorted by group, then name.
	User []Counter
	// Wrapped names the first user counter whose sum overflowed, or is nil. It is not stored.
	Wrapped *Counter
}

// Get returns a built-in counter.
func (c *Counters) Get(id Builtin) int64 {
	if int(id) >= len(c.Builtin) {
		return 0
	}
	return c.Builtin[id]
}

// Add changes a built-in counter by n.
func (c *Counters) Add(id Builtin, n int64) {
	if missing := int(id) + 1 - len(c.Builtin); missing > 0 {
		c.Builtin = append(c.Builtin, make([]int64, missing)...)
	}
	c.Builtin[id] += n
}

// AddUser changes one of the job author's counters by n.
func (c *Counters) AddUser(group, name string, n int64) {
	counter := Counter{Group: group, Name: name}
	i, found := slices.BinarySearchFunc(c.User, counter, compareCounters)
	if !found {
		c.User = slices.Insert(c.User, i, counter)
	}
	before := c.User[i].Value
	c.User[i].Value += n
	if (c.User[i].Value > before) != (n > 0) && c.Wrapped == nil {
		c.Wrapped = &Counter{Group: group, Name: name}
	}
}

// Overflow returns a failure if some counter has overflowed, or nil.
func (c *Counters) Overflow() *Failure {
	if c.Wrapped == nil {
		return nil
	}
	return &Failure{Cause: CauseLimit, Permanent: true, Message: fmt.Sprintf(
		"the counter %q in group %q does not fit in 64 bits: count in larger units", c.Wrapped.Name, c.Wrapped.Group)}
}

// Merge adds other to c, or takes it away when sign is -1.
func (c *Counters) Merge(other Counters, sign int64) {
	for id, n := range other.Builtin[:min(len(other.Builtin), int(builtinCount))] {
		c.Add(Builtin(id), sign*n)
	}
	c.Wrapped = cmp.Or(c.Wrapped, other.Wrapped)
	for _, counter := range other.User {
		c.AddUser(counter.Group, counter.Name, sign*counter.Value)
	}
}

// List returns the counters by group, built-in ones first. Job counters that are zero are left out.
func (c *Counters) List() []Counter {
	list := make([]Counter, 0, int(builtinCount)+len(c.User))
	for id, counter := range builtinNames {
		counter.Value = c.Get(Builtin(id))
		if counter.Value != 0 || counter.Group != jobGroup {
			list = append(list, counter)
		}
	}
	return append(list, c.User...)
}

// Builtin reports which built-in counter c is, if any.
func (c Counter) Builtin() (Builtin, bool) {
	i := slices.Index(builtinNames[:], Counter{Group: c.Group, Name: c.Name})
	return Builtin(i), i >= 0
}
