package jobtracker

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/taskscheduler/model"
)

const (
	hostsPerCall  = 100
	scriptTimeout = 10 * time.Second
)

// topology asks the operator's script for the racks of hosts, once each.
type topology struct {
	log    logrus.FieldLogger
	mu     sync.Mutex
	script string
	known  map[string]string
}

// use sets the script and forgets its answers.
func (t *topology) use(script string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.script, t.known = script, map[string]string{}
}

// racks leaves out the hosts that it cannot place.
func (t *topology) racks(ctx context.Context, hosts []string) map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Hosts come from users' splits, and must not read as options.
	unknown := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return t.script == "" || t.known[host] != "" || strings.HasPrefix(host, "-")
	})
	for batch := range slices.Chunk(unknown, hostsPerCall) {
		if err := t.ask(ctx, batch); err != nil {
			t.log.WithError(err).Warnf("the topology script %s failed, so some hosts have no rack", t.script)
			break
		}
	}
	racks := make(map[string]string, len(hosts))
	for _, host := range hosts {
		racks[host] = t.known[host]
	}
	return racks
}

func (t *topology) ask(ctx context.Context, hosts []string) error {
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, t.script, hosts...)
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		return err
	}
	racks := strings.Fields(strings.ToValidUTF8(string(output), "?"))
	if len(racks) != len(hosts) {
		return fmt.Errorf("it printed %d racks for %d hosts", len(racks), len(hosts))
	}
	for i, host := range hosts {
		t.known[host] = racks[i]
	}
	return nil
}

// place returns the splits of a submission with the racks that the script knows.
func (t *topology) place(ctx context.Context, inputs []api.MapInput) []model.Split {
	hosts := map[string]bool{}
	for _, input := range inputs {
		for i, host := range input.Hosts {
			hosts[host], input.Hosts[i] = true, model.Intern(host)
		}
	}
	racks := t.racks(ctx, slices.Collect(maps.Keys(hosts)))
	splits := make([]model.Split, len(inputs))
	for i, input := range inputs {
		splits[i] = model.Split{Bytes: max(input.Bytes, 0), Hosts: input.Hosts}
		for _, host := range input.Hosts {
			if rack := racks[host]; rack != "" && !slices.Contains(splits[i].Racks, rack) {
				splits[i].Racks = append(splits[i].Racks, rack)
			}
		}
	}
	return splits
}
