package queuetree

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"strings"
)

// Rank orders siblings: the smallest Tier goes first, then the smallest First, then Second. Of equals, the
// queue whose name sorts first goes first, or the older job.
type Rank struct {
	Tier          int
	First, Second float64
}

// unlisted is the slot of an account that is not in its parent's ranking.
const unlisted = -1

// ranked holds all that a comparison needs, so that sifting reads only the heap's own memory.
type ranked struct {
	Rank
	tie     uint64
	account *Account
}

// nameTie orders names by their first bytes.
func nameTie(name string) uint64 {
	var start [8]byte
	copy(start[:], name)
	return binary.BigEndian.Uint64(start[:])
}

func (a *ranked) before(b *ranked) bool {
	switch {
	case a.Tier != b.Tier:
		return a.Tier < b.Tier
	case a.First != b.First:
		return a.First < b.First
	case a.Second != b.Second:
		return a.Second < b.Second
	case a.tie != b.tie:
		return a.tie < b.tie
	}
	return a.account.Queue.Name < b.account.Queue.Name
}

func (a *Account) ranked() ranked { return ranked{a.Ledger.tree.order.Rank(a), a.tie, a} }

// Compare orders two siblings as a walk would, whether or not they want anything.
func Compare(a, b *Account) int {
	x, y := a.Ledger.tree.order.Rank(a), b.Ledger.tree.order.Rank(b)
	return cmp.Or(cmp.Compare(x.Tier, y.Tier), cmp.Compare(x.First, y.First), cmp.Compare(x.Second, y.Second),
		cmp.Compare(a.tie, b.tie), strings.Compare(a.Queue.Name, b.Queue.Name))
}

// ranking is a heap of accounts, each of which knows its slot.
type ranking []ranked

func (h *ranking) Len() int           { return len(*h) }
func (h *ranking) Less(i, j int) bool { return (*h)[i].before(&(*h)[j]) }

func (h *ranking) Swap(i, j int) {
	entries := *h
	entries[i], entries[j] = entries[j], entries[i]
	entries[i].account.slot, entries[j].account.slot = i, j
}

func (h *ranking) Push(account any) {
	a := account.(*Account)
	a.slot, *h = len(*h), append(*h, a.ranked())
}

func (h *ranking) Pop() any {
	last := &(*h)[len(*h)-1]
	last.account.slot, *last, *h = unlisted, ranked{}, (*h)[:len(*h)-1]
	return nil
}

// Waiting reports whether a walk would find anything in or below the account.
func (a *Account) Waiting() bool {
	if a.Job != nil {
		return a.Wants()
	}
	return len(a.waiting) > 0 && !a.parked && !a.full()
}

// relist puts the account where it now belongs in its parent's ranking, or takes it out.
func (a *Account) relist() {
	if a.Parent == nil {
		return
	}
	switch siblings, waiting := &a.Parent.waiting, a.Waiting(); {
	case waiting && a.slot == unlisted:
		heap.Push(siblings, a)
	case waiting:
		if entry, rank := &(*siblings)[a.slot], a.Ledger.tree.order.Rank(a); rank != entry.Rank {
			entry.Rank = rank
			heap.Fix(siblings, a.slot)
		}
	case a.slot != unlisted:
		heap.Remove(siblings, a.slot)
	}
}

func (a *Account) relistUpward() {
	for ; a.Parent != nil; a = a.Parent {
		a.relist()
	}
}

// Verdict is what a walk makes of a claim.
type Verdict uint8

// The verdicts.
const (
	// Held means that the job can start nothing anywhere until something in its leaf, or the capacity, changes.
	// A leaf with only such jobs is left out of walks until then.
	Held Verdict = iota
	// Pass goes on to the next claim.
	Pass
	// Done ends the walk. It is the only verdict that may follow a change to the ledger.
	Done
)

// Walk visits the claims in and below a queue that have a task to start, in order of rank at every level.
// It costs the logarithm of the tree's breadth for each claim visited.
func (a *Account) Walk(visit func(claim *Account) Verdict) {
	if !a.Waiting() {
		return
	}
	l := a.Ledger
	a.walk(visit)
	for _, leaf := range l.held {
		leaf.parked = true
		leaf.relistUpward()
	}
	clear(l.held)
	l.held = l.held[:0]
}

func (a *Account) walk(visit func(*Account) Verdict) Verdict {
	if a.Job != nil {
		return visit(a)
	}
	verdict := a.waiting[0].account.walk(visit)
	if verdict != Done && len(a.waiting) > 1 {
		verdict = max(verdict, a.walkRest(visit))
	}
	if verdict == Held && !a.Queue.IsParent {
		a.Ledger.held = append(a.Ledger.held, a)
	}
	return verdict
}

// walkRest visits all but the first of the ranking in order, without disturbing it: the next entry is always
// a child, in the heap, of one that has been visited.
func (a *Account) walkRest(visit func(*Account) Verdict) (verdict Verdict) {
	next := &frontier{of: a.waiting}
	for next.open(0); next.Len() > 0; {
		slot := next.slots[0]
		if verdict = max(verdict, next.of[slot].account.walk(visit)); verdict == Done {
			break
		}
		heap.Pop(next)
		next.open(slot)
	}
	return verdict
}

// frontier is a heap of slots of a ranking.
type frontier struct {
	of    ranking
	slots []int
}

// open adds the children of a slot.
func (f *frontier) open(slot int) {
	for child := 2*slot + 1; child <= 2*slot+2 && child < len(f.of); child++ {
		f.slots = append(f.slots, child)
		heap.Push(f, nil)
	}
}

func (f *frontier) Len() int           { return len(f.slots) }
func (f *frontier) Less(i, j int) bool { return f.of.Less(f.slots[i], f.slots[j]) }
func (f *frontier) Swap(i, j int)      { f.slots[i], f.slots[j] = f.slots[j], f.slots[i] }

// Push leaves the appending to open, which spares an allocation for each slot.
func (*frontier) Push(any) {}

func (f *frontier) Pop() any {
	f.slots = f.slots[:len(f.slots)-1]
	return nil
}
