//go:build interop

package storage_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

func TestS3(t *testing.T) {
	endpoint := startSeaweedFS(t)
	root := storage.URL{Scheme: storage.SchemeS3A, Host: "data", Path: "/"}
	t.Run("contract", func(t *testing.T) { storagetest.Contract(t, servers.S3Client(endpoint), root.Join("contract")) })
	t.Run("crashes", func(t *testing.T) { s3Crashes(t, endpoint, root.Join("crashes")) })
	t.Run("replacements", func(t *testing.T) { s3Replacements(t, endpoint, root.Join("crashes/replacements")) })
	t.Run("unfinished", func(t *testing.T) { s3Unfinished(t, endpoint, root.Join("crashes/unfinished")) })
	t.Run("jobs", func(t *testing.T) { jobs(t, s3User(t, endpoint), "s3://data/jobs") })
	t.Run("verbs", func(t *testing.T) { s3Verbs(t, s3User(t, endpoint)) })
	t.Run("cluster", func(t *testing.T) { s3Cluster(t, s3User(t, endpoint)) })

	api := s3.New(s3.Options{BaseEndpoint: &endpoint, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider(servers.AccessKey, servers.SecretKey, "")})
	pending, err := api.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &root.Host})
	must(t, err)
	for _, upload := range pending.Uploads {
		// A crash between the start of an upload and its record leaves one that holds nothing.
		parts, err := api.ListParts(t.Context(), &s3.ListPartsInput{Bucket: &root.Host, Key: upload.Key, UploadId: upload.UploadId})
		if err != nil || len(parts.Parts) > 0 || !strings.HasPrefix(*upload.Key, "crashes/") {
			t.Errorf("an upload to %s is left pending (%v)", *upload.Key, err)
		}
	}

	// These come last, because a job whose abort fails leaves its uploads.
	t.Run("protection", func(t *testing.T) { s3Protection(t, endpoint, api) })
	t.Run("role", func(t *testing.T) { s3Role(t, endpoint) })
	t.Run("faults", func(t *testing.T) { s3Faults(t, endpoint, root.Join("faults")) })
}

func s3User(t *testing.T, endpoint string) *harness.User {
	u := harness.New(t)
	u.Env = servers.S3Env(endpoint)
	return u
}

func newProxy(t *testing.T, endpoint string) *servers.S3Proxy {
	proxy := servers.NewS3Proxy(endpoint)
	t.Cleanup(proxy.Close)
	return proxy
}

// s3Cluster follows the manual's recipe, with daemons that know nothing of S3, and then looks for the secret.
func s3Cluster(t *testing.T, u *harness.User) {
	operator := harness.New(t)
	operator.Home = u.Home
	jt := operator.JobTracker()
	daemons := []*harness.Process{jt.Process}
	for _, host := range []string{"one", "two", "three"} {
		daemons = append(daemons, jt.TaskTracker(host, ""))
	}
	u.Write("books/1", "to be or\n")
	u.Write("books/2", "not to be\n")
	u.Run("fs", "-mkdir", "s3://recipe")
	u.Run("fs", "-put", "books", "s3://recipe/books")
	u.Run("example", "wordcount", "s3://recipe/books", "s3://recipe/counts")
	if got := u.Run("fs", "-cat", "s3://recipe/counts/part-*").Stdout; got != "be\t2\nnot\t1\nor\t1\nto\t2\n" {
		t.Errorf("counted %q", got)
	}

	// This is how mrjob's mapper_raw reads its file. A mapper has no credentials but those that it is given.
	raw := []string{"streaming", "-input", "s3://recipe/books/1", "-output", "s3://recipe/raw", "-numReduceTasks", "0",
		"-mapper", "sh -c 'cat >/dev/null; " + harness.Binary() + " fs -cat s3://recipe/books/2'"}
	for _, variable := range u.Env {
		raw = append(raw, "-cmdenv", variable)
	}
	u.Run(raw...)
	if got := u.Run("fs", "-cat", "s3://recipe/raw/part-*").Stdout; got != "not to be\t\n" {
		t.Errorf("the mapper read %q", got)
	}

	shown := u.Run("streaming", "-D", "fs.s3a.access.key="+servers.AccessKey, "-D", "fs.s3a.secret.key="+servers.SecretKey,
		"-input", "s3://recipe/books", "-output", "s3://recipe/env", "-mapper", "env", "-numReduceTasks", "0").Stderr
	shown += u.Run("fs", "-cat", "s3://recipe/env/*").Stdout
	for _, args := range [][]string{{"job", "status", "last", "--json"}, {"job", "history", "last", "--json"}, {"job", "logs", "last"}} {
		shown += u.Run(args...).Stdout
	}
	for _, daemon := range daemons {
		shown += daemon.Output()
	}
	if !strings.Contains(shown, "mapreduce_job_id") || strings.Contains(shown, servers.SecretKey) {
		t.Errorf("want the tasks' environment and no secret in:\n%s", shown)
	}
}

