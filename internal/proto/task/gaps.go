package task

import (
	"fmt"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/base/syntax"
)

// CheckRejected fails a job whose maps have together set aside more than limit records. Once the maps are done, it
// also fails one that has no good record, because then the mapper or the format is at fault.
func CheckRejected(counters *mr.Counters, limit int, mapsDone bool) *mr.Failure {
	switch rejected := counters.Get(mr.RejectedRecords); {
	case rejected > int64(limit):
		return &mr.Failure{Cause: mr.CauseRecord, Message: fmt.Sprintf(
			"the maps have found %d bad records, and --skip-bad allows %d: raise it, or run without it to see the first; the maps' logs name them", rejected, limit)}
	case rejected > 0 && mapsDone && counters.Get(mr.MapInputRecords) == 0:
		return &mr.Failure{Cause: mr.CauseRecord, Message: "every record of the input is bad, so the fault is in the mapper or the input format: run without --skip-bad to see it"}
	}
	return nil
}

// DescribeGaps says which input a job's output lacks, with a line for each cause. It is empty if nothing is missing.
// skipped holds the failures of the tasks that the job has done without.
func DescribeGaps(p conf.Properties, counters *mr.Counters, skipped []*mr.Failure) string {
	var text strings.Builder
	if conf.EarlierStep.IsSet(p) {
		text.WriteString("An earlier step has left input out; see _rejected/earlier.\n")
	}
	if n := counters.Get(mr.RejectedRecords); n > 0 {
		fmt.Fprintf(&text, "Set aside in _rejected: %s.\n", syntax.Count(int(n), "bad record"))
	}
	if n := counters.Get(mr.DroppedLines); n > 0 {
		fmt.Fprintf(&text, "Dropped under %s: %s.\n", conf.SkipLinesFrom.Name(), syntax.Count(int(n), "long line"))
	}
	for i, failure := range skipped {
		if text.Len() > maxGapBytes {
			fmt.Fprintf(&text, "Not listed: %s; see the job's history.\n", syntax.Count(len(skipped)-i, "more failed task"))
			break
		}
		what := "the output of " + failure.Attempt.Task.String()
		if failure.Input != "" {
			what = "the input " + failure.Input
		}
		fmt.Fprintf(&text, "Skipped %s: %s\n", what, failure.Message)
	}
	return text.String()
}

// maxGapBytes bounds the description, which travels with the order to commit.
const maxGapBytes = 1 << 20
