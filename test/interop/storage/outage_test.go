//go:build interop

package storage_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// gatedMapper stops in the middle of its output, after more than one part of an upload, until the file "open" exists.
const gatedMapper = `#!/bin/sh
seq 1 3000000
touch "$DIR/halfway"
until [ -e "$DIR/open" ]; do echo reporter:status:held >&2; sleep 0.1; done
seq 1 1000
`

// outageSite is a cluster whose user reaches S3 through a faulty proxy, with tokens that expire in seconds.
type outageSite struct {
	*harness.User
	t          *testing.T
	proxy      *servers.S3Proxy
	jobTracker *harness.JobTracker
	tracker    *harness.Process
	output     string
}

func newOutageSite(t *testing.T, endpoint string) *outageSite {
	t.Parallel()
	s := &outageSite{User: harness.New(t), t: t, proxy: servers.NewS3Proxy(endpoint), output: "s3://data/" + t.Name()}
	t.Cleanup(s.proxy.Close)
	s.jobTracker = s.JobTracker()
	s.tracker = s.jobTracker.TaskTracker("worker", "")
	env, err := s.proxy.ExpiringProfile(t.TempDir(), 8)
	must(t, err)
	s.Env = env
	s.Write("in", "line\n")
	s.Write("gate.sh", gatedMapper)
	return s
}

func (s *outageSite) command(more ...string) []string {
	return append([]string{"streaming", "-input", "in", "-output", s.output, "-files", "gate.sh", "-mapper", "gate.sh", "-numReduceTasks", "0",
		"-cmdenv", "DIR=" + s.Dir, "-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.map.speculative=false"}, more...)
}

// start returns the submitter of a job whose map is halfway.
func (s *outageSite) start(more ...string) *harness.Process {
	submitter := s.Start(s.command(more...)...)
	harness.Eventually(s.t, "half of the output", func() bool { _, err := os.Stat(s.Path("halfway")); return err == nil })
	return submitter
}

// awaitExpiry waits until the keys that the job has now have expired.
func (s *outageSite) awaitExpiry() {
	expires, err := s.Client().SecretExpiries(s.t.Context(), "last")
	if err != nil || expires["s3://data/"].IsZero() {
		s.t.Fatalf("the job's keys expire at %v (%v)", expires, err)
	}
	harness.Eventually(s.t, "the keys to expire", func() bool { return time.Now().After(expires["s3://data/"]) })
}

// finish lets the map end, and requires all of its output from its first attempt.
func (s *outageSite) finish(follower *harness.Process) {
	s.Write("open", "")
	if code := follower.Wait(); code != 0 {
		s.t.Fatalf("the exit code is %d", code)
	}
	if maps := harness.JSON[api.JobDetail](s.User, "job", "status", "last").Maps; maps.KilledAttempts+maps.FailedAttempts > 0 {
		s.t.Errorf("the map ran again: %+v", maps)
	}
	if lines := strings.Count(s.Run("fs", "-cat", s.output+"/part-*").Stdout, "\n"); lines != 3_001_000 {
		s.t.Errorf("the output has %d lines", lines)
	}
	seen := s.jobTracker.Output() + s.tracker.Output() + follower.Output() + s.Run("job", "history", "last", "--all", "--json").Stdout
	must(s.t, filepath.WalkDir(s.Home, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		seen += string(content)
		return nil
	}))
	if strings.Contains(seen, servers.SecretKey) {
		s.t.Error("the secret key is in a log, in the history or in the store")
	}
}

func TestOutagesAndRenewal(t *testing.T) {
	endpoint := startSeaweedFS(t)
	t.Run("submitter", func(t *testing.T) {
		s := newOutageSite(t, endpoint)
		submitter := s.start()
		s.awaitExpiry()
		before, err := s.Client().SecretExpiries(t.Context(), "last")
		if err != nil || time.Now().After(before["s3://data/"]) {
			t.Fatalf("the submitter has left the job with keys that expire at %v (%v)", before, err)
		}
		submitter.Kill()
		s.jobTracker.Kill()
		s.jobTracker = s.JobTracker()
		if after, err := s.Client().SecretExpiries(t.Context(), "last"); err != nil || after["s3://data/"].Before(before["s3://data/"]) {
			t.Errorf("a restart took the keys of %v back to %v (%v)", before, after, err)
		}
		s.finish(s.Start("job", "wait", "last"))
	})
	t.Run("key", func(t *testing.T) {
		s := newOutageSite(t, endpoint)
		s.start("--key", "k").Kill()
		s.awaitExpiry()
		s.finish(s.Start(s.command("--key", "k")...))
	})
	t.Run("unfollowed", func(t *testing.T) {
		s := newOutageSite(t, endpoint)
		s.start("-D", "mapreduce.task.timeout=3s").Kill()
		s.awaitExpiry()
		s.Write("open", "")
		harness.Eventually(t, "the reason", func() bool {
			reasons := harness.JSON[api.Why](s.User, "job", "why", "last").Reasons
			return slices.ContainsFunc(reasons, func(r api.Reason) bool { return r.Code == "storage" })
		})
		since := time.Now()
		harness.Eventually(t, "the task's timeout to pass", func() bool { return time.Since(since) > 4*time.Second })
		s.finish(s.Start("job", "wait", "last"))
	})
	t.Run("sample", func(t *testing.T) {
		s := newOutageSite(t, endpoint)
		s.Write("lines", strings.Repeat("a line\n", 100_000))
		s.Run("fs", "-put", "lines", s.output+".in")
		// Only the sample of a sort reads this small file from the middle.
		s.proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if span := r.Header.Get("Range"); span != "" && !strings.HasPrefix(span, "bytes=0-") {
				servers.Throttle(w, r, server)
			} else {
				server.ServeHTTP(w, r)
			}
		})
		result := s.Try("example", "sort", "-D", "muster.storage.patience=3s", "-D", "mapreduce.job.maps=1", "-D", "mapreduce.job.reduces=3", s.output+".in", s.output)
		if result.Code == 0 || !strings.Contains(result.Stderr, "SlowDown") || strings.Contains(result.Stderr, "Running job") {
			t.Errorf("a sort goes on without its sample: %+v", result)
		}
	})
	t.Run("away", func(t *testing.T) {
		s := newOutageSite(t, endpoint)
		submitter := s.start("-D", "muster.storage.patience=3s")
		heal := s.proxy.Inject(servers.Throttle)
		s.Write("open", "")
		code, job := submitter.Wait(), harness.JSON[api.JobDetail](s.User, "job", "status", "last")
		if code != 1 || job.Failure.Cause != mr.CauseStorage || job.Maps.FailedAttempts > 0 {
			t.Errorf("exit code %d: %+v", code, job)
		}
		heal()
		s.finish(s.Start(s.command()...))
	})
}
