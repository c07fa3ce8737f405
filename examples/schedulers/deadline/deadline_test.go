package main

import (
	"testing"

	"github.com/muster-mr/muster/taskscheduler/schedulertest"
)

func TestScenarios(t *testing.T) {
	schedulertest.RunScenarios(t, "testdata", schedulertest.InProcess(newPreemptor))
}

func TestConformance(t *testing.T) { schedulertest.Conform(t, schedulertest.InProcess(newPreemptor)) }
