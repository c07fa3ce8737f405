//go:build interop

package storage_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// rig is a user who reaches a folder through a faulty proxy. The test looks at the folder directly.
type rig struct {
	storagetest.Folder
	*servers.S3Proxy
	user *harness.User
}

// s3Faults runs real jobs against a server that misbehaves.
func s3Faults(t *testing.T, endpoint string, dir storage.URL) {
	// Most of these wait more than they compute, so more run at once than there may be cores. On a slow machine,
	// still more would starve the one server until their commands time out.
	var running errgroup.Group
	running.SetLimit(6)
	defer func() { must(t, running.Wait()) }()
	run := func(name string, test func(r rig)) {
		running.Go(func() error {
			t.Run(name, func(t *testing.T) {
				proxy := newProxy(t, endpoint)
				r := rig{storagetest.NewFolder(t, servers.S3Client(endpoint), dir.Join(name)), proxy, s3User(t, proxy.URL)}
				r.user.Write("in/1", "one\n")
				r.user.Write("in/2", "two\n")
				test(r)
			})
			return nil
		})
	}
	for name, fault := range map[string]servers.S3Fault{
		"throttled": servers.Throttle, "500 before": servers.FailBefore, "500 after": servers.FailAfter, "disconnected": servers.Disconnect,
	} {
		run(name, func(r rig) { ridesOut(r, fault, firstTries()) })
	}
	for name, fault := range map[string]servers.S3Fault{"stalled headers": servers.StallHeaders, "stalled body": servers.StallBody} {
		for first := range stallShares {
			run(fmt.Sprint(name, " ", first), func(r rig) { ridesOut(r, fault, share(first), "-D", "muster.storage.patience=24s") })
		}
	}
	run("token expires", func(r rig) {
		env, err := r.ExpiringProfile(r.TempDir(), 3600)
		r.Must(err)
		r.user.Env = env
		ridesOut(r, servers.ExpireToken, firstTries())
	})
	run("outage before", func(r rig) { failsAndRunsAgain(r, servers.ExpireToken) })
	run("outage after", func(r rig) { failsAndRunsAgain(r, servers.FailAfter) })
	run("conditions rejected", func(r rig) { withoutConditions(r, servers.RejectConditions) })
	run("conditions ignored", func(r rig) { withoutConditions(r, servers.IgnoreConditions) })
}

// job returns the arguments of a job with two parts, in which every line starts with mark.
func (r rig) job(input, output, mark string, options ...string) []string {
	return append(append([]string{"streaming"}, options...),
		"-input", input, "-output", r.Folder.URL.Join(output).String(), "-mapper", "sed s/^/"+mark+"/", "-numReduceTasks", "0")
}

func jobOutput(mark string) map[string]string {
	return map[string]string{"out/_SUCCESS": "", "out/part-00000": mark + "one\t\n", "out/part-00001": mark + "two\t\n"}
}

// aMapForEachFile keeps the two small inputs from being packed into one split.
var aMapForEachFile = []string{"-D", "mapreduce.job.maps=2"}

// firstTries picks every request, but not its repetition.
func firstTries() func(*http.Request) bool {
	seen := map[string]int{}
	return func(request *http.Request) bool {
		step := request.Method + request.RequestURI
		seen[step]++
		return seen[step]%2 == 1
	}
}

// stallShares is how many jobs share the steps among them, because a stall takes seconds.
const stallShares = 10

// share picks one request in stallShares, not counting the repetition of that one.
func share(first int) func(*http.Request) bool {
	n := -1
	return func(*http.Request) bool {
		n++
		return n%(stallShares+1) == first
	}
}

