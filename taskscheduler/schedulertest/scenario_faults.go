package schedulertest

import (
	"slices"
	"strings"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/taskscheduler/model"
)

func (s *scenario) report(a *arguments) {
	disk, unhealthy := a.amount("disk"), a.text("unhealthy")
	for _, tracker := range s.trackers(a.words()) {
		tracker.Status.Unhealthy = unhealthy
		if disk > 0 {
			tracker.Status.FreeDisk = disk << 20
		}
		s.Heartbeat(tracker.Name)
	}
}

func (s *scenario) permit(a *arguments) {
	s.config.Include, s.config.Exclude = a.list("include"), a.list("exclude")
	s.apply(s.virtual.Core.Reconfigure(s.config))
}

func (s *scenario) safeMode(a *arguments) {
	s.virtual.Core.SetSafeMode(a.oneOf("the argument", a.exactly("enter|leave")[0], "enter", "leave") == "enter")
	s.settle()
}

func (s *scenario) storage(a *arguments) {
	words := a.words()
	away := a.oneOf("the first argument", strings.Join(words[:min(len(words), 1)], ""), "away", "back") == "away"
	for _, tracker := range s.trackers(words[1:]) {
		tracker.NoStorage = away
	}
}

func (s *scenario) produce(a *arguments) {
	result := mr.Result{Digest: uint64(a.number("digest")), OutputBytes: a.amount("output") << 20}
	attempts := s.attempts(a)
	for _, attempt := range attempts {
		s.run(attempt).Result = result
	}
	s.Finish(attempts...)
}

func (s *scenario) complain(a *arguments) {
	gone, about := a.flag("gone"), a.text("about")
	i := slices.IndexFunc(s.started, func(attempt *model.Attempt) bool { return s.attemptName(attempt.ID()) == about })
	if i < 0 {
		s.place.Fatalf("no attempt named %q has started", about)
	}
	for _, reduce := range s.attempts(a) {
		s.run(reduce).ReportFetchFailure(s.started[i].ID(), gone)
	}
	s.settle()
}

func (s *scenario) vanish(a *arguments) {
	for _, attempt := range s.attempts(a) {
		s.run(attempt).Vanish()
	}
}

// printCounters leaves out the times, and all that only real tasks count.
func (s *scenario) printCounters(a *arguments) {
	for _, job := range s.namedJobs(a) {
		for _, counter := range job.Counters.List() {
			if counter.Value != 0 && !strings.HasSuffix(counter.Name, "(ms)") {
				s.printf("%s: %s=%d", s.name(job.ID), counter.Name, counter.Value)
			}
		}
	}
}
