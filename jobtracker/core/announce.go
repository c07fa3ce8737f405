package core

import (
	"slices"

	"github.com/muster-mr/muster/internal/task"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// audience is the trackers that run a job's reduces, and so must hear of each of its maps.
//
// A message for each map and each of many trackers would drown the JobTracker. So the news for a large audience
// gathers until the next scan, or until the maps are done: no reduce can finish before then.
type audience struct {
	subscribers []*visit
	news        []task.MapOutput
}

// subscribe sends a tracker the job's map outputs so far, and signs it up for the rest.
func (c *Core) subscribe(j *job, v *visit) {
	if v.subscribed == nil {
		j.shuffle.subscribers = append(j.shuffle.subscribers, v)
	}
	v.subscribed, v.knownNews = v.tracker.link, len(j.shuffle.news)
	orders, maps := c.orders(v.subscribed), j.Tasks(model.Map)
	orders.MapOutputs = slices.Grow(orders.MapOutputs, j.Counts(model.Map).Complete)
	for i := range maps {
		if output, ok := c.mapOutput(&maps[i]); ok {
			orders.MapOutputs = append(orders.MapOutputs, output)
		}
	}
}

// announce tells the job's subscribers of a map's output, or that it will have none.
func (c *Core) announce(j *job, ended *model.TaskInProgress) {
	s := &j.shuffle
	s.announced = c.now
	if output, ok := c.mapOutput(ended); ok && len(s.subscribers) > 0 {
		s.news = append(s.news, output)
	}
	if len(s.subscribers) <= c.config.SmallAudience || j.Done(model.Map) {
		c.sendNews(j)
	}
}

func (c *Core) sendNews(j *job) {
	s := &j.shuffle
	if len(s.news) == 0 {
		return
	}
	for _, v := range s.subscribers {
		if news := slices.Clip(s.news[v.knownNews:]); len(news) > 0 && v.subscribed.live() {
			if orders := c.orders(v.subscribed); orders.MapOutputs == nil {
				orders.MapOutputs = news // Shared, since nobody changes it.
			} else {
				orders.MapOutputs = append(orders.MapOutputs, news...)
			}
		}
		v.knownNews = 0
	}
	s.news, s.announced = nil, c.now
}

func (c *Core) mapOutput(m *model.TaskInProgress) (task.MapOutput, bool) {
	if m.State() == model.TaskFailed {
		return task.MapOutput{Attempt: model.AttemptID{Task: m.ID}, Skipped: true}, true
	}
	if m.Winner == nil {
		return task.MapOutput{}, false
	}
	// After a restart, a tracker's address is unknown until it registers, which announces its outputs.
	holder := c.trackers[m.Winner.Tracker]
	if holder == nil || holder.info.URL == "" {
		return task.MapOutput{}, false
	}
	return task.MapOutput{Attempt: m.Winner.ID(), Digest: m.Winner.Result.Digest, Tracker: holder.Name, URL: holder.info.URL}, true
}
