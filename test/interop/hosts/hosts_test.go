//go:build interop && linux

// Package hosts_test tries a cluster as operators run it: on several hosts, under several accounts, with crowds, and through an upgrade.
package hosts_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// gate is a mapper that copies its input, once there is no file hold/N for its number.
const gate = `#!/bin/sh
while [ -e "$DIR/hold/$mapreduce_task_partition" ]; do sleep 0.05; done
exec cat
`

const sortMaps = 9

// sorter sorts random lines, with maps that can be held.
type sorter struct {
	*harness.User
	t     *testing.T
	lines []string
}

func newSorter(t *testing.T, u *harness.User, linesPerMap int) *sorter {
	s, random := &sorter{User: u, t: t}, rand.New(rand.NewPCG(8, 9))
	for file := range sortMaps {
		for line := range linesPerMap {
			s.lines = append(s.lines, fmt.Sprintf("%016x\t%d %080d\n", random.Uint64(), file, line))
		}
		u.Write(fmt.Sprint("in/", file), strings.Join(s.lines[file*linesPerMap:], ""))
	}
	slices.Sort(s.lines)
	u.Write("gate.sh", gate)
	return s
}

// start returns when all maps but the last, which is held, have finished.
func (s *sorter) start(output string, more ...string) *harness.Process {
	s.Write(fmt.Sprint("hold/", sortMaps-1), "")
	job := s.Start(append([]string{"streaming", "-input", "in", "-output", output, "-files", "gate.sh", "-mapper", "gate.sh", "-numReduceTasks", "3",
		"-cmdenv", "DIR=" + s.Dir, "-D", fmt.Sprint("mapreduce.job.maps=", sortMaps), "-D", "mapreduce.map.speculative=false",
		"-D", "mapreduce.job.reduce.slowstart.completedmaps=1"}, more...)...)
	job.Await(`job_\d+`)
	harness.Eventually(s.t, "all maps but the last", func() bool { return s.status().Maps.Complete == sortMaps-1 })
	return job
}

func (s *sorter) status() api.JobDetail {
	return harness.JSON[api.JobDetail](s.User, "job", "status", "last")
}

func (s *sorter) release() { check(s.t, os.RemoveAll(s.Path("hold"))) }

// finish lets the job end, and requires each line once, in sorted parts.
func (s *sorter) finish(job *harness.Process, output string) {
	s.t.Helper()
	s.release()
	if code := job.Wait(); code != 0 {
		s.t.Fatalf("the sort's exit code is %d", code)
	}
	parts, _ := filepath.Glob(s.Path(output + "/part-*"))
	var all []string
	for _, part := range parts {
		lines := slices.Collect(strings.Lines(s.Read(part)))
		all = append(all, lines...)
		if !slices.IsSorted(lines) {
			s.t.Errorf("%s is not sorted", part)
		}
	}
	slices.Sort(all)
	if !slices.Equal(all, s.lines) {
		s.t.Errorf("the %d lines of output are not the %d of the input", len(all), len(s.lines))
	}
}

// joinCommand returns the arguments of a tracker with one slot of each kind.
func joinCommand(token, name string, more ...string) []string {
	return append([]string{
		"tasktracker", "--join", token, "--name", name, "--host", name, "--work-dir", "work", "--allow-root", "--map-slots", "1", "--reduce-slots", "1",
	}, more...)
}

func expectRefusal(t *testing.T, result harness.Result, words string) {
	t.Helper()
	if result.Code == 0 || !strings.Contains(result.Stderr, words) {
		t.Errorf("want a refusal with %q, got %+v", words, result)
	}
}
