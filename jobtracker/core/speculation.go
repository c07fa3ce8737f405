package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-mr/muster/internal/task"
	"github.com/muster-mr/muster/taskscheduler/model"
)

const (
	// paceSamples is how many recent winners make up the usual pace.
	paceSamples = 31
	// No attempt younger than youngest gets a backup, or counts as tardy: that is the size of ordinary noise.
	youngest = 500 * time.Millisecond
	// An attempt is overdue after overdueFactor times the usual, and tardy if it ends after tardyFactor times.
	overdueFactor = 1.25
	tardyFactor   = 3
	// An attempt that is not yet overdue must be older than judgeEarlyAfter, and is held against at least earlyPeers.
	judgeEarlyAfter = time.Minute
	earlyPeers      = 3
)

// pace is how long a job's tasks of one kind usually take.
type pace struct {
	enabled bool
	recent  []sample
	winners int
	// usual is the median of recent; it is taken again when winners has grown by a tenth, or by paceSamples.
	usual     sample
	usualFrom int
}

type sample struct {
	took  time.Duration
	bytes int64
}

func median(samples []sample) sample {
	sorted, middle := slices.Clone(samples), (len(samples)-1)/2
	slices.SortFunc(sorted, func(a, b sample) int { return cmp.Compare(a.took, b.took) })
	took := sorted[middle].took
	slices.SortFunc(sorted, func(a, b sample) int { return cmp.Compare(a.bytes, b.bytes) })
	return sample{took, sorted[middle].bytes}
}

// scaled is the time to expect for an input. Larger inputs take longer in proportion, so size alone earns
// no backup; smaller ones are not assumed to be quicker.
func (s sample) scaled(bytes int64) time.Duration {
	if bytes <= s.bytes {
		return s.took
	}
	const limit = float64(1000 * time.Hour)
	return time.Duration(min(float64(s.took)*float64(bytes)/float64(max(s.bytes, 1)), limit))
}

// expected returns 0 until some task has finished.
func (p *pace) expected(bytes int64) time.Duration {
	if grown := p.winners - p.usualFrom; grown > 0 && grown >= min(p.usualFrom/10, paceSamples) {
		p.usual, p.usualFrom = median(p.recent), p.winners
	}
	return p.usual.scaled(bytes)
}

// measure returns how long an attempt has worked, and on how much. A reduce's wait for the maps is not its own.
func (c *Core) measure(j *job, attempt *model.Attempt) sample {
	if attempt.Task.ID.Kind == model.Map {
		return sample{c.now.Sub(attempt.Started), attempt.Task.Split().Bytes}
	}
	took := min(c.now.Sub(attempt.Started), c.now.Sub(j.lastMapEnded))
	return sample{took, max(attempt.InputBytes, attempt.Result.Counters.Get(model.ReduceShuffleBytes))}
}

func (c *Core) learnPace(j *job, winner *model.Attempt, v *visit) {
	kind := winner.Task.ID.Kind
	p, s := &j.pace[kind], c.measure(j, winner)
	if kind == model.Map {
		j.lastMapEnded = c.now
	}
	if !p.enabled {
		return
	}
	c.notePunctuality(j, v, s.took < youngest || p.winners == 0 || s.took <= tardyFactor*p.expected(s.bytes))
	if len(p.recent) < paceSamples {
		p.recent = append(p.recent, s)
	} else {
		p.recent[p.winners%paceSamples] = s
	}
	p.winners++
}

// notePunctuality has a job call a tracker slow while most of its attempts there are tardy.
func (c *Core) notePunctuality(j *job, v *visit, punctual bool) {
	if punctual && v.tardy == 0 {
		v.punctual++
		return
	}
	if punctual {
		v.punctual++
	} else {
		v.tardy++
	}
	verdict := model.NotAvoided
	if v.tardy > v.punctual {
		verdict = model.Slow
	}
	if known := j.Avoids(v.tracker.Name); known != verdict && known != model.Unreliable {
		c.emit(&model.JobAvoids{Job: j.ID, Tracker: v.tracker.Name, Avoidance: verdict})
	}
}

