package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/daemon/trust"
	"github.com/muster-mr/muster/internal/datapath/shuffle"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/proto/wire"
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/test/e2e/harness"
)

// Who may call a route, of a job's owner, its queue's administrator ("steward"), another user and the other roles.
const (
	byAdmins   = "admin"
	byOwner    = "owner"
	byManagers = "admin owner steward"
	byUsers    = "admin owner steward other"
	byViewers  = "admin owner steward other metrics"
	byTrackers = "admin tracker"
	byAll      = "admin owner steward other metrics tracker"
)

// callers needs a row for every route of the JobTracker's API.
var callers = map[string]string{
	"GET /openapi.json":             byAll,
	"GET /whoami":                   byAll,
	"GET /authority":                byAll,
	"POST /ui/links":                byViewers,
	"GET /cluster":                  byViewers,
	"HEAD /blobs/{hash}":            byUsers,
	"PUT /blobs/{hash}":             byUsers,
	"GET /blobs/{hash}":             byTrackers,
	"POST /jobs":                    byUsers,
	"GET /jobs":                     byViewers,
	"GET /jobs/{job}":               byViewers,
	"GET /jobs/{job}/events":        byViewers,
	"GET /jobs/{job}/why":           byViewers,
	"GET /jobs/{job}/tasks":         byViewers,
	"GET /jobs/{job}/spec":          byManagers,
	"GET /jobs/{job}/blobs/{hash}":  byManagers,
	"POST /jobs/{job}/kill":         byManagers,
	"POST /jobs/{job}/priority":     byManagers,
	"GET /jobs/{job}/secrets":       byOwner,
	"POST /jobs/{job}/secrets":      byOwner,
	"POST /attempts/{attempt}/kill": byManagers,
	"POST /attempts/{attempt}/fail": byManagers,
	"GET /attempts/{attempt}/log":   byManagers,
	"GET /trackers":                 byViewers,
	"GET /trackers/stream":          byTrackers,
	"POST /trackers/certificate":    byTrackers,
	"POST /trackers/{name}/drain":   byAdmins,
	"POST /trackers/{name}/resume":  byAdmins,
	"GET /queues":                   byViewers,
	"GET /scheduler":                byViewers,
	"GET /scheduler/programs":       byAdmins,
	"POST /scheduler/swap":          byAdmins,
	"POST /admin/refresh":           byAdmins,
	"POST /admin/safemode":          byAdmins,
	"GET /admin/backup":             byAdmins,
	"GET /tokens":                   byAdmins,
	"POST /tokens":                  byAdmins,
	"POST /tokens/{id}/revoke":      byAdmins,
}

// private marks all that the owner's job would not have others see.
const private = "private-"

const tellingScript = `#!/bin/sh
echo reporter:status:` + private + `status >&2
echo ` + private + `stderr >&2
env >&2
exit 3
`

// guardedCluster serves TLS, and has one failed job of ana's in the queue etl.night.
type guardedCluster struct {
	admin  *harness.User
	tokens map[string]string
	job    api.JobDetail
	script job.Blob
}

