package fifo_test

import (
	"testing"

	"github.com/muster-mr/muster/plugins/fifo"
	"github.com/muster-mr/muster/taskscheduler/schedulertest"
)

func TestScenarios(t *testing.T) {
	schedulertest.RunScenarios(t, "testdata", schedulertest.InProcess(fifo.New))
}
