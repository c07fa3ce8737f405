package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

// devURL matches the address in the line that "muster dev" prints.
const devURL = `ready at (http://[\d.:]+) `

func TestTheManualSubmitsAJobWithCurl(t *testing.T) {
	t.Parallel()
	need.Command(t, "curl", "--version")
	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	script := ""
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(manual, -1) {
		script += string(block[1])
	}
	u := harness.New(t)
	u.Env = []string{"CLUSTER=" + u.Dev().Await(devURL), "PATH=" + filepath.Dir(harness.Binary()) + ":" + os.Getenv("PATH"), "no_proxy=*"}
	shell := exec.CommandContext(t.Context(), "sh", "-e", "-c", script)
	shell.Dir, shell.Env = u.Dir, u.Command().Env
	printed, err := shell.CombinedOutput()
	if !regexp.MustCompile(`"state":"SUCCEEDED".*\s+splitting words\s+2 be\s+1 not\s+1 or\s+2 to\s+$`).Match(printed) || err != nil {
		t.Errorf("%v:\n%s", err, printed)
	}
	if staged, _ := filepath.Glob(u.Path(".muster-*")); len(staged) > 0 {
		t.Errorf("the job left %s", staged)
	}
}

// described calls the API, and holds each request and answer against the description that the cluster serves.
type described struct {
	*testing.T
	client   *client.Client
	document *openapi3.T
}

func (d *described) call(want int, method, path, body string) string {
	d.Helper()
	request, _ := http.NewRequestWithContext(d.Context(), method, d.client.URL()+api.Prefix+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+d.client.Endpoint().Token)
	request.Header.Set("Content-Type", "application/json")
	router, _ := gorillamux.NewRouter(d.document)
	route, variables, err := router.FindRoute(request)
	if err != nil {
		d.Fatalf("%s %s: %v", method, path, err)
	}
	asked := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: variables, Route: route, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
	if err := openapi3filter.ValidateRequest(d.Context(), asked); err != nil && want == http.StatusOK {
		d.Errorf("%s %s: %v", method, path, err)
	}
	status, header, answer := send(d.T, request)
	err = openapi3filter.ValidateResponse(d.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: asked, Status: status, Header: header, Body: io.NopCloser(strings.NewReader(answer)),
	})
	if err != nil || status != want {
		d.Errorf("%s %s: %d %s: %v", method, path, status, answer, err)
	}
	return answer
}

// send follows no redirect.
func send(t *testing.T, request *http.Request) (status int, header http.Header, body string) {
	t.Helper()
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header, string(content)
}

func TestAnswersMatchTheDescription(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Dev()
	d := &described{T: t, client: u.Connect(u.Token("--user", "boss", "--role", "admin"))}
	_, served := ask(t, d.client, http.MethodGet, "/openapi.json", "")
	var err error
	d.document, err = openapi3.NewLoader().LoadFromData([]byte(served))
	if err != nil {
		t.Fatal(err)
	}
	var reads []string
	for path, item := range d.document.Paths.Map() {
		if item.Get != nil && item.Get.Responses.Status(200) != nil && item.Get.Responses.Status(200).Value.Content.Get("application/json") != nil {
			reads = append(reads, strings.ReplaceAll(path, "{job}", "last"))
		}
	}
	readAll := func() {
		for _, path := range reads {
			d.call(200, "GET", path, "")
		}
	}
	d.call(400, "POST", "/jobs", `{"entry": "streaming", "nonce": "a", "input_files": ["relative"]}`)
	d.call(400, "POST", "/jobs", `{"entry": "streaming", "nonce": "a", "input_files": ["file:/a"], "maps": [{}]}`)
	d.call(200, "POST", "/jobs", `{"entry": "streaming", "nonce": "a", "input_files": ["file:`+u.Path("missing")+`"], "properties": {"stream.map.streamprocessor": "cat"}}`)
	var failed api.JobDetail
	if err := d.client.Watch(t.Context(), "last", func(j api.JobDetail) { failed = j }); err != nil || failed.Failure == nil || failed.Failure.Cause != mr.CauseInput {
		t.Fatalf("a job without its input ended as %+v: %v", failed, err)
	}
	readAll()
	d.call(200, "POST", "/trackers/local-1/drain?wait=true", "")
	d.call(200, "POST", "/jobs", `{"entry": "streaming", "nonce": "b", "maps": [{}]}`)
	d.call(200, "POST", "/jobs/last/priority", `{"priority": "HIGH"}`)
	readAll()
	d.call(200, "POST", "/jobs/last/kill", "")
	d.call(200, "POST", "/trackers/local-1/resume", "")
	d.call(200, "POST", "/ui/links", "")
	d.call(200, "POST", "/admin/refresh", "")
	d.call(200, "POST", "/admin/safemode", `{"safe_mode": false}`)
	d.call(200, "POST", "/scheduler/swap", `{"name": "fair"}`)
	made := d.call(200, "POST", "/tokens", `{"user": "ana", "role": "user"}`)
	d.call(200, "POST", "/tokens/"+regexp.MustCompile(`"id":"(\w+)"`).FindStringSubmatch(made)[1]+"/revoke", "")
	d.call(400, "POST", "/tokens", `{"user": "ana", "expire": "2100-01-01T00:00:00Z"}`)
	d.call(400, "POST", "/trackers/local-1/drain?wait=yes", "")
	d.call(404, "GET", "/jobs/job_1_0001", "")
	d.call(400, "GET", "/jobs?limit=0", "")
	if page := d.call(200, "GET", "/jobs?limit=1&user=me", ""); !strings.Contains(page, `"total":2,"next":1`) {
		t.Errorf("the first of two pages is %s", page)
	}
}
