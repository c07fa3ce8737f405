package workload

import (
	"fmt"
	"strings"

	"github.com/muster-mr/muster/conf"
)

// swimColumns are those of a SWIM trace. The gap since the previous job repeats what the times say.
var swimColumns = []string{"name", "submit", "gap", "input_bytes", "shuffle_bytes", "output_bytes"}

func readSWIM(path, text string) (jobs []Job, _ error) {
	for i, line := range strings.Split(text, "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0][0] == '#' {
			continue
		}
		if len(fields) != len(swimColumns) {
			return nil, fmt.Errorf("%s:%d: this is neither a line of a SWIM trace (%s, separated by tabs) nor the header of a CSV workload (which has a submit column)",
				path, i+1, strings.Join(swimColumns, ", "))
		}
		r := row{Job: Job{Properties: conf.Properties{}}}
		for column, name := range swimColumns {
			if set := columns[name]; set != nil {
				if err := set(&r, fields[column]); err != nil {
					return nil, fmt.Errorf("%s:%d: %s is %q: %w", path, i+1, name, fields[column], err)
				}
			}
		}
		jobs = append(jobs, r.Job)
	}
	return jobs, nil
}
