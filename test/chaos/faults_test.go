//go:build chaos && linux

package chaos

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A fault strikes, and returns what ends it. It returns nil if it finds no victim. pick chooses among several.
type fault struct {
	name string
	// weight is its share of the draws.
	weight int
	// longest bounds how long it lasts.
	longest time.Duration
	strike  func(c *cluster, pick int) (heal func())
}

var faults = []fault{
	{"kill a JobTracker", 10, time.Second, func(c *cluster, pick int) func() { return kill(c.jobTrackers, pick) }},
	{"freeze a JobTracker", 10, 3 * time.Second, func(c *cluster, pick int) func() { return freeze(c.jobTrackers, pick) }},
	{"kill a tracker", 10, 2 * time.Second, func(c *cluster, pick int) func() { return kill(c.trackers, pick) }},
	{"freeze a tracker", 10, 4 * time.Second, func(c *cluster, pick int) func() { return freeze(c.trackers, pick) }},
	{"kill a worker", 10, 0, func(c *cluster, pick int) func() { return signalBelow(c.trackers, pick, syscall.SIGKILL) }},
	{"freeze a worker", 10, 3 * time.Second, func(c *cluster, pick int) func() { return signalBelow(c.trackers, pick, syscall.SIGSTOP) }},
	{"kill the plugin", 10, 0, func(c *cluster, pick int) func() { return signalBelow(c.jobTrackers, pick, syscall.SIGKILL) }},
	{"freeze the plugin", 10, 2 * time.Second, func(c *cluster, pick int) func() { return signalBelow(c.jobTrackers, pick, syscall.SIGSTOP) }},
}

func strikeOne(daemons []*daemon, pick int, strike, heal func(*daemon)) func() {
	d := daemons[pick%len(daemons)]
	if d.struck {
		return nil
	}
	strike(d)
	d.struck = true
	return func() {
		heal(d)
		d.struck = false
	}
}

func kill(daemons []*daemon, pick int) func() {
	return strikeOne(daemons, pick, func(d *daemon) {
		// Any other code than a signal's means that it had ended by itself.
		d.Kill()
		if d.Wait() != -1 && !d.turnedAway() {
			d.t.Errorf("%s had ended with %d:\n%s", d.args[0], d.Wait(), d.Output())
		}
	}, (*daemon).start)
}

func freeze(daemons []*daemon, pick int) func() {
	return strikeOne(daemons, pick, func(d *daemon) { d.Signal(syscall.SIGSTOP) }, func(d *daemon) { d.Signal(syscall.SIGCONT) })
}

// turnedAway reports whether a daemon has exited because of a fault at its start: a tracker that the JobTracker could
// not connect to, or a JobTracker whose shared folder stayed away or whose plugin was killed.
func (d *daemon) turnedAway() bool {
	if syscall.Kill(d.PID(), 0) == nil {
		return false
	}
	if d.Wait() == 2 {
		return strings.Contains(d.Output(), "JobTracker cannot reach")
	}
	return d.Wait() == 1 && (noStorage.MatchString(d.Output()) || strings.Contains(d.Output(), "did not start: its process ended (signal: killed)"))
}

func (c *cluster) restartTurnedAway() {
	for _, d := range slices.Concat(c.trackers, c.jobTrackers) {
		if !d.struck && d.turnedAway() {
			d.start()
		}
	}
}

// signalBelow signals a descendant of the daemons: a plugin, or a worker, its keeper or one of a task's commands.
func signalBelow(daemons []*daemon, pick int, signal syscall.Signal) func() {
	d := daemons[pick%len(daemons)]
	if d.struck {
		return nil
	}
	below := descendants(d.PID())
	if len(below) == 0 {
		return nil
	}
	chosen := below[pick/len(daemons)%len(below)]
	// The handle stays with this process, whoever gets its id later.
	victim, _ := os.FindProcess(int(chosen.Pid))
	if same, _ := chosen.IsRunning(); !same || victim.Signal(signal) != nil {
		return nil
	}
	return func() {
		_ = victim.Signal(syscall.SIGCONT)
		_ = victim.Release()
	}
}

// possibleFaults lists each fault of this run as often as its weight says.
func possibleFaults() (urn []fault) {
	all := faults
	for _, rig := range chosenRigs() {
		all = slices.Concat(all, rigFaults[rig])
	}
	for _, f := range all {
		urn = append(urn, slices.Repeat([]fault{f}, f.weight)...)
	}
	return urn
}

// longestLull bounds the time between two faults. It is below most faults' length, so they overlap.
const longestLull = 1200 * time.Millisecond

// torment causes faults, ends them all, and returns how many there were of each.
func (c *cluster) torment(random *rand.Rand, count int) map[string]int {
	type cure struct {
		at   time.Time
		heal func()
	}
	var cures []cure
	healUntil := func(end time.Time) {
		slices.SortFunc(cures, func(a, b cure) int { return a.at.Compare(b.at) })
		for ; len(cures) > 0 && cures[0].at.Before(end); cures = cures[1:] {
			time.Sleep(time.Until(cures[0].at))
			cures[0].heal()
		}
	}
	defer c.healing.Wait()
	defer healUntil(time.Now().Add(24 * time.Hour))
	urn, caused := possibleFaults(), map[string]int{}
	for count > 0 && !c.t.Failed() {
		f, pick, length, lull := urn[random.IntN(len(urn))], random.IntN(1<<20), random.Float64(), random.Float64()
		if heal := f.strike(c, pick); heal != nil {
			cures = append(cures, cure{time.Now().Add(time.Duration(length * float64(f.longest))), heal})
			caused[f.name]++
			count--
		}
		c.restartTurnedAway()
		next := time.Now().Add(time.Duration(lull * float64(longestLull)))
		healUntil(next)
		time.Sleep(time.Until(next))
	}
	return caused
}