// gate is a fault of a proxy. Once armed, it calls meanwhile before its nth request, and if that returns
// false, refuses that request and all later ones, as if their sender had crashed.
type gate struct {
	mu        sync.Mutex
	n         int
	meanwhile func() bool
	shut      bool
}

func (g *gate) fault(w http.ResponseWriter, r *http.Request, server http.Handler) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.n--
	if g.n == 0 {
		g.shut = !g.meanwhile()
	}
	if g.shut {
		http.Error(w, "crashed", http.StatusTeapot)
		return
	}
	server.ServeHTTP(w, r)
}

// arm reports whether the last arming was reached.
func (g *gate) arm(n int, meanwhile func() bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	reached := g.n <= 0
	g.n, g.meanwhile, g.shut = n, meanwhile, false
	return reached
}

// s3Unfinished checks what a later job makes of an output that a commit has left half done.
func s3Unfinished(t *testing.T, endpoint string, dir storage.URL) {
	g, proxy := new(gate), newProxy(t, endpoint)
	proxy.Inject(g.fault)
	gated, direct := storagetest.NewFolder(t, servers.S3Client(proxy.URL), dir), storagetest.NewFolder(t, servers.S3Client(endpoint), dir)
	victim := gated.Submit("out")
	want := victim.Work("out")
	failHalfway(g, victim, direct)
	g.arm(0, nil)
	refused := func() bool {
		spec := job.Spec{Output: dir.Join("out").String(), Nonce: "refused"}
		err := commit.Prepare(t.Context(), direct.Store, &spec)
		return err != nil && strings.Contains(err.Error(), "already exists")
	}

	direct.Write("out/notes", "a user's")
	if !refused() {
		t.Error("a job accepted an output that holds a user's file")
	}
	must(t, direct.Store.Remove(t.Context(), dir.Join("out/notes")))
	if commit.CheckFree(t.Context(), direct.Store, dir.Join("out"), nil) != nil {
		t.Error("a chain of jobs would be refused")
	}

	// The commit was only slow, so it finishes, and the later job must leave it alone.
	later := direct.Submit("out")
	later.Work("out")
	must(t, victim.Commit())
	if err := later.Commit(); err == nil || !strings.Contains(err.Error(), "appeared") {
		t.Errorf("the later job gave %v", err)
	}
	must(t, later.Abort())
	direct.Holds(want)

	must(t, direct.Store.Remove(t.Context(), dir.Join("out/_SUCCESS")))
	delete(want, "out/_SUCCESS")
	must(t, victim.Abort())
	if !refused() || commit.CheckFree(t.Context(), direct.Store, dir.Join("out"), nil) == nil {
		t.Error("finished output was taken for an unfinished commit")
	}
	direct.Holds(want)
}

