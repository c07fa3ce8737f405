package jobcmd

import (
	"context"
	"strings"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// selection is the attempts of a job, or of one of its tasks.
type selection struct {
	job  model.JobID
	task *model.TaskID
}

// selectAttempts reads a task's id, a job's id or "last".
func selectAttempts(ctx context.Context, cluster *kit.Cluster, id string) (selection, error) {
	if strings.HasPrefix(id, "task_") {
		task, err := model.ParseTaskID(id)
		return selection{task.Job, &task}, kit.Refuse(err)
	}
	job, err := cluster.Job(ctx, id)
	return selection{job: job.ID}, err
}

// list returns the selected attempts that are wanted, in order of task.
func (s selection) list(ctx context.Context, cluster *kit.Cluster, wanted func(api.Attempt) bool) (attempts []api.Attempt, _ error) {
	var filter client.TaskFilter
	if s.task != nil {
		filter = client.TaskFilter{Kind: s.task.Kind.String(), Offset: s.task.Index, Limit: 1}
	}
	tasks, err := cluster.Tasks(ctx, s.job.String(), filter)
	if err == nil && s.task != nil && len(tasks) == 0 {
		return nil, kit.Refusef("%s has no task %s", s.job, s.task)
	}
	for _, task := range tasks {
		for _, attempt := range task.Attempts {
			if wanted(attempt) {
				attempts = append(attempts, attempt)
			}
		}
	}
	return attempts, err
}
