package tasktracker

import (
	"sync"

	"github.com/muster-mr/muster/internal/task"
)

// outputFeed lists a job's map outputs in the order in which the tracker heard of them, for all of its reduces.
type outputFeed struct {
	mu      sync.Mutex
	outputs []task.MapOutput
	// latest holds, for each map, the position of its entry that counts.
	latest map[int]int
	// growth is closed by the next entry; nil while nobody waits.
	growth chan struct{}
}

// add ignores what a new connection repeats.
func (f *outputFeed) add(output task.MapOutput) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if at, ok := f.latest[output.Attempt.Task.Index]; ok && f.outputs[at] == output {
		return
	}
	if f.latest == nil {
		f.latest = map[int]int{}
	}
	f.latest[output.Attempt.Task.Index] = len(f.outputs)
	f.outputs = append(f.outputs, output)
	if f.growth != nil {
		close(f.growth)
		f.growth = nil
	}
}

// since returns the entries that count from a position on, the position after them, and a channel that is closed
// when there are more.
func (f *outputFeed) since(position int) (outputs []task.MapOutput, next int, growth <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for at := position; at < len(f.outputs); at++ {
		if f.latest[f.outputs[at].Attempt.Task.Index] == at {
			outputs = append(outputs, f.outputs[at])
		}
	}
	if f.growth == nil {
		f.growth = make(chan struct{})
	}
	return outputs, len(f.outputs), f.growth
}
