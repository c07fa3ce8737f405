package web_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/pluginhost"
	"github.com/muster-mr/muster/internal/wire"
	"github.com/muster-mr/muster/jobtracker"
	"github.com/muster-mr/muster/jobtracker/server"
	"github.com/muster-mr/muster/taskscheduler/model"
)

func TestMain(m *testing.M) {
	pluginhost.ServeBuiltin()
	m.Run()
}

const (
	largeJob = 100_000
	// failEvery is how rare a map is whose first attempt fails.
	failEvery = 1000
)

// stage is a real JobTracker, with its disk store and its scheduler process, whose trackers only pretend to run tasks.
type stage struct {
	testing.TB
	options jobtracker.Options
	server  *server.Server
	client  *client.Client
	browser *http.Client
	// Maps from index holdFrom on never end. held is signalled as they start.
	holdFrom atomic.Int64
	held     chan struct{}
}

func newStage(t testing.TB, trackers int) *stage {
	settings, log := conf.DefaultSettings(), logrus.New()
	settings.JobTracker.Listen, settings.JobTracker.TrackerExpiry.Duration = "127.0.0.1:0", time.Hour
	log.SetOutput(io.Discard)
	s := &stage{TB: t, options: jobtracker.Options{Settings: settings, Dir: t.TempDir(), Log: log}, held: make(chan struct{}, 1)}
	s.holdFrom.Store(largeJob)
	s.start()
	t.Cleanup(func() { s.check(s.server.Close()) })
	for i := range trackers {
		s.addTracker(i)
	}
	return s
}

func (s *stage) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) start() {
	var err error
	s.server, err = server.Start(s.Context(), s.options)
	s.check(err)
	s.check(s.server.Leader().Ready())
	s.client, err = client.New(s.server.Endpoint)
	s.check(err)
	link, err := client.Call[api.Link](s.Context(), s.client, http.MethodPost, "/ui/links", nil)
	s.check(err)
	jar, _ := cookiejar.New(nil)
	s.browser = &http.Client{Jar: jar, Transport: &http.Transport{}}
	s.visit(link.Path)
}

// visit returns the size of a page.
func (s *stage) visit(path string) int64 {
	response, err := s.browser.Get(s.server.URL + path)
	if err != nil {
		s.Error(err)
		return 0
	}
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		s.Errorf("%s: %s, %v", path, response.Status, err)
	}
	return size
}

func (s *stage) addTracker(i int) {
	near, far := net.Pipe()
	go s.server.Leader().ServeTracker(context.Background(), wire.NewConn(far, far))
	conn, name := wire.NewConn(near, near), fmt.Sprintf("host-%05d", i)
	s.check(conn.Send(wire.Hello{
		Version: wire.Version, Incarnation: 1, Tracker: wire.TrackerInfo{Name: name, Host: name, Rack: fmt.Sprint("/rack-", i/40), URL: "http://127.0.0.1:1"},
		Status: wire.TrackerStatus{Capacity: wire.Capacity{MapSlots: 4, ReduceSlots: 1}, FreeDisk: 1 << 40},
	}))
	var welcome wire.Welcome
	if s.check(conn.Receive(&welcome)); welcome.Refusal != "" {
		s.Fatal(welcome.Refusal)
	}
	go func() {
		for seq := uint64(1); ; seq++ {
			var orders wire.Orders
			if conn.Receive(&orders) != nil {
				return
			}
			if reports := s.obey(&orders); len(reports) > 0 {
				_ = conn.Send(wire.Heartbeat{Seq: seq, Attempts: reports}) // The next Receive fails too.
			}
		}
	}()
}

func (s *stage) obey(orders *wire.Orders) (reports []wire.AttemptReport) {
	for _, launch := range orders.Launch {
		report := wire.AttemptReport{ID: launch.Attempt, State: model.AttemptSucceeded}
		switch index := launch.Attempt.Task.Index; {
		case int64(index) >= s.holdFrom.Load():
			select {
			case s.held <- struct{}{}:
			default:
			}
			continue
		case index%failEvery == 1 && launch.Attempt.Number == 0:
			report.State, report.Failure = model.AttemptFailed, &model.Failure{Cause: model.CauseExit, Message: "exit status 1"}
		default:
			report.Result.Counters.Add(model.MapInputRecords, 100_000)
			report.Result.Counters.Add(model.BytesWritten, 10_000_000)
		}
		reports = append(reports, report)
	}
	for _, id := range orders.Kill {
		reports = append(reports, wire.AttemptReport{ID: id, State: model.AttemptKilled})
	}
	return reports
}

