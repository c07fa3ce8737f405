package tasktracker

import (
	"os"
	"strings"
	"testing"
)

func TestClosingAnOutputPipeKeepsWhatIsStillInIt(t *testing.T) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	var log strings.Builder
	pipe := &outputPipe{file: ours, sink: &log}
	if pipe.raw, err = ours.SyscallConn(); err != nil {
		t.Fatal(err)
	}
	if _, err := theirs.WriteString("last words"); err != nil {
		t.Fatal(err)
	}
	if pipe.close(); log.String() != "last words" {
		t.Errorf("the log has %q", log.String())
	}
}