func newGuardedCluster(t *testing.T) *guardedCluster {
	admin := harness.New(t)
	admin.Write(admin.Home+"/muster.toml", "[jobtracker.tls]\non_loopback = true\n[queues.etl]\nadminister_acl = ' stewards'\n")
	admin.JobTracker()
	admin.Start("tasktracker", "--users", "ana,bob").Await("joined")
	c := &guardedCluster{admin: admin, script: job.Blob(fmt.Sprintf("%x", sha256.Sum256([]byte(tellingScript)))), tokens: map[string]string{
		"admin":   admin.Token("--user", "boss", "--role", "admin"),
		"owner":   admin.Token("--user", "ana"),
		"steward": admin.Token("--user", "sam", "--groups", "staff,stewards"),
		"other":   admin.Token("--user", "bob", "--groups", "staff"),
		// For these roles a name and groups are only labels.
		"tracker": admin.Token("--user", "ana", "--groups", "stewards", "--role", "tracker"),
		"metrics": admin.Token("--user", "ana", "--groups", "stewards", "--role", "metrics"),
		"revoked": admin.Token("--user", "gone", "--role", "admin"),
	}}
	admin.Run("token", "revoke", "--user", "gone")
	ana := c.user(t, "owner")
	ana.Write(private+"input", "line\n")
	ana.Write("tell.sh", tellingScript)
	ana.Try("streaming", "-input", private+"input", "-output", private+"output", "-files", "tell.sh", "-mapper", "tell.sh",
		"-D", "mapreduce.job.queuename=etl.night", "-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.job.user.name=boss",
		"-D", "mapreduce.job.name=telling", "-D", "db.password=hunter2", "-cmdenv", "API_TOKEN=hunter2")
	c.job = harness.JSON[api.JobDetail](ana, "job", "status", "last")
	if c.job.User != "ana" || c.job.Failure == nil || !strings.Contains(c.job.Failure.Stderr, "hunter2") {
		t.Fatalf("ana's job should have got its secrets and failed: %+v", c.job)
	}
	return c
}

func (c *guardedCluster) user(t *testing.T, name string) *harness.User {
	u := harness.New(t)
	u.Env = []string{"MUSTER_TOKEN=" + c.tokens[name]}
	return u
}