func (s *stage) submit() model.JobID {
	submitted, err := s.client.Submit(s.Context(), api.Submission{
		Spec: job.Spec{Entry: "sleep", Nonce: rand.Text(), Properties: conf.Properties{"mapreduce.job.reduces": "0", "mapreduce.map.speculative": "false"}},
		Maps: make([]api.MapInput, largeJob),
	})
	s.check(err)
	return submitted.ID
}

func (s *stage) measure(b *testing.B, name, path string) {
	b.Run(name, func(b *testing.B) {
		start := cpuMillis()
		for b.Loop() {
			b.ReportMetric(float64(s.visit(path))/1000, "kB")
		}
		b.ReportMetric((cpuMillis()-start)/float64(b.N), "cpu-ms/op")
	})
}

// cpuMillis is what this process has used. It holds on a busy machine, where the clock does not.
func cpuMillis() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

// BenchmarkPages times pages over HTTP, with 10,000 trackers and a job of 100,000 tasks.
func BenchmarkPages(b *testing.B) {
	s := newStage(b, 10_000)
	s.holdFrom.Store(largeJob - 100)
	id := s.submit()
	page := "/jobs/" + id.String()
	<-s.held
	for _, p := range [][2]string{
		{"running-job", page}, {"tasks", page + "/tasks?offset=90000"}, {"zoomed-job", page + "?first=host-00000&last=host-00039"},
		{"cluster", "/"}, {"trackers", "/trackers?q=host"}, {"queues", "/queues"}, {"scheduler", "/scheduler"},
	} {
		s.measure(b, p[0], p[1])
	}
	_, err := s.client.Kill(b.Context(), id.String())
	s.check(err)
	<-s.server.Leader().Finished(id)
	s.measure(b, "finished-job", page)
}

// BenchmarkPastJob times the first look, after a restart, at a job of 100,000 tasks that only its history file holds.
func BenchmarkPastJob(b *testing.B) {
	s := newStage(b, 100)
	id := s.submit()
	<-s.server.Leader().Finished(id)
	spent := 0.0
	for b.Loop() {
		b.StopTimer()
		s.check(s.server.Close())
		s.start()
		runtime.GC()
		b.StartTimer()
		start := cpuMillis()
		s.visit("/jobs/" + id.String())
		spent += cpuMillis() - start
	}
	b.ReportMetric(spent/float64(b.N), "cpu-ms/op")
}

// BenchmarkOpenUI runs jobs of 100,000 empty tasks, by turns with and without a browser on the job's page,
// which is the costliest. The browser pauses as live.js does.
func BenchmarkOpenUI(b *testing.B) {
	s := newStage(b, 1000)
	var took [2]time.Duration
	var loading time.Duration
	for b.Loop() {
		for _, open := range []int{0, 1, 1, 0} {
			start, id := time.Now(), s.submit()
			finished := s.server.Leader().Finished(id)
			var browser sync.WaitGroup
			if open == 1 {
				browser.Go(func() { loading += s.watch("/jobs/"+id.String(), finished) })
			}
			<-finished
			took[open] += time.Since(start)
			browser.Wait()
		}
	}
	tasks := float64(2 * largeJob * b.N)
	b.ReportMetric(tasks/took[0].Seconds(), "tasks/s-closed")
	b.ReportMetric(tasks/took[1].Seconds(), "tasks/s-open")
	b.ReportMetric(100*(1-took[0].Seconds()/took[1].Seconds()), "%-lost")
	b.ReportMetric(100*loading.Seconds()/took[1].Seconds(), "%-of-time-loading")
}

func (s *stage) watch(path string, until <-chan struct{}) (loading time.Duration) {
	for pause := time.Second; ; {
		select {
		case <-until:
			return loading
		case <-time.After(pause):
		}
		start := time.Now()
		s.visit(path)
		took := time.Since(start)
		loading, pause = loading+took, min(max(time.Second, 30*took), 10*time.Second)
	}
}
