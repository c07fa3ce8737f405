package jobview

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// logView writes Hadoop's client log, which tools such as mrjob parse. A record is "TIME LEVEL logger: message",
// and lines without that prefix continue it.
type logView struct {
	w        io.Writer
	now      func() time.Time
	progress string
	shown    time.Time
}

func (v *logView) record(level, format string, args ...any) {
	message := strings.TrimSuffix(fmt.Sprintf(format, args...), "\n")
	fmt.Fprintf(v.w, "%s %s mapreduce.Job: %s\n", v.now().Format("2006-01-02 15:04:05,000"), level, message)
}

func (v *logView) Note(text string) { v.record("INFO", "%s", cmdutil.Line(text)) }
func (v *logView) Warn(text string) { v.record("WARN", "%s", cmdutil.Line(text)) }

func (v *logView) Start(job api.JobSummary, url string) {
	v.progress, v.shown = "", time.Time{}
	if url != "" {
		v.Note("The url to track the job: " + url)
	}
	v.Note("Running job: " + job.ID.String())
}

func (v *logView) Progress(job api.JobDetail, now time.Time) {
	reduces := cmdutil.Percent(Done(job.Reduces))
	if job.Reduces.Total == 0 {
		reduces = 0
	}
	progress := fmt.Sprintf(" map %d%% reduce %d%%", cmdutil.Percent(Done(job.Maps)), reduces)
	if progress != v.progress && (job.State.Finished() || now.Sub(v.shown) >= time.Second) {
		v.progress, v.shown = progress, now
		v.Note(progress)
	}
}

func (v *logView) Finish(job api.JobDetail) {
	if job.State == model.JobSucceeded {
		v.record("INFO", "Job %s completed successfully", job.ID)
	} else {
		job.Counters = slices.DeleteFunc(slices.Clone(job.Counters), func(c mr.Counter) bool { return c.Value == 0 })
	}
	v.record("INFO", "%s", Counters(job.Counters))
	for _, remark := range Remarks(job) {
		v.Warn(remark)
	}
	f := job.Failure
	switch {
	case job.State == model.JobSucceeded:
		if job.Output != "" && !driver.IsScratch(job.Output) {
			v.Note("Output directory: " + job.Output)
		}
	case f != nil && f.Attempt != mr.AttemptID{} && f.Attempt.Task.Kind.Scheduled():
		v.record("INFO", "Task Id : %s, Status : FAILED\n%s", f.Attempt, Cause(*f))
		fallthrough
	case f == nil:
		v.record("ERROR", "Job %s failed with state %s", job.ID, job.State)
	default:
		v.record("ERROR", "Job %s failed with state %s due to: %s", job.ID, job.State, Cause(*f))
	}
}
