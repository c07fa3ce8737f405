//go:build interop && linux

package hosts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// site is a JobTracker, three trackers and a user's laptop, each on a host of its own.
type site struct {
	*servers.Network
	*sorter
	master, laptop *servers.Host
	workers        []*servers.Host
	token          string
}

// newSite calls prepare with each daemon's host before the daemon starts.
func newSite(t *testing.T, prepare func(*servers.Host)) *site {
	t.Parallel()
	s := &site{Network: servers.NewNetwork(t)}
	s.master = s.AddHost("master")
	s.master.Write("muster.toml", "[jobtracker]\ntracker_expiry = '5s'\n")
	prepare(s.master)
	jt := s.master.Start("jobtracker", "--config", "muster.toml", "--listen", "0.0.0.0:8021")
	jt.Await(`ready at https://192\.0\.2\.1:8021`)
	s.laptop = s.AddHost("laptop")
	s.token = strings.TrimSpace(s.master.Shell(`cat "$1"`, jt.Await(`--join (.+)\n`)))
	for i := range 3 {
		worker := s.AddHost(fmt.Sprint("worker", i))
		prepare(worker)
		worker.Start(joinCommand(s.token, worker.Name)...).Await(`serving at https://192\.0\.2\.`)
		s.workers = append(s.workers, worker)
	}
	s.laptop.Run("login", s.master.Token("--user", "root"))
	s.sorter = newSorter(t, s.laptop.User, 20_000)
	return s
}

func plainHost(*servers.Host) {}

// holderOfAMap returns a worker that has a finished map's output, and the other workers.
func (s *site) holderOfAMap() (*servers.Host, []*servers.Host) {
	attempts := harness.JSON[struct{ Tasks []api.Task }](s.User, "job", "history", "last", "--all").Tasks[0].Attempts
	i := slices.IndexFunc(s.workers, func(h *servers.Host) bool { return h.Name == attempts[len(attempts)-1].Tracker })
	return s.workers[i], slices.Delete(slices.Clone(s.workers), i, i+1)
}

func (s *site) awaitActive(want int) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprint(want, " active trackers"), func() bool {
		trackers := harness.JSON[[]api.Tracker](s.master.User, "tracker", "list")
		return len(slices.DeleteFunc(trackers, func(t api.Tracker) bool { return t.State != model.TrackerActive })) == want
	})
}

func (s *site) expectRerunMaps() {
	s.t.Helper()
	if maps := s.status().Maps; maps.KilledAttempts+maps.FailedAttempts == 0 {
		s.t.Errorf("no map ran again: %+v", maps)
	}
}

// expectRecovery requires that the whole cluster works again.
func (s *site) expectRecovery() {
	s.t.Helper()
	s.awaitActive(len(s.workers))
	s.laptop.Run("job", "logs", "last")
	s.finish(s.start("again"), "again")
}

func TestATrackerThatOthersCannotReachIsRefused(t *testing.T) {
	s := newSite(t, plainHost)
	expectRefusal(t, s.laptop.Try(joinCommand(s.token, "misled", "--listen", "127.0.0.1:0")...), "which other hosts cannot reach")
	wrong := s.workers[0].Address + ":80"
	expectRefusal(t, s.laptop.Try(joinCommand(s.token, "misled", "--advertise", wrong)...), wrong+", which the JobTracker cannot reach")
}

func TestASortSurvivesATrackerThatIsCutOffFromTheJobTracker(t *testing.T) {
	t.Parallel()
	for name, strike := range map[string]func(s *site, victim *servers.Host) (heal func()){
		"it is unheard":  func(s *site, victim *servers.Host) func() { return s.Drop(victim, s.master) },
		"it is deaf":     func(s *site, victim *servers.Host) func() { return s.Drop(s.master, victim) },
		"both":           func(s *site, victim *servers.Host) func() { return s.Partition(s.master, victim) },
		"from all hosts": (*site).Isolate,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, plainHost)
			job := s.start("out")
			victim, others := s.holderOfAMap()
			heal := strike(s, victim)
			s.finish(job, "out")
			if sent, data := s.BytesSent(others[0])+s.BytesSent(others[1]), len(strings.Join(s.lines, "")); sent < data/10 {
				t.Errorf("the workers sent %d bytes to sort %d", sent, data)
			}
			heal()
			s.awaitActive(3)

			// This time the tracker comes back with the work that it was given up with, while the job still runs.
			job = s.start("again")
			victim, _ = s.holderOfAMap()
			heal = strike(s, victim)
			s.awaitActive(2)
			heal()
			s.awaitActive(3)
			s.finish(job, "again")
		})
	}
}

// Both trackers stay in touch with the JobTracker, and the fault lasts until the job has ended.
func TestASortSurvivesTrackersThatAreCutOffFromEachOther(t *testing.T) {
	t.Parallel()
	for name, strike := range map[string]func(s *site, holder *servers.Host, others []*servers.Host){
		"one cannot connect": func(s *site, holder *servers.Host, others []*servers.Host) { s.Firewall(others[0], holder) },
		"one direction":      func(s *site, holder *servers.Host, others []*servers.Host) { s.Drop(holder, others[0]) },
		"one from both others": func(s *site, holder *servers.Host, others []*servers.Host) {
			s.Partition(holder, others[0])
			s.Partition(holder, others[1])
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, plainHost)
			job := s.start("out", "-D", "mapreduce.reduce.speculative=false")
			holder, others := s.holderOfAMap()
			strike(s, holder, others)
			s.release()
			// Each tracker that is found unreachable costs half a minute, so this may outlast one of the harness's waits.
			for range 6 {
				s.Try("job", "wait", "last", "--timeout", "1m")
			}
			s.finish(job, "out")
			s.expectRerunMaps()
		})
	}
}

func TestASortSurvivesAJobTrackerThatIsCutOff(t *testing.T) {
	s := newSite(t, plainHost)
	job := s.start("out")
	heal := s.Isolate(s.master)
	s.awaitActive(0)
	heal()
	s.finish(job, "out")
	s.expectRecovery()
}
