package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/taskscheduler/model"
)

const (
	// paceSamples is how many recent winners make up the usual pace.
	paceSamples = 31
	// noise is how long any attempt may take without counting as overdue or late.
	noise = 500 * time.Millisecond
	// An attempt is overdue after overdueFactor times the usual time plus overdueSpreads times the spread, and at
	// the latest after lateFactor times the usual time.
	overdueFactor  = 1.25
	overdueSpreads = 4
	// A winner was late if it took lateFactor times the usual time. After slowAfter of those in a row, its
	// tracker counts as slow.
	lateFactor = 3
	slowAfter  = 2
)

// pace is how long a job's tasks of one kind usually take.
type pace struct {
	enabled bool
	recent  []sample
	winners int
	// usual sums up recent, as it was at usualFrom winners. It is computed again when winners has grown by a
	// tenth, or by paceSamples.
	usual     baseline
	usualFrom int
}

// sample is the time that an attempt has taken, or is expected to take, for its input.
type sample struct {
	took    time.Duration
	bytes   int64
	tracker string
}

// baseline sums up samples, and says how long an attempt should take. The zero value means that this is unknown.
type baseline struct {
	// spread is the range of the quicker three quarters.
	median, spread time.Duration
	// largest is the largest input that took about the median time, or less.
	largest sample
}

func newBaseline(samples []sample) (y baseline) {
	sorted := make([]time.Duration, len(samples))
	for i := range samples {
		sorted[i] = samples[i].took
	}
	slices.Sort(sorted)
	y.median = sorted[(len(sorted)-1)/2]
	// Times far above the median are stragglers, not variation.
	ordinary, _ := slices.BinarySearch(sorted, lateFactor*y.median+1)
	y.spread = sorted[max(min(ordinary-1, 3*len(sorted)/4), 0)] - sorted[0]
	for _, s := range samples {
		if s.took <= y.median+y.median/4 && cmp.Or(cmp.Compare(s.bytes, y.largest.bytes), cmp.Compare(s.took, y.largest.took)) > 0 {
			y.largest = s
		}
	}
	return y
}

// expected is the time that an input should take. Larger inputs take longer in proportion, so that a task gets no
// backup for its size alone. Smaller ones are not assumed to be quicker.
func (y *baseline) expected(bytes int64) time.Duration {
	if bytes <= y.largest.bytes {
		return y.median
	}
	return max(y.median, times(y.largest.took, float64(bytes)/float64(max(y.largest.bytes, 1))))
}

// tolerance is how many times the expected time is still within the job's ordinary variation.
func (y *baseline) tolerance() float64 {
	return min(overdueFactor+overdueSpreads*float64(y.spread)/float64(max(y.median, 1)), lateFactor)
}

// times multiplies a duration without overflow.
func times(d time.Duration, factor float64) time.Duration {
	const limit = 100_000 * time.Hour
	return time.Duration(min(float64(d)*factor, float64(limit)))
}

func (p *pace) baseline() *baseline {
	grown := p.winners - p.usualFrom
	if grown > 0 && grown >= min(p.usualFrom/10, paceSamples) {
		p.usual, p.usualFrom = newBaseline(p.recent), p.winners
	}
	return &p.usual
}

// late reports whether an attempt took far longer than usual, and far longer than every recent one on other trackers.
// If other trackers are sometimes as slow, it is the tasks that differ and not the trackers.
func (p *pace) late(s sample) bool {
	return s.took >= noise && p.winners > 0 &&
		!slices.ContainsFunc(p.recent, func(other sample) bool { return 2*other.took > s.took && other.tracker != s.tracker }) &&
		s.took > lateFactor*p.baseline().expected(s.bytes)
}

// measure returns how long an attempt has worked, and on how many bytes. A reduce's wait for the maps is left out.
func (c *Core) measure(j *job, attempt *model.Attempt) sample {
	if attempt.Task.ID.Kind == mr.Map {
		return sample{c.now.Sub(attempt.Started), attempt.Task.Split().Bytes, attempt.Tracker}
	}
	took := min(c.now.Sub(attempt.Started), c.now.Sub(j.lastMapEnded))
	return sample{took, max(attempt.InputBytes, attempt.Result.Counters.Get(mr.ReduceShuffleBytes)), attempt.Tracker}
}

// learnPace records a winner's time, and what it says about trackers. One attempt that loses to a backup is enough
// to make its tracker slow, because both ran the same task.
func (c *Core) learnPace(j *job, winner *model.Attempt, on *jobOnTracker) {
	kind := winner.Task.ID.Kind
	p, s := &j.pace[kind], c.measure(j, winner)
	if kind == mr.Map {
		j.lastMapEnded = c.now
	}
	if !p.enabled {
		return
	}
	if p.late(s) {
		c.setLateCount(j, on, on.late+1)
	} else {
		on.lastOnTime = c.now
		c.setLateCount(j, on, 0)
	}
	for _, loser := range winner.Task.Attempts {
		if winner.Backup && loser.Preemptible() && c.measure(j, loser).took >= s.took && !j.recentlyHealthy(c.trackers[loser.Tracker], loser) {
			c.setLateCount(j, j.onTracker(c.trackers[loser.Tracker]), slowAfter)
		}
	}
	if len(p.recent) < paceSamples {
		p.recent = append(p.recent, s)
	} else {
		p.recent[p.winners%paceSamples] = s
	}
	p.winners++
}

func (c *Core) setLateCount(j *job, on *jobOnTracker, late int) {
	verdict := model.NotAvoided
	on.late = late
	if late >= slowAfter {
		verdict = model.Slow
	}
	known := j.Avoids(on.tracker.Name)
	if known != verdict && known != model.Unreliable {
		c.setAvoidance(j, on.tracker.Name, verdict)
	}
}

// recentlyHealthy reports whether an attempt's tracker has finished another in good time while this one ran.
func (j *job) recentlyHealthy(t *tracker, attempt *model.Attempt) bool {
	since := attempt.Started
	if attempt.Task.ID.Kind == mr.Reduce && since.Before(j.lastMapEnded) {
		since = j.lastMapEnded
	}
	on := j.findOnTracker(t)
	return on != nil && on.lastOnTime.After(since.Add(j.pace[attempt.Task.ID.Kind].usual.median/2))
}
