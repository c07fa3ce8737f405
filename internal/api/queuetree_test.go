package api

import (
	"fmt"
	"strings"
	"testing"
)

func TestQueueTreeKeepsOrphansAndCycles(t *testing.T) {
	var got strings.Builder
	for _, node := range QueueTree([]Queue{
		{Name: "root"}, {Name: "orphan", Parent: "gone"}, {Name: "etl", Parent: "root"}, {Name: "loop", Parent: "loop"}, {Name: "night", Parent: "etl"},
	}) {
		fmt.Fprintf(&got, "%s:%d:%t ", node.Name, node.Depth, node.Leaf)
	}
	if want := "root:0:false etl:1:false night:2:true orphan:0:true loop:0:true "; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}
