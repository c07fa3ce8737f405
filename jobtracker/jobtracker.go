// Package jobtracker is the master: the shell that gives the pure core its clock, its trackers' connections,
// its scheduler process and its history. Its methods are what the HTTP API and the web UI serve.
package jobtracker

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/pluginhost"
	"github.com/muster-mr/muster/jobtracker/blobs"
	"github.com/muster-mr/muster/jobtracker/core"
	"github.com/muster-mr/muster/jobtracker/history"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// Options describe a JobTracker.
type Options struct {
	Settings conf.Settings
	// Reload, if set, reads the settings again.
	Reload func() (conf.Settings, error)
	// Dir holds the history and the blobs.
	Dir string
	// Embedded means that the JobTracker serves one command, and shares Dir with others that do.
	Embedded bool
	// SharedLogs means that all trackers, past ones too, write their logs to one folder.
	SharedLogs bool
	Log        logrus.FieldLogger
}

// JobTracker is a running master.
type JobTracker struct {
	options    Options
	log        logrus.FieldLogger
	clusterID  string
	started    time.Time
	blobs      blobs.Store
	history    *history.History
	scheduler  *pluginhost.Supervisor
	topology   *topology
	toTrackers *http.Transport
	stop       context.CancelFunc
	stopped    <-chan struct{}
	background sync.WaitGroup

	// mu is the core's one owner. Take it only through step.
	mu       sync.Mutex
	core     *core.Core
	settings conf.Settings
	jobs     map[model.JobID]*activeJob
	links    map[*core.Link]*connection
	rounds   rounds
	// onJoin is closed when the next tracker connects.
	onJoin []chan struct{}
	// alarm calls the core at alarmAt.
	alarm   *time.Timer
	alarmAt time.Time
}

// Start returns a JobTracker whose scheduler is still starting: see [JobTracker.Ready].
func Start(options Options) (*JobTracker, error) {
	config, err := coreConfig(options.Settings)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	jt := &JobTracker{
		options: options, log: options.Log, clusterID: rand.Text(), started: time.Now(), stop: stop, stopped: ctx.Done(),
		blobs: blobs.Folder(filepath.Join(options.Dir, "blobs")), history: history.Open(filepath.Join(options.Dir, "history"), options.Log),
		topology: &topology{log: options.Log}, toTrackers: &http.Transport{ResponseHeaderTimeout: 10 * time.Second, IdleConnTimeout: time.Minute}, settings: options.Settings,
		jobs: map[model.JobID]*activeJob{}, links: map[*core.Link]*connection{}, alarm: time.NewTimer(0),
	}
	jt.topology.use(options.Settings.JobTracker.TopologyScript)
	jt.core = core.New(config, jt.now(), nil)
	jt.rounds = rounds{jt: jt, news: make(chan struct{}, 1)}
	jt.scheduler = pluginhost.NewSupervisor(jt.schedulerConfig(options.Settings), pluginhost.Choice{}, &jt.rounds, jt.log)
	jt.background.Go(func() { jt.scheduler.Run(ctx) })
	jt.background.Go(func() { jt.keepTime(ctx) })
	jt.background.Go(func() { jt.keepHouse(ctx) })
	return jt, nil
}

// Ready waits for the scheduler, and returns why it could not start.
func (jt *JobTracker) Ready() error { return jt.scheduler.Started() }

// Close hangs up on the trackers and ends the scheduler.
func (jt *JobTracker) Close() {
	jt.stop()
	jt.step(func(*core.Core) {
		for _, c := range jt.links {
			c.hangUp()
		}
	})
	jt.background.Wait()
	jt.history.Close()
	jt.toTrackers.CloseIdleConnections()
}

// Blobs returns the store of shipped files.
func (jt *JobTracker) Blobs() blobs.Store { return jt.blobs }

// now never jumps, whatever happens to the wall clock, and has no monotonic part, which events cannot carry.
func (jt *JobTracker) now() time.Time {
	return time.Unix(0, jt.started.UnixNano()+int64(time.Since(jt.started)))
}

func (jt *JobTracker) keepTime(ctx context.Context) {
	for {
		select {
		case <-jt.alarm.C:
			jt.step(func(*core.Core) { jt.alarmAt = time.Time{} })
		case <-ctx.Done():
			return
		}
	}
}
