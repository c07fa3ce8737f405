package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// The codes of waiting reasons. They are part of the API.
const (
	reasonSafeMode       = "safe-mode"
	reasonRecovering     = "recovering"
	reasonNoTrackers     = "no-trackers"
	ReasonNotInitialized = "not-initialised"
	reasonSlowStart      = "slow-start"
	reasonMapsFirst      = "maps-first"
	reasonRunningLimit   = "running-limit"
	reasonSetup          = "setup"
	reasonStorage        = "storage"
	reasonNoFit          = "no-fit"
	reasonAvoided        = "avoided-trackers"
	reasonNoSlot         = "no-free-slot"
	reasonScheduler      = "scheduler"
	// ReasonUnexplained means that a tracker could take a task now, and the scheduler does not say why it has not.
	ReasonUnexplained = "unexplained"
	reasonEnding      = "ending"
)

func reason(code, format string, args ...any) api.Reason {
	return api.Reason{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Why returns the reasons that a job has tasks waiting; none if it has not. It costs a pass over the trackers.
func (c *Core) Why(id mr.JobID) []api.Reason {
	j := c.jobs[id]
	switch {
	case j == nil || j.State.Finished():
		return nil
	case j.Ending():
		return append(whyStorage(j), c.whyEnding(j)...)
	}
	return slices.Concat(whyStorage(j), whySetup(j), c.whyUnassigned(j))
}

// whyStorage names the trackers that cannot reach the job's storage. It leaves out the error, because anybody may ask.
func whyStorage(j *job) []api.Reason {
	var trackers []string
	for _, p := range j.pauses {
		trackers = append(trackers, p.tracker)
	}
	for _, kind := range mr.AllKinds {
		for _, attempt := range j.Running(kind) {
			if strings.HasPrefix(attempt.Status, task.OutageStatus) {
				trackers = append(trackers, attempt.Tracker)
			}
		}
	}
	if len(trackers) == 0 {
		return nil
	}
	return []api.Reason{reason(reasonStorage, "the job's storage is unavailable to %s, and a task waits %s for it; the attempts' logs have the error",
		firstAndOthers(trackers), outageLimit*j.patience)}
}

// firstAndOthers names the first of some trackers, and counts the rest.
func firstAndOthers(trackers []string) string {
	slices.Sort(trackers)
	if others := len(slices.Compact(trackers)) - 1; others > 0 {
		return trackers[0] + " and " + syntax.Count(others, "other")
	}
	return trackers[0]
}

// whySetup names the trackers on which attempts wait for the job's files or its setup command.
func whySetup(j *job) []api.Reason {
	var trackers []string
	for _, attempt := range slices.Concat(j.Running(mr.Map), j.Running(mr.Reduce)) {
		if attempt.Phase == mr.PhaseStarting && attempt.Status == task.PreparingStatus {
			trackers = append(trackers, attempt.Tracker)
		}
	}
	if len(trackers) == 0 {
		return nil
	}
	where := firstAndOthers(trackers)
	if conf.SetupCommand.Get(j.Properties) == "" {
		return []api.Reason{reason(reasonSetup, "the job's files are still being fetched or unpacked on %s", where)}
	}
	return []api.Reason{reason(reasonSetup, "the job's setup command (%s) is still running on %s", conf.SetupCommand.Name(), where)}
}

func (c *Core) whyUnassigned(j *job) (reasons []api.Reason) {
	switch {
	case j.Counts(mr.Map).Pending+j.Counts(mr.Reduce).Pending == 0 && j.State == model.JobRunning:
		return nil
	case c.safeMode:
		return []api.Reason{reason(reasonSafeMode, "the cluster is in safe mode: `muster admin safemode leave` ends it")}
	case c.awaited > 0:
		return []api.Reason{reason(reasonRecovering, "the JobTracker has restarted and waits for %s to come back", syntax.Count(c.awaited, "tracker"))}
	case c.cluster.ActiveTrackers == 0:
		return []api.Reason{c.whyNoTrackers()}
	}
	if j.State == model.JobPrep && j.reason == "" {
		return []api.Reason{reason(ReasonNotInitialized, "the scheduler has not initialised the job, and gives no reason")}
	}
	for _, kind := range model.ScheduledKinds {
		if j.State == model.JobRunning && j.Counts(kind).Pending > 0 {
			reasons = append(reasons, c.whyPending(j, kind)...)
		}
	}
	// The scheduler's reason goes first. It is left out if no tracker fits, because no policy could start the job.
	if j.reason != "" && !slices.ContainsFunc(reasons, func(r api.Reason) bool { return r.Code == reasonNoFit }) {
		reasons = slices.Insert(reasons, 0, reason(reasonScheduler, "%s", j.reason))
	}
	return reasons
}

func (c *Core) whyEnding(j *job) []api.Reason {
	if j.Outcome == model.JobSucceeded && len(j.Running(mr.Commit)) == 0 && j.outcomeStored && len(j.pauses) == 0 {
		return []api.Reason{reason(reasonNoTrackers, "all tasks are done, and the commit waits for a tracker")}
	}
	if j.Outcome == model.JobSucceeded {
		return []api.Reason{reason(reasonEnding, "all tasks are done, and the output is being committed")}
	}
	return []api.Reason{reason(reasonEnding, "the job is ending as %s", j.Outcome)}
}

func (c *Core) whyNoTrackers() api.Reason {
	for _, t := range c.trackerList {
		if !t.lost {
			return reason(reasonNoTrackers, "no tracker takes tasks; %s is %s: %s", t.Name, strings.ToLower(t.State.String()), t.Reason)
		}
	}
	return reason(reasonNoTrackers, "the cluster has no trackers: start one with `muster tasktracker`")
}

func (c *Core) whyPending(j *job, kind mr.TaskKind) []api.Reason {
	maps := j.Counts(mr.Map)
	switch {
	case kind == mr.Reduce && !j.SlowStartMet():
		return []api.Reason{reason(reasonSlowStart, "reduces start after %d of %s (%s); finished so far: %d",
			j.SlowStartMaps, syntax.Count(maps.Total, "map"), conf.SlowStart.Name(), maps.Complete)}
	case j.RunningLimit[kind] > 0 && len(j.Running(kind)) >= j.RunningLimit[kind]:
		return []api.Reason{reason(reasonRunningLimit, "%s must wait, since the job runs at most %d at once (%s)",
			syntax.Count(j.Counts(kind).Pending, kindName(kind)), j.RunningLimit[kind], conf.RunningLimit[kind].Name())}
	case j.Runnable(kind) == 0:
		return []api.Reason{reason(reasonMapsFirst, "reduces leave their room to %s yet to start", syntax.Count(maps.Pending, "map"))}
	}
	return c.whyNoTracker(j, kind)
}

// failedThere is one more obstacle: the pending tasks avoid the tracker because they have failed there.
const failedThere model.Obstacle = "has already failed the waiting tasks"

// whyNoTracker explains why a runnable task has not started, from the obstacle on each tracker.
func (c *Core) whyNoTracker(j *job, kind mr.TaskKind) (reasons []api.Reason) {
	blocked := map[model.Obstacle][]string{}
	for _, t := range c.cluster.Trackers() {
		obstacle := j.Obstacle(kind, t)
		if obstacle == model.NoObstacle && j.Next(kind, t, model.Anywhere) == nil {
			obstacle = failedThere
		}
		blocked[obstacle] = append(blocked[obstacle], t.Name)
	}
	waiting := syntax.Count(j.Counts(kind).Pending, kindName(kind)) + " must wait"
	free, full := len(blocked[model.NoObstacle]), len(blocked[model.NoRoom])+len(blocked[model.ReservedForOther])
	delete(blocked, model.NoObstacle)
	delete(blocked, model.NoRoom)
	switch {
	case free > 0 && j.reason == "" && c.startedJustNow(j, kind):
		return []api.Reason{reason(reasonNoSlot, "%s while the job's tasks are being started as slots come free", waiting)}
	case free > 0 && j.reason == "":
		return []api.Reason{reason(ReasonUnexplained, "%s although there is room on %s, and the scheduler gives no reason", waiting, syntax.Count(free, "tracker"))}
	case free > 0 || full == 0 && len(blocked[model.PausedForStorage]) > 0:
		return nil
	case full == 0:
		return []api.Reason{reason(reasonNoFit, "%s for a tracker with %s: %s", waiting, c.describeNeeds(&j.JobInfo, kind), describeBlocked(blocked))}
	}
	reasons = append(reasons, reason(reasonNoSlot, "%s for %s to come free; %s", waiting, c.cluster.Describe(j.Request[kind]), c.describeHolders(j, kind)))
	if len(blocked) > 0 {
		reasons = append(reasons, reason(reasonAvoided, "%s", describeBlocked(blocked)))
	}
	return reasons
}

// startedJustNow reports whether the job has started a task within the last second. Free room is then about to be
// offered, and is no sign that the scheduler neglects the job.
func (c *Core) startedJustNow(j *job, kind mr.TaskKind) bool {
	return slices.ContainsFunc(j.Running(kind), func(a *model.Attempt) bool { return c.now.Sub(a.Started) < time.Second })
}

func describeBlocked(blocked map[model.Obstacle][]string) string {
	var parts []string
	for _, obstacle := range slices.Sorted(maps.Keys(blocked)) {
		subject := blocked[obstacle][0]
		if others := len(blocked[obstacle]) - 1; others > 0 {
			subject += fmt.Sprintf(", like %s,", syntax.Count(others, "other"))
		}
		parts = append(parts, subject+" "+string(obstacle))
	}
	return strings.Join(parts, "; ")
}

// describeHolders names the jobs that hold most of what a job waits for.
func (c *Core) describeHolders(waiting *job, kind mr.TaskKind) string {
	r := c.cluster.Primary(kind)
	holders := slices.DeleteFunc(c.cluster.Jobs(), func(j *model.JobInProgress) bool { return j.Used()[r] == 0 })
	slices.SortStableFunc(holders, func(a, b *model.JobInProgress) int { return cmp.Compare(b.Used()[r], a.Used()[r]) })
	text := fmt.Sprintf("of %d", c.cluster.Capacity[r])
	for _, holder := range holders[:min(len(holders), 3)] {
		name := holder.ID.String()
		if holder == waiting.JobInProgress {
			name = "this job"
		}
		text += fmt.Sprintf(", %s holds %d", name, holder.Used()[r])
	}
	return text
}

func (c *Core) describeNeeds(info *model.JobInfo, kind mr.TaskKind) string {
	needs := c.cluster.Describe(info.Request[kind])
	if labels := info.LabelsFor(kind); len(labels) > 0 {
		needs += " and the labels " + strings.Join(labels, ", ")
	}
	return needs
}

func (c *Core) describeMismatch(info *model.JobInfo, kind mr.TaskKind, t *tracker) string {
	obstacle := info.Mismatch(kind, t.Tracker)
	switch obstacle {
	case model.TooSmall:
		return fmt.Sprintf("%s, having %s", obstacle, c.cluster.Describe(t.Capacity))
	case model.WrongPlatform:
		return fmt.Sprintf("is %s, and the job's program is built for %s", t.Platform, info.Platform)
	default:
		return string(obstacle)
	}
}
