package schedulertest

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/muster-mr/muster/internal/base/syntax"
)

// RunScenarios runs the text scenarios of a file, or of each file in a folder, as subtests.
// `go test -rewrite` fills in the expected output.
//
// A scenario is a series of commands. Each has a line of arguments, perhaps some lines of input, a line
// "----", what the command prints and then what [Cluster.Log] has gained ("ok" if nothing), and a blank line.
// Input cannot hold blank lines. Any command takes "brief", which counts similar lines, and "quiet", which drops them.
//
//	cluster [model=typed|untyped|resources] [slot-memory=MB] [min-memory=MB] [max-memory=MB] [max-cores=N]
//	        [heartbeat-only] [heartbeats=TIME] [expiry=TIME] [lazy-kills] [file=NAME]
//	                                  starts afresh; the input is the scheduler's settings
//	reload [file=NAME]                the input is the scheduler's new settings
//	declare                           the input is the [queues.NAME] tables of muster.toml
//	resync                            replaces the scheduler
//	trackers [COUNT] [name=] [host=] [rack=] [labels=(A,B)] CAPACITY
//	resize TRACKER CAPACITY           CAPACITY is any of map=N reduce=N slots=N memory=MB cores=N named=(gpu=N)
//	lose|disconnect|reconnect|restart|drain|resume TRACKER...
//	heartbeat [TRACKER...] [times=N]  from each in turn; from all if none is named
//	advance TIME
//	run [limit=TIME]                  advances until all jobs have finished
//	submit [COUNT] [maps=N] [reduces=N] [user=] [groups=(A,B)] [admin] [queue=] [priority=] [time=TIME] [commits]
//	       [hosts=(H1+H2,H3)] [memory=MB] [cores=N] [labels=(A,B)] [slow-start=SHARE] [speculate] [ANY.PROPERTY=VALUE]
//	priority JOB PRIORITY
//	kill-job JOB...
//	finish|fail ATTEMPTS [later]      "later" keeps the report for the tracker's next heartbeat
//	storage away|back [TRACKER...]    while it is away, attempts there that would finish end without it
//	kill ATTEMPTS
//	progress ATTEMPTS to=FRACTION [later]
//	produce ATTEMPTS [digest=N] [output=MB]       finishes maps with an output of that checksum and size
//	complain ATTEMPTS about=ATTEMPT [gone]        reduces cannot fetch a map's output
//	vanish ATTEMPTS                               as if their launch had never arrived
//	report [TRACKER...] [disk=MB] [unhealthy=WORD]
//	permit [include=(A,B)] [exclude=(A,B)]
//	safe-mode enter|leave
//	counters [JOB...] | jobs [JOB...] | tasks JOB... | running [TRACKER...] | queues [QUEUE...] | why JOB...
//
// ATTEMPTS selects running attempts: J1.m0, J1.r2.1, all maps as J1.m, or all of a job as J1; none means all.
// Narrow it with on=TRACKER and count=N, which takes the oldest.
func RunScenarios(t *testing.T, path string, scheduler Scheduler) {
	t.Helper()
	datadriven.Walk(t, path, func(t *testing.T, path string) {
		s := &scenario{scheduler: scheduler}
		saved, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// The library reads only plain UTF-8, and can rewrite only a file that it opens itself.
		if text := syntax.DecodeText(saved); !bytes.Equal(text, saved) {
			if flag.Lookup("rewrite").Value.String() != "true" {
				datadriven.RunTestFromString(t, string(text), s.execute)
				return
			}
			if err := os.WriteFile(path, text, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		datadriven.RunTest(t, path, s.execute)
	})
}

// scenario is the state of one file. Its cluster reports failures at the command being run.
type scenario struct {
	*Cluster
	scheduler Scheduler
	place     place
	out       strings.Builder
}

// commands holds the scenario language.
var commands = map[string]func(*scenario, *arguments){
	"cluster": (*scenario).cluster, "reload": (*scenario).reload, "declare": (*scenario).declare,
	"resync":   func(s *scenario, _ *arguments) { s.Resync() },
	"trackers": (*scenario).addTrackers, "resize": (*scenario).resize, "heartbeat": (*scenario).heartbeat,
	"lose": onTrackers((*Cluster).Lose), "disconnect": onTrackers((*Cluster).Disconnect), "reconnect": onTrackers((*Cluster).Reconnect),
	"restart": onTrackers((*Cluster).Restart), "drain": onTrackers((*Cluster).Drain), "resume": onTrackers((*Cluster).Resume),
	"advance": (*scenario).advance,
	"run":     func(s *scenario, a *arguments) { s.RunJobs(cmp.Or(a.duration("limit"), time.Hour)) },
	"submit":  (*scenario).submit, "priority": (*scenario).priority, "kill-job": (*scenario).killJobs,
	"finish": (*scenario).finish, "fail": (*scenario).fail, "progress": (*scenario).progress,
	"kill":    func(s *scenario, a *arguments) { s.Kill(s.attempts(a)...) },
	"produce": (*scenario).produce, "complain": (*scenario).complain, "vanish": (*scenario).vanish, "report": (*scenario).report,
	"storage": (*scenario).storage, "permit": (*scenario).permit, "safe-mode": (*scenario).safeMode, "counters": (*scenario).printCounters,
	"jobs": (*scenario).printJobs, "tasks": (*scenario).printTasks, "running": (*scenario).printRunning,
	"queues": (*scenario).printQueues, "why": (*scenario).printWhy,
}

func (s *scenario) execute(t *testing.T, data *datadriven.TestData) string {
	s.place = place{t, data.Pos}
	command := commands[data.Cmd]
	if command == nil {
		s.place.Fatalf("there is no command %q: see the documentation of RunScenarios", data.Cmd)
	}
	if s.Cluster == nil && data.Cmd != "cluster" {
		s.Cluster = New(&s.place, s.scheduler, Options{})
	}
	a := newArguments(&s.place, data)
	brief, quiet := a.flag("brief"), a.flag("quiet")
	s.out.Reset()
	command(s, a)
	a.requireAllUsed()
	entries := s.takeEntries()
	switch {
	case brief:
		s.printSummary(entries)
	case !quiet:
		s.printEntries(entries, data.Cmd == "advance" || data.Cmd == "run")
	}
	return cmp.Or(s.out.String(), "ok\n")
}

func (s *scenario) printf(format string, args ...any) { fmt.Fprintf(&s.out, format+"\n", args...) }

func (s *scenario) printEntries(entries []logEntry, timed bool) {
	for _, h := range entries {
		if timed {
			s.printf("[%s] %s", h.at, h.text)
		} else {
			s.printf("%s", h.text)
		}
	}
}

func (s *scenario) printSummary(entries []logEntry) {
	counts := map[string]int{}
	for _, h := range entries {
		counts[h.summary]++
	}
	for _, h := range entries {
		if n := counts[h.summary]; n == 1 {
			s.printf("%s", h.summary)
		} else if n > 1 {
			s.printf("%s x%d", h.summary, n)
		}
		delete(counts, h.summary)
	}
}

// place is a [T] whose failures name a line of a scenario.
type place struct {
	*testing.T
	position string
}

func (p *place) Fatalf(format string, args ...any) {
	p.Helper()
	p.T.Fatalf("%s: %s", p.position, fmt.Sprintf(format, args...))
}