// progress records what a running attempt reports, with an estimate of its finish.
func (c *Core) progress(attempt *model.Attempt, report task.Progress) {
	next := attempt.AttemptProgress
	next.Phase, next.Status, next.InputBytes = report.Phase, report.Status, report.InputBytes
	if report.Fraction >= 0 {
		next.Fraction = min(report.Fraction, 1)
	}
	if next == attempt.AttemptProgress {
		return
	}
	if next.Phase > model.PhaseShuffle && next.Shuffled.IsZero() {
		next.Shuffled = c.now
	}
	j, kind := c.jobs[attempt.Task.ID.Job], attempt.Task.ID.Kind
	next.EstimatedFinish = time.Time{}
	// A fraction of 1 says only that the input has been handed over, as to a pipe.
	if f := next.Fraction; f > 0.001 && f < 1 && (kind == model.Map || kind == model.Reduce && j.Done(model.Map)) {
		next.EstimatedFinish = c.now.Add(time.Duration(float64(c.measure(j, attempt).took) * (1 - f) / f))
	}
	c.emit(&model.AttemptProgressed{Attempt: attempt.ID(), AttemptProgress: next})
}

// speculate asks for backups of the attempts that would gain most, once a job has no other task of the kind to start.
func (c *Core) speculate(j *job, kind model.TaskKind) {
	running := j.Running(kind)
	if !j.pace[kind].enabled || len(running) == 0 || j.Counts(kind).Pending > 0 || kind == model.Reduce && !j.Done(model.Map) || len(c.trackers) < 2 {
		return
	}
	budget, peers := max(10, j.Counts(kind).Total/100, len(running)/10), c.peerPace(j, running)
	var requests []model.BackupWanted
	for _, attempt := range running {
		switch {
		case attempt.Backup:
			budget--
		case attempt.Task.LiveAttempts() == 1 && attempt.Preemptible():
			gain := c.gain(j, attempt, peers)
			if gain > 0 || attempt.Task.BackupWanted() {
				requests = append(requests, model.BackupWanted{Task: attempt.Task.ID, Gain: gain})
			}
		}
	}
	slices.SortStableFunc(requests, func(a, b model.BackupWanted) int { return cmp.Compare(b.Gain, a.Gain) })
	for i, request := range requests {
		if i >= budget {
			request.Gain = 0
		}
		if c.cluster.Task(request.Task).BackupWanted() != (request.Gain > 0) {
			c.emit(&request)
		}
	}
}

// peerPace is the median of what long-running attempts are estimated to take; zero if there are too few.
func (c *Core) peerPace(j *job, running []*model.Attempt) sample {
	var estimates []sample
	for _, attempt := range running {
		if c.now.Sub(attempt.Started) >= judgeEarlyAfter && attempt.EstimatedFinish.After(c.now) {
			s := c.measure(j, attempt)
			estimates = append(estimates, sample{s.took + attempt.EstimatedFinish.Sub(c.now), s.bytes})
		}
	}
	if len(estimates) < earlyPeers {
		return sample{}
	}
	return median(estimates)
}

// gain is how much sooner a backup started now would finish; 0 unless the attempt is clearly a straggler.
func (c *Core) gain(j *job, attempt *model.Attempt, peers sample) time.Duration {
	s := c.measure(j, attempt)
	if s.took < youngest {
		return 0
	}
	expected, remaining := j.pace[attempt.Task.ID.Kind].expected(s.bytes), attempt.EstimatedFinish.Sub(c.now)
	overdue := expected > 0 && float64(s.took) >= overdueFactor*float64(expected)
	if remaining <= 0 {
		// With nothing to go on, an attempt is taken to need about as long again as it has had.
		remaining = s.took - expected/4
	}
	if !overdue {
		usual := peers.scaled(s.bytes)
		if usual == 0 || s.took < judgeEarlyAfter || !attempt.EstimatedFinish.After(c.now) || s.took+remaining < 2*usual {
			return 0
		}
		expected = cmp.Or(expected, usual)
	}
	if gain := remaining - expected; gain > expected/4 {
		return gain
	}
	return 0
}
