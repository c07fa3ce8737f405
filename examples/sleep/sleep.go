// Package sleep is a job whose tasks only take time, for trying out clusters and schedulers.
package sleep

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"iter"
	"strconv"
	"time"

	"github.com/muster-mr/muster/mapreduce"
)

const (
	mapTimeProperty    = "mapreduce.sleepjob.map.sleep.time"
	reduceTimeProperty = "mapreduce.sleepjob.reduce.sleep.time"
	reducesProperty    = "mapreduce.job.reduces"
	defaultTime        = "100"
	reportInterval     = 100 * time.Millisecond
)

// Program reads and writes nothing. Times are in milliseconds for each task.
var Program = mapreduce.Program{
	Usage: "[-m MAPS] [-r REDUCES] [-mt MILLISECONDS] [-rt MILLISECONDS]",
	Jobs:  mapreduce.Jobs{job},
	Drive: drive,
}

func drive(d *mapreduce.Driver, args []string) error {
	flags := flag.NewFlagSet("sleep", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	properties := map[string]string{}
	for name, property := range map[string]string{"r": reducesProperty, "mt": mapTimeProperty, "rt": reduceTimeProperty} {
		flags.Func(name, "", func(text string) error {
			n, err := count(text)
			properties[property] = strconv.Itoa(n)
			return err
		})
	}
	maps := 1
	flags.Func("m", "", func(text string) (err error) {
		maps, err = count(text)
		return err
	})
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w: %w", mapreduce.ErrUsage, err)
	}
	if flags.NArg() > 0 {
		return mapreduce.ErrUsage
	}
	_, err := d.Run(mapreduce.Spec{Maps: maps, Properties: properties}, job)
	return err
}

func count(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("use a whole number from 0 to %d", 1<<31-1)
	}
	return int(n), nil
}

type nothing = mapreduce.Nothing

var job = &mapreduce.Job[nothing, nothing]{
	Name: "sleep",
	Map: func(t *mapreduce.Task, _ iter.Seq[[]byte], _ func(nothing, nothing)) error {
		return sleep(t, mapTimeProperty)
	},
	Reduce: func(t *mapreduce.Task, _ iter.Seq[*mapreduce.Group[nothing, nothing]], _ func(nothing, nothing)) error {
		return sleep(t, reduceTimeProperty)
	},
}

// sleep takes the time that a property gives, and reports progress meanwhile.
func sleep(t *mapreduce.Task, property string) error {
	milliseconds, err := count(cmp.Or(t.Property(property), defaultTime))
	total := time.Duration(milliseconds) * time.Millisecond
	for start := time.Now(); time.Since(start) < total; {
		select {
		case <-time.After(min(total-time.Since(start), reportInterval)):
			t.Progress(float64(time.Since(start)) / float64(total))
		case <-t.Context().Done():
			return context.Cause(t.Context())
		}
	}
	return err
}
