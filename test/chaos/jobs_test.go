//go:build chaos && linux

package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// hogFile makes the task that finds it take more memory than a host of the network has.
const hogFile = "hog"

// script pauses between reading and ending, so that faults find tasks at work. It is given the path of the hogFile.
const script = `#!/bin/sh
if rm %q 2>/dev/null; then head -c 400M /dev/zero | tail -n 1 >/dev/null || exit; fi
case $1 in
pair) awk '{ print $1 "\t" $2 }';;
random) awk -v seed=$$ 'BEGIN { srand(seed) } { print int(rand() * 1000) "\t" $2 }';;
gather) awk -F '\t' '$1 != key { printf "%%s%%s\t", (NR > 1 ? "\n" : ""), key = $1 } { printf "%%s ", $2 } END { print "" }';;
values) cut -f 2;;
esac
sleep 0.1
`

// A kind is a job. Its arguments name the input as IN and the output folder as OUT.
type kind struct {
	command, args []string
	// unordered means that only the set of lines is fixed, and not their order or their files.
	unordered bool
}

func streaming(args ...string) kind {
	return kind{command: []string{"streaming"}, args: append([]string{"-files", "task.sh", "-input", "IN", "-output", "OUT"}, args...)}
}

var kinds = func() []kind {
	random := streaming("-mapper", "task.sh random", "-reducer", "task.sh values")
	random.unordered = true
	return []kind{
		{command: []string{"example", "wordcount"}, args: []string{"IN", "OUT"}},
		{command: []string{"example", "sort"}, args: []string{"IN", "OUT"}},
		streaming("-mapper", "task.sh pair", "-reducer", "task.sh gather"),
		streaming("-mapper", "task.sh pair", "-numReduceTasks", "0"),
		random, random,
	}
}()

// A killed worker is a failed attempt, and no job is to fail of that.
var properties = []string{
	"-D", "mapreduce.job.maps=8", "-D", "mapreduce.job.reduces=3", "-D", fmt.Sprint("muster.storage.patience=", patience),
	"-D", "mapreduce.map.maxattempts=100", "-D", "mapreduce.reduce.maxattempts=100", "-D", "mapreduce.job.maxtaskfailures.per.tracker=100",
}

func (k kind) line(root, output storage.URL) []string {
	args := slices.Concat(k.command, []string{"--json"}, properties, k.args)
	args[slices.Index(args, "IN")], args[slices.Index(args, "OUT")] = root.Join("in").String(), output.String()
	return args
}

// workload runs jobs and checks their output.
type workload struct {
	*cluster
	// store reaches the folders past any proxy. Each folder holds "in" and "out".
	store    *storage.Client
	folders  []storage.URL
	expected []string
	runs     atomic.Int64
}

// newWorkload takes the expected outputs from runs on an embedded cluster, with local files.
func newWorkload(c *cluster, seed uint64) *workload {
	w, ctx := &workload{cluster: c, store: servers.S3Client(c.s3Endpoint)}, c.t.Context()
	for _, root := range append([]string{"file:" + c.user.Dir}, c.roots...) {
		folder, err := storage.Parse(root)
		c.check(err)
		w.folders = append(w.folders, folder)
		c.check(errors.Join(storage.MkdirAll(ctx, w.store, folder.Join("in")), storage.MkdirAll(ctx, w.store, folder.Join("out"))))
		random := rand.New(rand.NewPCG(seed, seed))
		for file := range 8 {
			var lines []byte
			for line := range 10_000 {
				lines = fmt.Appendf(lines, "key%04d record%d-%05d\n", random.IntN(3000), file, line)
			}
			c.check(storage.WriteFile(ctx, w.store, folder.Join(fmt.Sprint("in/", file)), lines))
		}
	}
	c.user.Write("task.sh", fmt.Sprintf(script, c.user.Path(hogFile)))
	alone, output := harness.New(c.t), w.folders[0].Join("out/undisturbed")
	alone.Dir = c.user.Dir
	for _, k := range kinds {
		alone.Run(k.line(w.folders[0], output)...)
		w.expected = append(w.expected, w.take(k, output))
		if records := strings.Count(w.expected[len(w.expected)-1], "record"); records != 80_000 {
			c.t.Fatalf("undisturbed, %q gives %d records", k.args, records)
		}
	}
	if len(w.folders) > 1 {
		w.folders = w.folders[1:]
	}
	return w
}

// take returns the names and the content of an output's files, and removes it.
func (w *workload) take(k kind, output storage.URL) string {
	var names, content []string
	files, err := w.store.List(w.t.Context(), output)
	for _, file := range files {
		text, readErr := w.read(file.URL)
		names, content, err = append(names, file.URL.Name()), append(content, string(text)), errors.Join(err, readErr)
	}
	if k.unordered {
		content = slices.Sorted(strings.Lines(strings.Join(content, "")))
	}
	if err := errors.Join(err, w.store.Remove(w.t.Context(), output)); err != nil {
		w.t.Error(err)
	}
	return fmt.Sprintf("%q\n%s", names, strings.Join(content, "\x00"))
}

func (w *workload) read(file storage.URL) ([]byte, error) {
	stream, _, err := w.store.Open(w.t.Context(), file, 0, storage.ToEnd)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

// jobTimeout is far above what the longest run of faults can cost a job.
const jobTimeout = 5 * time.Minute

func (w *workload) runOne(random *rand.Rand) {
	which, folder := random.IntN(len(kinds)), choose(w.folders, random.IntN(6))
	k, output := kinds[which], folder.Join(fmt.Sprint("out/", w.runs.Add(1)))
	line := k.line(folder, output)
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		var log strings.Builder
		cmd := w.user.Command(line...)
		cmd.Stderr = &log
		impatience := time.AfterFunc(jobTimeout, func() { _ = cmd.Process.Kill() })
		result, err := cmd.Output()
		impatience.Stop()
		// A command that finds no JobTracker or no storage at its start says so, and submits nothing.
		unserved := cmd.ProcessState.ExitCode() == exitUnreachable || err != nil && noStorage.MatchString(log.String())
		if unserved && !strings.Contains(log.String(), "Running job") && time.Since(start) < jobTimeout {
			continue
		}
		var job api.JobDetail
		if err := errors.Join(err, json.Unmarshal(result, &job)); err != nil {
			w.t.Errorf("%q: %v\n%s", line, err, &log)
		} else if got, want := w.take(k, output), w.expected[which]; got != want {
			w.t.Errorf("%q wrote %d records that are not the %d of an undisturbed run, in %.200q\n%s",
				line, strings.Count(got, "record"), strings.Count(want, "record"), got, &log)
		}
		for _, failure := range job.AttemptFailures {
			if failure.Cause == mr.CauseInput || failure.Cause == mr.CauseOutput {
				w.t.Errorf("%s was spent on the storage: %s", failure.Attempt, failure.Message)
			}
		}
		return
	}
}

// exitUnreachable is the exit code of a command whose cluster does not answer.
const exitUnreachable = 4

var noStorage = regexp.MustCompile(`tried for \d`)

func (w *workload) expectNothingLeft() {
	for _, folder := range w.folders {
		w.expectNone("files beside the outputs", func() (left []string) {
			files, err := w.store.List(w.t.Context(), folder.Join("out"))
			if !errors.Is(err, fs.ErrNotExist) { // On S3 a folder may go with its last file.
				w.check(err)
			}
			for _, file := range files {
				left = append(left, file.URL.String())
			}
			return left
		})
	}
}
