package jobtracker

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/jobtracker/core"
)

// Settings returns the settings in force.
func (jt *JobTracker) Settings() (settings conf.Settings) {
	jt.stepQuietly(func(*core.Core) { settings = jt.settings })
	return settings
}

// Refresh reads the settings and the files that they name again. If any is bad, nothing changes.
func (jt *JobTracker) Refresh(ctx context.Context) (report api.Refresh, err error) {
	settings := jt.Settings()
	if jt.options.Reload != nil {
		settings, err = jt.options.Reload()
	}
	var config core.Config
	if err == nil {
		config, err = coreConfig(settings)
	}
	if err != nil {
		return report, refuse(core.Invalid, "the old settings stay: %v", err)
	}
	if err := jt.reconfigureScheduler(ctx, settings); err != nil {
		return report, refuse(core.Invalid, "the old settings stay: %v", err)
	}
	report.Warnings = slices.Clone(jt.Scheduler().SettingsWarnings)
	err = jt.serve(ctx, func(c *core.Core) error {
		if err := c.Reconfigure(config); err != nil {
			return err
		}
		if next, now := &settings.JobTracker, &jt.settings.JobTracker; next.Listen != now.Listen || next.Advertise != now.Advertise || next.TLS != now.TLS {
			report.Warnings = append(report.Warnings, "jobtracker.listen, advertise and [jobtracker.tls] take effect at the next start")
		}
		if !reflect.DeepEqual(settings.Failover, jt.settings.Failover) || settings.JobTracker.Store != jt.settings.JobTracker.Store {
			report.Warnings = append(report.Warnings, "jobtracker.store and [failover] take effect at the next start")
			settings.Failover, settings.JobTracker.Store = jt.settings.Failover, jt.settings.JobTracker.Store
		}
		jt.settings = settings
		return nil
	})
	if err == nil {
		jt.topology.use(settings.JobTracker.TopologyScript)
	}
	return report, err
}

func coreConfig(settings conf.Settings) (config core.Config, err error) {
	config = core.ConfigFrom(settings)
	if config.Include, err = readHosts(settings.JobTracker.IncludeFile); err == nil {
		config.Exclude, err = readHosts(settings.JobTracker.ExcludeFile)
	}
	return config, err
}

// readHosts reads names that are separated by white space or commas. # starts a comment.
func readHosts(path string) (hosts []string, err error) {
	if path == "" {
		return nil, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read a list of hosts: %w", err)
	}
	for line := range strings.Lines(string(conf.DecodeText(content))) {
		names, _, _ := strings.Cut(line, "#")
		hosts = append(hosts, strings.Fields(strings.ReplaceAll(names, ",", " "))...)
	}
	return hosts, nil
}
