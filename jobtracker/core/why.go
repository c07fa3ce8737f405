package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// The codes of waiting reasons.
const (
	ReasonSafeMode       = "safe-mode"
	ReasonRecovering     = "recovering"
	ReasonNoTrackers     = "no-trackers"
	ReasonNotInitialized = "not-initialised"
	ReasonSlowStart      = "slow-start"
	ReasonMapsFirst      = "maps-first"
	ReasonNoFit          = "no-fit"
	ReasonAvoided        = "avoided-trackers"
	ReasonNoSlot         = "no-free-slot"
	ReasonScheduler      = "scheduler"
	// ReasonUnexplained means that a tracker could take a task now, and the scheduler does not say why it has not.
	ReasonUnexplained = "unexplained"
	ReasonEnding      = "ending"
)

func reason(code, format string, args ...any) api.Reason {
	return api.Reason{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Why returns the reasons that a job has tasks waiting; none if it has not. It costs a pass over the trackers.
func (c *Core) Why(id model.JobID) (reasons []api.Reason) {
	j := c.jobs[id]
	switch {
	case j == nil || j.State.Finished():
		return nil
	case j.Ending():
		return c.whyEnding(j)
	case j.Counts(model.Map).Pending+j.Counts(model.Reduce).Pending == 0 && j.State == model.JobRunning:
		return nil
	case c.safeMode:
		return []api.Reason{reason(ReasonSafeMode, "the cluster is in safe mode: `muster admin safemode leave` ends it")}
	case c.awaited > 0:
		return []api.Reason{reason(ReasonRecovering, "the JobTracker has restarted and waits for %d trackers to come back", c.awaited)}
	case c.cluster.ActiveTrackers == 0:
		return []api.Reason{c.whyNoTrackers()}
	}
	if j.reason != "" {
		reasons = append(reasons, reason(ReasonScheduler, "%s", j.reason))
	}
	if j.State == model.JobPrep {
		if j.reason == "" {
			reasons = append(reasons, reason(ReasonNotInitialized, "the scheduler has not initialised the job, and gives no reason"))
		}
		return reasons
	}
	for _, kind := range model.ScheduledKinds {
		if j.Counts(kind).Pending > 0 {
			reasons = append(reasons, c.whyPending(j, kind)...)
		}
	}
	return reasons
}

func (c *Core) whyEnding(j *job) []api.Reason {
	if j.Outcome == model.JobSucceeded && len(j.Running(model.Commit)) == 0 && j.outcomeStored {
		return []api.Reason{reason(ReasonNoTrackers, "all tasks are done, and the commit waits for a tracker")}
	}
	return []api.Reason{reason(ReasonEnding, "the job is ending as %s", j.Outcome)}
}

func (c *Core) whyNoTrackers() api.Reason {
	for _, t := range c.trackerList {
		if !t.lost {
			return reason(ReasonNoTrackers, "none of the %d trackers takes tasks; for %s, %s", len(c.trackers), t.Name, t.Reason)
		}
	}
	return reason(ReasonNoTrackers, "the cluster has no trackers: start one with `muster tasktracker`")
}

func (c *Core) whyPending(j *job, kind model.TaskKind) []api.Reason {
	maps := j.Counts(model.Map)
	switch {
	case kind == model.Reduce && !j.SlowStartMet():
		return []api.Reason{reason(ReasonSlowStart, "reduces start when %d of the %d maps have finished (%s); %d have",
			j.SlowStartMaps, maps.Total, conf.SlowStart.Name(), maps.Complete)}
	case j.Runnable(kind) == 0:
		return []api.Reason{reason(ReasonMapsFirst, "reduces leave their room to the %d maps that have yet to start", maps.Pending)}
	}
	return c.whyNoTracker(j, kind)
}

// failedThere stands beside the model's obstacles for a tracker that the pending tasks keep off.
const failedThere model.Obstacle = "has already failed the waiting tasks"

// whyNoTracker goes through the trackers for a runnable task.
func (c *Core) whyNoTracker(j *job, kind model.TaskKind) (reasons []api.Reason) {
	blocked := map[model.Obstacle][]string{}
	for _, t := range c.cluster.Trackers() {
		obstacle := j.Obstacle(kind, t)
		if obstacle == model.NoObstacle && j.Next(kind, t, model.Anywhere) == nil {
			obstacle = failedThere
		}
		blocked[obstacle] = append(blocked[obstacle], t.Name)
	}
	waiting := fmt.Sprintf("%d of the job's %ss wait", j.Counts(kind).Pending, kindName(kind))
	free, full := len(blocked[model.NoObstacle]), len(blocked[model.NoRoom])+len(blocked[model.ReservedForOther])
	delete(blocked, model.NoObstacle)
	delete(blocked, model.NoRoom)
	switch {
	case free > 0 && j.reason == "":
		return []api.Reason{reason(ReasonUnexplained, "%s although %d trackers have room, and the scheduler gives no reason", waiting, free)}
	case free > 0:
		return nil
	case full == 0:
		return []api.Reason{reason(ReasonNoFit, "%s for a tracker with %s: %s", waiting, c.describeNeeds(&j.JobInfo, kind), describeBlocked(blocked))}
	}
	reasons = append(reasons, reason(ReasonNoSlot, "%s for %s to come free; %s", waiting, c.cluster.Describe(j.Request[kind]), c.describeHolders(j, kind)))
	if len(blocked) > 0 {
		reasons = append(reasons, reason(ReasonAvoided, "%s", describeBlocked(blocked)))
	}
	return reasons
}

func describeBlocked(blocked map[model.Obstacle][]string) string {
	var parts []string
	for _, obstacle := range slices.Sorted(maps.Keys(blocked)) {
		part := fmt.Sprintf("%s %s", blocked[obstacle][0], obstacle)
		if others := len(blocked[obstacle]) - 1; others > 0 {
			part += fmt.Sprintf(" (and %d more)", others)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

// describeHolders names the jobs that hold most of what a job waits for.
func (c *Core) describeHolders(waiting *job, kind model.TaskKind) string {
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

func (c *Core) describeNeeds(info *model.JobInfo, kind model.TaskKind) string {
	needs := c.cluster.Describe(info.Request[kind])
	if len(info.Labels) > 0 {
		needs += " and the labels " + strings.Join(info.Labels, ", ")
	}
	return needs
}

func (c *Core) describeMismatch(info *model.JobInfo, kind model.TaskKind, t *tracker) string {
	switch obstacle := info.Mismatch(kind, t.Tracker); obstacle {
	case model.TooSmall:
		return fmt.Sprintf("%s, having %s", obstacle, c.cluster.Describe(t.Capacity))
	case model.WrongPlatform:
		return fmt.Sprintf("is %s, and the job's program is built for %s", t.Platform, info.Platform)
	default:
		return string(obstacle)
	}
}