// ask returns the status and the body of an answer.
func ask(t *testing.T, c *client.Client, method, path, body string) (int, string) {
	t.Helper()
	response, err := c.Do(t.Context(), client.Request{Method: method, Path: path, Body: io.NewSectionReader(strings.NewReader(body), 0, int64(len(body)))})
	if err != nil {
		return client.Status(err), err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// describedRoutes lists the routes of the API as "METHOD PATH". It reads them from the OpenAPI description, which a
// test in the JobTracker's httpapi package holds equal to the table of routes.
func describedRoutes(t *testing.T, c *client.Client) (routes []string) {
	_, body := ask(t, c, http.MethodGet, "/openapi.json", "")
	var description struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal([]byte(body), &description); err != nil {
		t.Fatal(err)
	}
	for path, methods := range description.Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	if len(routes) < len(callers) {
		t.Fatalf("the description has %d routes, and callers has %d", len(routes), len(callers))
	}
	slices.Sort(routes)
	return routes
}

func TestWhoMayDoWhat(t *testing.T) {
	t.Parallel()
	c := newGuardedCluster(t)
	t.Run("routes of the API", c.walkAPI)
	t.Run("other routes of both daemons", c.walkBeside)
	t.Run("logs in details", c.detailsAreConcealed)
	t.Run("secrets", c.secretsStayHidden)
	t.Run("blobs", c.aHashOpensNothing)
}

func (c *guardedCluster) walkAPI(t *testing.T) {
	clients := map[string]*client.Client{}
	for name, token := range c.tokens {
		clients[name] = c.admin.Connect(token)
	}
	for name, secret := range map[string]string{"nobody": "", "guesser": "AAAAAAAAAAAAAAAAAAAAAAAAAA"} {
		endpoint := clients["admin"].Endpoint()
		endpoint.Token = secret
		clients[name] = c.admin.Connect(client.EncodeToken(endpoint))
	}
	fill := strings.NewReplacer("{job}", c.job.ID.String(), "{attempt}", c.job.Failure.Attempt.String(), "{hash}", string(c.script), "{name}", "none", "{id}", "none")
	for _, route := range describedRoutes(t, clients["admin"]) {
		allowed, listed := callers[route]
		if !listed {
			t.Errorf("%s needs a row in callers", route)
			continue
		}
		method, path, _ := strings.Cut(fill.Replace(route), " ")
		for name, caller := range clients {
			status, body := ask(t, caller, method, path, "")
			ok := status == http.StatusUnauthorized
			if slices.Contains(strings.Fields(allowed), name) {
				ok = status > 0 && status < 500 && status != http.StatusUnauthorized && status != http.StatusForbidden
			} else if slices.Contains(strings.Fields(byAll), name) {
				ok = status == http.StatusForbidden
			}
			if !ok {
				t.Errorf("%s by %s: %d %.200q, but it is for: %s", route, name, status, body, allowed)
			}
		}
	}
	if status, _ := ask(t, clients["nobody"], http.MethodGet, "/no/such/route", ""); status != http.StatusUnauthorized {
		t.Errorf("a stranger learns which routes exist: %d", status)
	}
}

// walkBeside takes the routes that lie outside the API, on both daemons. No role opens a tracker's logs or map
// outputs, each of which has a secret of its own, and no token is a browser's session.
func (c *guardedCluster) walkBeside(t *testing.T) {
	admin, ana := c.admin.Connect(c.tokens["admin"]), c.user(t, "owner")
	ana.Run("example", "sleep", "--detach", "-mt", "0", "-rt", "600000")
	defer ana.Run("job", "kill", "last")
	var maps []api.Task
	owner := c.admin.Connect(c.tokens["owner"])
	harness.Eventually(t, "a map's output", func() bool {
		maps, _ = owner.Tasks(t.Context(), client.Last, client.TaskFilter{Kind: "map"})
		return len(maps) > 0 && maps[0].State == model.TaskComplete
	})
	trackers, err := admin.Trackers(t.Context())
	if err != nil || !strings.HasPrefix(trackers[0].URL, "https://") {
		t.Fatal(trackers, err)
	}
	const byAnybody = byAll + " nobody"
	attempt, authority := maps[0].Attempts[0].ID.String(), []byte(c.admin.Read(c.admin.Home+"/authority.pem"))
	c.walk(t, admin.URL(), trust.ToJobTracker(admin.Endpoint().Pin), "", map[string]string{
		"GET /healthz": byAnybody, "GET /readyz": byAnybody, "GET /metrics": "admin metrics", "GET /debug/pprof/heap": byAdmins,
		"GET /": "", "GET /jobs/" + c.job.ID.String(): "", "GET /ui" + api.Prefix + "/attempts/" + attempt + "/log": "",
	})
	c.walk(t, trackers[0].URL, trust.ToTracker(authority), fmt.Sprintf(`{"outputs": [{"attempt": %q}]}`, attempt), map[string]string{
		"GET /healthz": byAnybody, "GET /readyz": byAnybody, "GET /metrics": "admin metrics", "GET /debug/pprof/heap": byAdmins,
		"GET " + wire.ProbePath: "", "GET /logs/" + attempt: "", "POST " + shuffle.Path: "",
	})
	impostor := admin.Endpoint()
	impostor.URLs = []string{trackers[0].URL}
	if _, err := c.admin.Connect(client.EncodeToken(impostor)).WhoAmI(t.Context()); !strings.Contains(fmt.Sprint(err), "certificate") {
		t.Errorf("a tracker was taken for the JobTracker: %v", err)
	}
}

func (c *guardedCluster) walk(t *testing.T, base string, config *tls.Config, body string, routes map[string]string) {
	transport := &http.Transport{TLSClientConfig: config}
	defer transport.CloseIdleConnections()
	for route, allowed := range routes {
		method, path, _ := strings.Cut(route, " ")
		for _, name := range strings.Fields(byAll + " revoked nobody") {
			request, _ := http.NewRequestWithContext(t.Context(), method, base+path, strings.NewReader(body))
			request.Header.Set("Authorization", "Bearer "+c.tokens[name])
			response, err := transport.RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			want := []int{http.StatusUnauthorized, http.StatusForbidden}
			if strings.Contains(allowed, name) || strings.Contains(allowed, "nobody") {
				want = []int{http.StatusOK}
			}
			if !slices.Contains(want, response.StatusCode) {
				t.Errorf("%s at %s by %s: %s", route, base, name, response.Status)
			}
		}
	}
}

func (c *guardedCluster) detailsAreConcealed(t *testing.T) {
	for _, name := range strings.Fields(byViewers) {
		caller, manages := c.admin.Connect(c.tokens[name]), strings.Contains(byManagers, name)
		for _, path := range []string{"", "/events", "/tasks"} {
			_, body := ask(t, caller, http.MethodGet, "/jobs/"+c.job.ID.String()+path, "")
			if strings.Contains(body, private) != manages || !strings.Contains(body, `"cause":"exit"`) {
				t.Errorf("%s reads at %q: %s", name, path, body)
			}
		}
	}
	bob := c.user(t, "other")
	if shown := bob.Run("job", "status", c.job.ID.String()).Stdout + bob.Run("job", "history", c.job.ID.String()).Stdout; strings.Contains(shown, private) {
		t.Errorf("bob is shown:\n%s", shown)
	}
}

func (c *guardedCluster) secretsStayHidden(t *testing.T) {
	admin := c.admin.Connect(c.tokens["admin"])
	if _, spec := ask(t, admin, http.MethodGet, "/jobs/"+c.job.ID.String()+"/spec", ""); strings.Contains(spec, "hunter2") || !strings.Contains(spec, "db.password") {
		t.Errorf("the properties are not masked: %s", spec)
	}
	_, environment := ask(t, admin, http.MethodGet, "/attempts/"+c.job.Failure.Attempt.String()+"/log", "")
	if !strings.Contains(environment, "PATH=") || strings.Contains(environment, "MUSTER_HOME") || strings.Contains(environment, "muster1.") {
		t.Errorf("a task's environment: %s", environment)
	}
	_, listed := ask(t, admin, http.MethodGet, "/tokens", "")
	_, backup := ask(t, admin, http.MethodGet, "/admin/backup", "")
	stored := backup + listed + c.admin.Read(c.admin.Home+"/*.db")
	for name, token := range c.tokens {
		if strings.Contains(stored, c.admin.Connect(token).Endpoint().Token) {
			t.Errorf("the secret of %s is stored", name)
		}
	}
}

func (c *guardedCluster) aHashOpensNothing(t *testing.T) {
	bob, blob := c.admin.Connect(c.tokens["other"]), "/blobs/"+string(c.script)
	shipping, _ := json.Marshal(api.Submission{Spec: job.Spec{Entry: "sleep", Nonce: "n", Files: []job.File{{Name: "loot", Blob: c.script}}}})
	receipt := "\x00muster receipt 1\x00bob\x00" + string(c.script)
	own, err := bob.Submit(t.Context(), api.Submission{Spec: job.Spec{Entry: "sleep", Nonce: "own"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		method, path, body string
		want               int
	}{
		{http.MethodPut, blob, "a guess", http.StatusBadRequest},
		{http.MethodPut, fmt.Sprintf("/blobs/%x", sha256.Sum256([]byte(receipt))), receipt, http.StatusBadRequest},
		{http.MethodHead, blob, "", http.StatusNotFound},
		{http.MethodPost, "/jobs", string(shipping), http.StatusBadRequest},
		{http.MethodGet, "/jobs/" + own.ID.String() + blob, "", http.StatusNotFound},
		// Whoever has the content may ship it.
		{http.MethodPut, blob, tellingScript, http.StatusOK},
		{http.MethodHead, blob, "", http.StatusOK},
		{http.MethodPost, "/jobs", string(shipping), http.StatusOK},
		{http.MethodGet, "/jobs/last" + blob, "", http.StatusOK},
		{http.MethodPost, "/jobs/last/priority", strings.Repeat(" ", 100_000), http.StatusRequestEntityTooLarge},
	} {
		if status, body := ask(t, bob, step.method, step.path, step.body); status != step.want {
			t.Errorf("%s %s: %d %s, want %d", step.method, step.path, status, body, step.want)
		}
	}
}