// ridesOut has the fault hit the chosen requests of a copy and of a job, both of which must succeed.
func ridesOut(r rig, fault servers.S3Fault, chosen func(*http.Request) bool, options ...string) {
	var mu sync.Mutex
	r.Inject(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		mu.Lock()
		hit := chosen(request)
		mu.Unlock()
		if hit {
			fault(w, request, server)
		} else {
			server.ServeHTTP(w, request)
		}
	})
	options = append(options, aMapForEachFile...)
	input := r.Folder.URL.Join("in").String()
	r.user.Run(append(append([]string{"fs"}, options...), "-put", "in", input)...)
	r.user.Run(r.job(input, "out", "a", options...)...)
	want := jobOutput("a")
	want["in/1"], want["in/2"] = "one\n", "two\n"
	r.Holds(want)
}

// failsAndRunsAgain has the fault hit each step of a commit in turn. The token then stays expired, so that the commit
// and the abort both fail. The job must have succeeded, or left complete output, or be able to run again.
func failsAndRunsAgain(r rig, fault servers.S3Fault) {
	reruns := 0
	for n, reached := int64(1), true; reached; n++ {
		var steps atomic.Int64
		heal := r.Inject(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			if steps.Load() == 0 && !strings.Contains(request.URL.Path, "_COMMITTING") {
				server.ServeHTTP(w, request)
				return
			}
			switch step := steps.Add(1); {
			case step < n:
				server.ServeHTTP(w, request)
			case step == n:
				fault(w, request, server)
			default:
				servers.ExpireToken(w, request, server)
			}
		})
		name := fmt.Sprint(n)
		folder := r.Folder
		folder.URL = folder.URL.Join(name)
		first := r.user.Try(r.job("in", name+"/out", "a", aMapForEachFile...)...)
		heal()
		reached = steps.Load() >= n
		if first.Code != 0 && !strings.Contains(first.Stderr, "token has expired") {
			r.Fatalf("step %d: the cause is not named: %+v", n, first)
		}
		if folder.WholeOrUnmarked("out", jobOutput("a")) {
			continue
		} else if first.Code == 0 {
			r.Fatalf("step %d: the job succeeded without output", n)
		}
		reruns++
		r.user.Run(r.job("in", name+"/out", "b", aMapForEachFile...)...)
		left, err := r.Store.List(r.Context(), folder.URL.Join("out"))
		r.Must(err)
		if !folder.WholeOrUnmarked("out", jobOutput("b")) || len(left) != len(jobOutput("b")) {
			r.Fatalf("step %d: the rerun left %q", n, folder.Files())
		}
	}
	if reruns < 8 {
		r.Errorf("only %d commits failed", reruns)
	}
}

// withoutConditions checks that nothing is replaced or mixed on a server without conditional writes.
func withoutConditions(r rig, fault servers.S3Fault) {
	r.Inject(fault)
	r.user.Run(r.job("in", "out", "a", aMapForEachFile...)...)
	if result := r.user.Try("fs", "-put", "in/1", r.Folder.URL.Join("out/part-00000").String()); !strings.Contains(result.Stderr, "File exists") {
		r.Errorf("a put over a file: %+v", result)
	}
	r.Holds(jobOutput("a"))

	// A rival commits from start to end before each request of a job's commit in turn.
	g := new(gate)
	gated := newProxy(r.T, r.S3Proxy.URL)
	gated.Inject(g.fault)
	for n, reached := 1, true; reached; n++ {
		dir := r.Folder.URL.Join(fmt.Sprint("rivals/", n))
		job := storagetest.NewFolder(r.T, servers.S3Client(gated.URL), dir).Submit("out")
		rival := storagetest.NewFolder(r.T, servers.S3Client(r.S3Proxy.URL), dir).Submit("out")
		want, rivalWant := job.Work("out"), rival.Work("out")
		rivalErr := errors.New("it never ran")
		g.arm(n, func() bool { rivalErr = rival.Commit(); return true })
		err := job.Commit()
		reached = g.arm(0, nil)
		if (err == nil) == (rivalErr == nil) {
			r.Fatalf("step %d: one must win, but the commits gave %v and %v", n, err, rivalErr)
		} else if err != nil {
			want = rivalWant
		}
		r.Must(errors.Join(job.Abort(), rival.Abort()))
		rival.Holds(want)
	}
}
