package web

import (
	"strings"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/jobtracker"
	"github.com/muster-mr/muster/jobtracker/view"
)

type queuesPage struct {
	listing[queueRow]
	Loads     []jobtracker.Load
	Scheduler string
}

type queueRow struct {
	api.Queue
	// Label is the name within the parent, and Indents has an entry for each queue above.
	Label   string
	Indents []struct{}
	Leaf    bool
}

func loadQueues(r *request) (any, error) {
	queues, err := r.jt.Queues(r.Context())
	return queuesPage{listed(r, view.Page(tree(queues), r.window(), same)), r.loads(), r.jt.Scheduler().Name}, err
}

// deepestIndent keeps a scheduler's tree, however deep, on the page.
const deepestIndent = 8

// tree puts each queue below its parent. One whose parent does not precede it goes at the top.
func tree(queues []api.Queue) (rows []queueRow) {
	const top = -1
	children, positions := map[int][]int{}, map[string]int{}
	for i, q := range queues {
		parent, known := positions[q.Parent]
		if !known {
			parent = top
		}
		children[parent], positions[q.Name] = append(children[parent], i), i
	}
	var walk func(parent, depth int)
	walk = func(parent, depth int) {
		for _, i := range children[parent] {
			q := queues[i]
			rows = append(rows, queueRow{q, strings.TrimPrefix(q.Name, q.Parent+"."), make([]struct{}, min(depth, deepestIndent)), len(children[i]) == 0})
			walk(i, depth+1)
		}
	}
	walk(top, 0)
	return rows
}
