package jobcmd

import (
	"context"

	"github.com/muster-mr/muster/examples/grep"
	"github.com/muster-mr/muster/examples/groupby"
	"github.com/muster-mr/muster/examples/join"
	"github.com/muster-mr/muster/examples/sleep"
	"github.com/muster-mr/muster/examples/sort"
	"github.com/muster-mr/muster/examples/tera"
	"github.com/muster-mr/muster/examples/wordcount"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/task"
	"github.com/muster-mr/muster/internal/streaming"
	"github.com/muster-mr/muster/mapreduce"
)

// builtinExample is a program that "muster example" runs.
type builtinExample struct {
	Name, Summary string
	Program       *mapreduce.Program
}

// builtinExamples are in the order of the command's help. The names of their jobs all differ.
var builtinExamples = []builtinExample{
	{"wordcount", "Count the words between white space", &wordcount.Program},
	{"sort", "Sort lines by their bytes, across all parts", &sort.Program},
	{"grep", "Count the matches of a regular expression, commonest first", &grep.Program},
	{"groupby", "Count the rows of a table and sum a column, for each value of another", &groupby.Program},
	{"join", "Join two tab-separated tables on their first column", &join.Program},
	{"sleep", "Run tasks that only take time", &sleep.Program},
	{"teragen", "Write rows of 100 bytes with random keys", &tera.Gen},
	{"terasort", "Sort the rows of teragen", &tera.Sort},
	{"teravalidate", "Check the output of terasort", &tera.Validate},
}

// BuiltinRunner runs the attempts of the jobs that ship no program of their own: streaming and the examples.
func BuiltinRunner() task.Runner {
	var all mapreduce.Program
	for _, example := range builtinExamples {
		all.Jobs = append(all.Jobs, example.Program.Jobs...)
	}
	examples, streamingJobs := all.Runner(), streaming.Runner()
	return func(ctx context.Context, j *task.JobContext, t *task.Task, host task.Host) (mr.Result, error) {
		if j.Entry == job.StreamingEntry {
			return streamingJobs(ctx, j, t, host)
		}
		return examples(ctx, j, t, host)
	}
}
