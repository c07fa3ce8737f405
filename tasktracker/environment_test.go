package tasktracker

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/test/e2e/harness"
)

// archive ships a zip with one member, as lib.
func (r *rig) archive(member, content string) job.File {
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	file, err := w.Create(member)
	r.check(err)
	_, err = io.WriteString(file, content)
	r.check(err)
	r.check(w.Close())
	return job.File{Name: "lib", Blob: r.blob(packed.String()), Archive: "lib.zip"}
}

func TestShippedFilesAreFetchedOnceForEachUser(t *testing.T) {
	r := newRig(t)
	spec := job.Spec{
		Entry: `./map.py; lib/bin/tool`,
		Files: []job.File{
			r.file("map.py", "#!/usr/bin/env python3\nimport helper"), r.file("helper.py", "print('imported')"),
			r.archive("bin/tool", "#!/bin/sh\necho unpacked"),
		},
	}
	for i, user := range []string{"ana", "ana", "bo"} {
		expect(t, "output", r.succeed(mapOf(r.job(spec, "user.name="+user), 0)), "imported\nunpacked")
		expect(t, fmt.Sprint("downloads after job ", i), r.downloads.Load(), []int32{3, 3, 6}[i])
	}
}

func TestTheJobsOwnProgramRunsItsTasks(t *testing.T) {
	r := newRig(t)
	self, err := os.Executable()
	r.check(err)
	program := &job.Program{Blob: r.blob(fmt.Sprintf("#!/bin/sh\necho shipped >&2\nexec '%s'", self))}
	id := mapOf(r.job(job.Spec{Entry: "echo $SPLIT", Program: program, Splits: r.blob(`[{"pieces": [{"url": "a"}]}]`)}), 0)
	expect(t, "split", r.succeed(id), "[{a 0 0 0 0 0 false }]")
	expect(t, "log", r.log(id), "shipped\n")
}

func TestATaskCannotSpoilTheCacheForLaterJobs(t *testing.T) {
	r := newRig(t)
	files := []job.File{r.file("big", strings.Repeat("a", 2<<20)), r.archive("word", "good")}
	for _, harm := range []string{
		`chmod u+w big; cp -p big times; printf b | dd of=big conv=notrunc; touch -r times big; chmod u-w big`,
		`chmod u+w lib/word; printf evil > lib/word`,
		`touch lib/extra`,
		`rm -f lib/word $(readlink big)`,
	} {
		r.succeed(mapOf(r.job(job.Spec{Files: files, Entry: harm}), 0))
		seen := r.succeed(mapOf(r.job(job.Spec{Files: files, Entry: `head -c 2 big; ls lib/; cat lib/word`}), 0))
		expect(t, "after "+harm, seen, "aaword\ngood")
	}
}

func TestABrokenDownloadStartsOver(t *testing.T) {
	r := newRig(t)
	r.breaks.Store(2)
	expect(t, "content", r.succeed(mapOf(r.job(job.Spec{Entry: "cat data", Files: []job.File{r.file("data", "whole")}}), 0)), "whole")
}

func TestBadShippedFilesAreNamed(t *testing.T) {
	r := newRig(t, func(s *conf.TaskTracker) { s.UnpackMB = 1 })
	damaged := r.file("data", "right")
	r.blobs.Store(damaged.Blob, "wrong")
	for _, c := range []struct {
		file      job.File
		cause     mr.Cause
		words     string
		permanent bool
	}{
		{damaged, mr.CauseSetup, "does not match its hash", false},
		{job.File{Name: "data", Blob: "absent"}, mr.CauseSetup, "cannot fetch data", false},
		{r.file("../data", ""), mr.CauseSetup, "cannot be named", true},
		{r.archive("../../out", ""), mr.CauseSetup, "outside the archive's folder", true},
		{r.archive("zeros", strings.Repeat("0", 2<<20)), mr.CauseLimit, "unpack_mb", true},
		{job.File{Name: "lib", Blob: r.blob("text"), Archive: "lib.rar"}, mr.CauseSetup, "not a zip", true},
	} {
		failure := r.fail(mapOf(r.job(job.Spec{Files: []job.File{c.file}}), 0), c.cause, c.words)
		expect(t, c.words+" is permanent", failure.Permanent, c.permanent)
	}
	expect(t, "builds in the cache", len(r.glob("cache/*/*")), 0)
}

func TestTheCacheIsTrimmedWhenJobsEnd(t *testing.T) {
	r := newRig(t, func(s *conf.TaskTracker) { s.CacheMB = 0 })
	kept := r.job(job.Spec{Entry: "cat lib/word", Files: []job.File{r.archive("word", "kept")}})
	r.succeed(mapOf(kept, 0))
	j := r.job(job.Spec{Entry: "nothing", Files: []job.File{r.file("data", "")}})
	r.succeed(mapOf(j, 0))
	r.order(wire.Orders{Purge: []mr.JobID{j}})
	harness.Eventually(t, "the trim", func() bool { return len(r.glob("cache/*")) == 1 })
	expect(t, "the running job's file", r.succeed(mapOf(kept, 1)), "kept")
}

func TestSetupRunsOnceForTheSameCommandAndFiles(t *testing.T) {
	r := newRig(t)
	runs := filepath.Join(t.TempDir(), "runs")
	setup := "muster.job.setup=printf x >> " + runs + "; mkdir -p env/bin; cp tool.in env/bin/tool; echo made > note"
	for i, c := range []struct{ tool, mapper, runs string }{{"1", "a", "x"}, {"1", "b", "x"}, {"2", "b", "xx"}} {
		files := []job.File{r.file("tool.in", "#!/bin/sh\necho "+c.tool), r.file("mapper", c.mapper)}
		j := r.job(job.Spec{Files: files, Entry: `tool; cat note mapper; ls`}, setup, "muster.job.setup.files=tool.in")
		other := r.launch(mapOf(j, 1))
		expect(t, "output", r.succeed(mapOf(j, 0)), c.tool+"\nmade\n"+c.mapper+"env\nmapper\nnote\ntool.in")
		r.end(other, mr.AttemptSucceeded)
		count, err := os.ReadFile(runs)
		r.check(err)
		expect(t, fmt.Sprint("runs after job ", i), string(count), c.runs)
	}
}

func TestAFailedSetupIsReportedAndTriedAgain(t *testing.T) {
	r := newRig(t)
	mark := filepath.Join(t.TempDir(), "mark")
	j := r.script("nothing", "muster.job.setup=test -e "+mark+" || { touch "+mark+"; echo no such package; exit 7; }")
	failure := r.fail(mapOf(j, 0), mr.CauseSetup, "setup command exited with status 7")
	expect(t, "stderr", failure.Stderr, "no such package\n")
	r.succeed(mapOf(j, 1))
	r.fail(mapOf(r.script("nothing", "muster.job.setup=sleep 1000", "muster.job.setup.timeout=50"), 0), mr.CauseSetup, "muster.job.setup.timeout")
	r.fail(mapOf(r.script("nothing", "muster.job.setup=true", "muster.job.setup.files=x"), 0), mr.CauseSetup, "does not ship")
}
