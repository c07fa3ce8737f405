package model_test

import (
	"testing"
	"time"

	"github.com/muster-mr/muster/taskscheduler/model"
)

func TestDeadline(t *testing.T) {
	submitted := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	deadline := func(text string) (time.Time, error) {
		job := model.JobInfo{Submitted: submitted, Properties: map[string]string{model.DeadlineProperty: text}}
		return job.Deadline()
	}
	for text, want := range map[string]time.Time{
		"": {}, "1500": submitted.Add(1500 * time.Millisecond), " 1H 30m": submitted.Add(90 * time.Minute),
		"2030-01-01T03:00:00+01:00": submitted.Add(2 * time.Hour),
	} {
		if got, err := deadline(text); err != nil || !got.Equal(want) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"soon", "-5m", "2030-01-01", "NaN"} {
		if got, err := deadline(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}
