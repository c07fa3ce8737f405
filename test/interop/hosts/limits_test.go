//go:build interop && linux

package hosts_test

import (
	"fmt"
	"testing"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

func TestASortSurvivesDisksThatFillWhileItRuns(t *testing.T) {
	disks := map[*servers.Host]*servers.Disk{}
	s := newSite(t, func(h *servers.Host) {
		disks[h] = h.AddDisk(100)
		if h.Name == "master" {
			h.Home = disks[h].Dir
			return
		}
		h.Write(h.Home+"/muster.toml", "[tasktracker]\nmin_free_mb = 30\ncheck_interval = '1s'\n")
		h.Shell(`ln -s "$1" work`, disks[h].Dir)
	})

	t.Log("one tracker's disk stays full")
	job := s.start("one")
	victim, _ := s.holderOfAMap()
	heal := disks[victim].Fill()
	s.finish(job, "one")
	heal()
	s.awaitActive(3)

	t.Log("every tracker's disk is full for a while")
	job = s.start("all", "-D", "mapreduce.map.maxattempts=1")
	var cures []func()
	for _, worker := range s.workers {
		cures = append(cures, disks[worker].Fill())
	}
	s.release()
	s.awaitActive(0)
	for _, heal := range cures {
		heal()
	}
	s.finish(job, "all")

	t.Log("the JobTracker's disk stays full")
	job = s.start("master")
	heal = disks[s.master].Fill()
	s.finish(job, "master")
	heal()
	s.expectRecovery()
}

func TestTrackersLiveWithinTheirCgroupsMemory(t *testing.T) {
	var groups []*servers.Cgroup
	s := newSite(t, func(h *servers.Host) { groups = append(groups, h.LimitMemory(400)) })

	job := s.start("out")
	s.Write("line", "line\n")
	hog := s.Try("streaming", "-input", "line", "-output", "hog", "-numReduceTasks", "0", "-D", "mapreduce.map.maxattempts=2",
		"-mapper", `awk '{ for (s = $0; length(s) < 1e9; ) s = s s }'`)
	if failure := s.status().Failure; hog.Code != 1 || failure == nil || failure.Cause != mr.CauseMemory {
		t.Errorf("a task that outgrew the limit gave %+v and %+v", hog, failure)
	}
	kills := 0
	for _, group := range groups {
		kills += group.Kills()
	}
	if kills < 2 {
		t.Errorf("the kernel killed %d processes", kills)
	}
	s.finish(job, "out")
	s.expectRecovery()
}

func TestATrackerSeesTheLimitOfACgroupAboveItsOwn(t *testing.T) {
	for name, limit := range map[string]func(*servers.Host){
		"v1": func(h *servers.Host) { h.LimitMemory(500) },
		// A kernel gives the memory controller to only one version, so plain files stand in for this one.
		"v2": func(h *servers.Host) {
			for dir, limit := range map[string]any{"slurm": 900 << 20, "slurm/job": 500 << 20, "slurm/job/step": "max"} {
				h.Write("tree/"+dir+"/memory.max", fmt.Sprintln(limit))
			}
			h.Write("cgroup", "0::/slurm/job/step\n")
			h.Write("mountinfo", "30 20 0:26 / "+h.Path("tree")+" rw - cgroup2 cgroup2 rw\n")
			h.Prefix = append(h.Prefix, "sh", "-ec", `for f in cgroup mountinfo; do mount --bind $f /proc/$$/$f; done; exec "$@"`, "sh")
		},
	} {
		t.Run(name, func(t *testing.T) {
			admin, h := harness.New(t), servers.NewHost(t)
			admin.Write(admin.Home+"/muster.toml", "[slots]\nmodel = 'resources'\n")
			limit(h)
			h.Start(joinCommand(admin.JobTracker().JoinToken, "limited")...).Await("joined")
			if offer := harness.JSON[[]api.Tracker](admin, "tracker", "list")[0].Capacity; offer["memory_mb"] != 400 {
				t.Errorf("under a limit of 500 MB the tracker offers %v", offer)
			}
		})
	}
}
