package jobcmd

import (
	"context"
	"strings"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/cli/kit"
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
	tasks, err := cluster.Tasks(ctx, s.job.String(), "", "")
	found := s.task == nil
	for _, task := range tasks {
		if s.task != nil && task.ID != *s.task {
			continue
		}
		found = true
		for _, attempt := range task.Attempts {
			if wanted(attempt) {
				attempts = append(attempts, attempt)
			}
		}
	}
	if err == nil && !found {
		err = kit.Refusef("%s has no task %s", s.job, s.task)
	}
	return attempts, err
}