// failHalfway is a commit that crashes once a file has appeared.
func failHalfway(g *gate, victim *storagetest.StagedJob, direct storagetest.Folder) {
	g.arm(1, func() bool {
		visible, _ := storage.Exists(direct.Context(), direct.Store, direct.URL.Join("out/part-00000"))
		g.n = 1
		return !visible
	})
	if victim.Commit() == nil {
		direct.Fatal("the commit succeeded")
	}
}

// s3Crashes interrupts commits and aborts before each of their requests in turn.
func s3Crashes(t *testing.T, endpoint string, dir storage.URL) {
	crash := func() bool { return false }
	rerun := func(j *storagetest.StagedJob) map[string]string {
		again := j.Submit("out")
		want := again.Work("out")
		j.Must(again.Commit())
		return want
	}

	// victim goes through the gate, and j, the same job, does not.
	for name, scenario := range map[string]func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string){
		"commit, crash, commit": func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string) {
			g.arm(n, crash)
			if err := victim.Commit(); !j.WholeOrUnmarked("out", want) && err == nil {
				j.Fatal("the commit succeeded without output")
			}
			j.Must(j.Commit())
		},
		"commit, crash, abort": func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string) {
			g.arm(n, crash)
			_ = victim.Commit()
			if !j.WholeOrUnmarked("out", want) {
				clear(want)
			}
			j.Must(j.Abort())
		},
		"abort, crash, abort": func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string) {
			failHalfway(g, victim, j.Folder)
			if !j.WholeOrUnmarked("out", want) {
				clear(want)
			}
			g.arm(n, crash)
			_ = victim.Abort()
			j.Must(j.Abort())
		},
		"abort, crash, rerun": func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string) {
			failHalfway(g, victim, j.Folder)
			g.arm(n, crash)
			_ = victim.Abort()
			maps.Copy(want, rerun(j))
			j.Must(j.Abort())
		},
		"rerun, crash, rerun": func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string) {
			failHalfway(g, victim, j.Folder)
			second := j.Submit("out")
			maps.Copy(want, second.Work("out"))
			gated := *second
			gated.Spec.Secrets = victim.Spec.Secrets
			g.arm(n, crash)
			_ = gated.Commit()
			if !j.WholeOrUnmarked("out", want) {
				maps.Copy(want, rerun(j))
			}
			j.Must(errors.Join(j.Abort(), second.Abort()))
		},
		"commit overtaken by a rerun": func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string) {
			overtaken := false
			g.arm(n, func() bool {
				overtaken = !j.WholeOrUnmarked("out", want)
				if overtaken {
					maps.Copy(want, rerun(j))
				}
				return true
			})
			if err := victim.Commit(); (err != nil) != overtaken {
				j.Fatalf("overtaken: %t, but the commit gave %v", overtaken, err)
			}
			j.Must(j.Abort())
		},
		"commit overtaken by a commit": func(g *gate, n int, victim, j *storagetest.StagedJob, _ map[string]string) {
			g.arm(n, func() bool { return j.Commit() == nil })
			j.Must(victim.Commit())
		},
		"commit overtaken by an abort": func(g *gate, n int, victim, j *storagetest.StagedJob, want map[string]string) {
			g.arm(n, func() bool { return j.Abort() == nil })
			if victim.Commit() != nil {
				clear(want)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, proxy := new(gate), newProxy(t, endpoint)
			proxy.Inject(g.fault)
			gated := servers.S3Client(proxy.URL)
			_, err := gated.Store(dir)
			must(t, err)
			for n, reached := 1, true; reached; n++ {
				j := storagetest.NewFolder(t, servers.S3Client(endpoint), dir.Join(fmt.Sprint(name, "/", n))).Submit("out")
				want := j.Work("out")
				victim := *j
				victim.Spec.Secrets = gated.Secrets()
				scenario(g, n, &victim, j, want)
				reached = g.arm(0, nil)
				j.Holds(want)
			}
		})
	}
}
