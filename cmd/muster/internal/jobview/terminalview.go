package jobview

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/job/runner"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// terminalView keeps a bar for maps and one for reduces below everything else that it prints.
type terminalView struct {
	w             io.Writer
	width         func() int
	maps, reduces cmdutil.Meter
	bars          []string
	drawn         time.Time
}

// draw replaces the bars on the screen with text and new bars, in one write so that nothing flickers.
func (v *terminalView) draw(text string, bars []string) {
	if len(v.bars) > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J%s", len(v.bars), text)
	}
	for _, bar := range bars {
		text += bar + "\n"
	}
	v.bars = bars
	fmt.Fprint(v.w, text)
}

func (v *terminalView) Note(text string) { v.draw(cmdutil.Line(text)+"\n", v.bars) }
func (v *terminalView) Warn(text string) { v.Note("Warning: " + text) }

func (v *terminalView) Start(job api.JobSummary, url string) {
	*v = terminalView{w: v.w, width: v.width}
	v.Note(fmt.Sprintf("Running %s: %s, %s", title(job), syntax.Count(job.Maps.Total, "map"), syntax.Count(job.Reduces.Total, "reduce")))
	if url != "" {
		v.Note("  " + url)
	}
}

func title(job api.JobSummary) string {
	if job.Name == "" {
		return job.ID.String()
	}
	return fmt.Sprintf("%s (%s)", job.ID, job.Name)
}

func (v *terminalView) Progress(job api.JobDetail, now time.Time) {
	if now.Sub(v.drawn) < cmdutil.RedrawInterval {
		return
	}
	v.drawn = now
	bars := []string{taskBar(&v.maps, "map", job.Maps, job.InputBytes, now, v.width())}
	if job.Reduces.Total > 0 {
		// Until the maps are done, reduces move at the maps' pace, which says nothing of their own.
		if job.Maps.Progress < 1 {
			v.reduces = cmdutil.Meter{}
		}
		bars = append(bars, taskBar(&v.reduces, "reduce", job.Reduces, builtin(job, mr.MapOutputBytes), now, v.width()))
	}
	v.draw("", bars)
}

func (v *terminalView) Finish(job api.JobDetail) {
	took := cmdutil.Span(cmdutil.Elapsed(job.Submitted, job.Finished))
	var text string
	notes := Remarks(job)
	switch job.State {
	case model.JobSucceeded:
		text = fmt.Sprintf("Succeeded in %s%s\n", took, throughput(job)) + counterGroups(userCounters(job), "  ")
		if job.Output != "" && !driver.IsScratch(job.Output) {
			notes = append(notes, "Output: "+runner.Location(job.Output))
		}
	case model.JobKilled:
		text = "Killed after " + took + cause(job)
	default:
		text = "Failed after " + took + cause(job)
	}
	for _, note := range notes {
		text += cmdutil.Line(note) + "\n"
	}
	v.draw(text, nil)
}

func cause(job api.JobDetail) string {
	if job.Failure == nil {
		return "\n"
	}
	return ": " + Cause(*job.Failure)
}

func throughput(job api.JobDetail) string {
	written := builtin(job, mr.ReduceOutputRecords)
	if job.Reduces.Total == 0 {
		written = builtin(job, mr.MapOutputRecords)
	}
	if job.InputBytes == 0 && job.Output == "" {
		return ""
	}
	return fmt.Sprintf(": read %s (%s), wrote %s (%s)", syntax.Count(builtin(job, mr.MapInputRecords), "record"), cmdutil.Bytes(job.InputBytes),
		syntax.Count(written, "record"), cmdutil.Bytes(builtin(job, mr.BytesWritten)))
}

func builtin(job api.JobDetail, id mr.Builtin) int64 {
	for _, counter := range job.Counters {
		if found, ok := counter.Builtin(); ok && found == id {
			return counter.Value
		}
	}
	return 0
}

func userCounters(job api.JobDetail) []mr.Counter {
	return slices.DeleteFunc(slices.Clone(job.Counters), func(c mr.Counter) bool {
		_, isBuiltin := c.Builtin()
		return isBuiltin
	})
}

// taskBar returns the bar of one kind of task. bytes is what those tasks read in all, or 0 if that is not known.
func taskBar(meter *cmdutil.Meter, name string, tasks api.TaskCounts, bytes int64, now time.Time, width int) string {
	if tasks.Running == 0 && tasks.Progress == 0 {
		*meter = cmdutil.Meter{} // Time spent waiting for a slot says nothing of the tasks' speed.
	}
	figures := fmt.Sprintf("%d/%d", tasks.Complete, tasks.Total) + meter.Pace(tasks.Progress, now, func(fraction float64) string {
		if bytes > 0 {
			return cmdutil.Bytes(int64(fraction * float64(bytes)))
		}
		return fmt.Sprintf("%.1f tasks", fraction*float64(tasks.Total))
	})
	if tasks.Running > 0 {
		figures += fmt.Sprintf("  %d running", tasks.Running)
	}
	if tasks.FailedAttempts > 0 {
		figures += fmt.Sprintf("  %d failed", tasks.FailedAttempts)
	}
	return cmdutil.Bar(fmt.Sprintf("%-7s", name), Done(tasks), figures, width)
}
