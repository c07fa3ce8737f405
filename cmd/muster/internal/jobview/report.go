package jobview

import (
	"fmt"
	"strings"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// A reduce is badly skewed when it reads skewFactor times the others' mean, and enough records to matter.
const (
	skewFactor  = 3
	skewRecords = 1000
)

// Cause describes a failure in full, as lines that are safe to print.
func Cause(f mr.Failure) string {
	var text strings.Builder
	text.WriteString(cmdutil.Line(f.Message) + "\n")
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "  %-10s %s\n", name+":", cmdutil.Line(value))
		}
	}
	if f.ExitCode != 0 {
		field("exit code", fmt.Sprint(f.ExitCode))
	}
	field("signal", f.Signal)
	field("host", f.Host)
	field("input", f.Input)
	if tail := strings.TrimRight(cmdutil.Text(f.Stderr), "\n"); tail != "" {
		text.WriteString("  stderr:\n    " + strings.ReplaceAll(tail, "\n", "\n    ") + "\n")
	}
	if f.Attempt != (mr.AttemptID{}) {
		field("full log", "muster job logs "+f.Attempt.String())
		if f.Attempt.Task.Kind == mr.Map && f.Cause == mr.CauseExit {
			field("debug", "muster job rerun-task "+f.Attempt.Task.String())
			if f.ExitCode != 0 || f.Signal != "" {
				field("record", "add --find to that command to see which one it fails on")
			}
		}
	}
	return text.String()
}

// Done returns the fraction of the tasks' work to show as done. It stays below 1 while any task runs, because a
// streaming command may have been given all of its input and still have most of its work to do.
func Done(tasks api.TaskCounts) float64 {
	if tasks.Running > 0 {
		return min(tasks.Progress, 0.99)
	}
	return tasks.Progress
}

// Counters writes counters in Hadoop's layout.
func Counters(counters []mr.Counter) string {
	return fmt.Sprintf("Counters: %d\n%s", len(counters), counterGroups(counters, "\t"))
}

func counterGroups(counters []mr.Counter, indent string) string {
	var text strings.Builder
	for i, c := range counters {
		if i == 0 || c.Group != counters[i-1].Group {
			fmt.Fprintf(&text, "%s%s\n", indent, cmdutil.Line(c.Group))
		}
		fmt.Fprintf(&text, "%s%s%s=%d\n", indent, indent, cmdutil.Line(c.Name), c.Value)
	}
	return text.String()
}

// Remarks returns what the author of a succeeded job should know: what it skipped, and what slowed it down.
func Remarks(job api.JobDetail) (remarks []string) {
	if job.State != model.JobSucceeded {
		return nil
	}
	for _, f := range job.Skipped {
		what := "the output of " + f.Attempt.Task.String()
		if f.Input != "" {
			what = "input " + f.Input
		}
		remarks = append(remarks, fmt.Sprintf("Skipped %s: %s", what, f.Message))
	}
	if more := job.Maps.Failed + job.Reduces.Failed - len(job.Skipped); more > 0 {
		remarks = append(remarks, fmt.Sprintf("Skipped %s; see 'muster job history %s'", syntax.Count(more, "more task"), job.ID))
	}
	commands := map[mr.Builtin]string{mr.MapsLeavingInput: "mapper", mr.ReducesLeavingInput: "reducer"}
	for _, counter := range job.Counters {
		id, builtIn := counter.Builtin()
		switch {
		case builtIn && id == mr.RejectedRecords:
			remarks = append(remarks, "Set aside "+syntax.Count(int(counter.Value), "bad record")+"; see _rejected in the output")
		case builtIn && id == mr.FormulaCells:
			remarks = append(remarks, fmt.Sprintf("A spreadsheet would run %s of the output as a formula; -D %s=true writes CSV for spreadsheets",
				syntax.Count(int(counter.Value), "cell"), conf.CSVForSpreadsheet.Name()))
		case builtIn && id == mr.DroppedLines:
			remarks = append(remarks, "Dropped "+syntax.Count(int(counter.Value), "long line"))
		case builtIn && commands[id] != "" && counter.Value > 0:
			remarks = append(remarks, syntax.Count(int(counter.Value), commands[id])+" exited with input unread, so the output may not cover all of it")
		}
	}
	if n := len(job.AttemptFailures); n > 0 && len(job.Skipped) == 0 {
		remarks = append(remarks, fmt.Sprintf("Retried %s; the last: %s",
			syntax.Count(job.Maps.FailedAttempts+job.Reduces.FailedAttempts, "failed attempt"), job.AttemptFailures[n-1].Message))
	}
	s := job.Skew
	if s != nil && s.Records >= skewRecords && s.Records >= skewFactor*s.MeanRecords {
		remarks = append(remarks, fmt.Sprintf("Skewed reducer: %s read %d records and the others %d on average; a combiner or a finer key would spread them",
			s.Task, s.Records, s.MeanRecords))
	}
	return remarks
}
