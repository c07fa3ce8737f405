package capacity_test

import (
	"testing"

	"github.com/muster-mr/muster/plugins/capacity"
	"github.com/muster-mr/muster/taskscheduler/schedulertest"
)

func TestScenarios(t *testing.T) {
	schedulertest.RunScenarios(t, "testdata/scenarios", schedulertest.InProcess(capacity.New))
}

func TestConformance(t *testing.T) { schedulertest.Conform(t, schedulertest.InProcess(capacity.New)) }
