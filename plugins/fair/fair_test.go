package fair_test

import (
	"testing"

	"github.com/muster-mr/muster/plugins/fair"
	"github.com/muster-mr/muster/taskscheduler/schedulertest"
)

func TestScenarios(t *testing.T) {
	schedulertest.RunScenarios(t, "testdata/scenarios", schedulertest.InProcess(fair.New))
}

func TestConformance(t *testing.T) { schedulertest.Conform(t, schedulertest.InProcess(fair.New)) }
