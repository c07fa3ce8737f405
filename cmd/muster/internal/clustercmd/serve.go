package clustercmd

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/heap"
	"github.com/muster-mr/muster/internal/exec/proctree"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/jobtracker"
	"github.com/muster-mr/muster/jobtracker/pluginhost"
)

// jobTrackerFlags defines the flags of a command that runs a JobTracker, and returns what reads them and the settings.
// adjust is applied last. The command calls flush as it ends, to write out the log.
func jobTrackerFlags(cmd *cobra.Command, adjust func(*conf.JobTracker)) func() (_ jobtracker.Options, flush func(), _ error) {
	config, flags := cmdutil.ConfigFlag(cmd), cmd.Flags()
	listen := flags.String("listen", "", "serve on `HOST:PORT` (default "+conf.DefaultSettings().JobTracker.Listen+")")
	scheduler := flags.String("scheduler", "", "run the scheduler `NAME|PATH` (default fifo)")
	schedulerSettings := flags.String("scheduler-settings", "", "give the scheduler the settings in `FILE`")
	load := func() (conf.Settings, error) {
		settings, err := config.Load()
		if *listen != "" {
			settings.JobTracker.Listen = *listen
		}
		named := &settings.Scheduler
		if *scheduler != "" && *scheduler != named.Name {
			// If the file names another scheduler, the file's scheduler settings were written for that one.
			if named.Name != conf.DefaultSettings().Scheduler.Name {
				named.Settings = ""
			}
			named.Name = *scheduler
		}
		if *schedulerSettings != "" {
			settings.Scheduler.Settings = *schedulerSettings
		}
		adjust(&settings.JobTracker)
		return settings, err
	}
	return func() (jobtracker.Options, func(), error) {
		abortOnCrash()
		heap.ForModel()
		proctree.SealDescriptors()
		settings, err := load()
		log, flush := daemonLog(cmd.ErrOrStderr(), settings.Log)
		return jobtracker.Options{Settings: settings, Reload: load, Dir: client.HomeDir(), Log: log}, flush, err
	}
}

// abortOnCrash makes a panic or a fatal error end the daemon by SIGABRT. Go's own exit code for those is 2, which
// tells a service manager that the daemon has refused to start, and that a restart is useless.
func abortOnCrash() { debug.SetTraceback("crash") }

// passingTroubles are the causes of a failed start that may end without any change to the settings.
var passingTroubles = []error{
	storage.ErrUnavailable, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.ETIMEDOUT, syscall.EHOSTUNREACH, syscall.ENETUNREACH,
	syscall.EADDRNOTAVAIL, syscall.EIO, syscall.ESTALE, syscall.ENOTCONN, syscall.ENOSPC, syscall.EDQUOT, pluginhost.ErrKilled,
}

// failedStart makes a refusal of the error with which a JobTracker did not start, unless a later start may succeed.
func failedStart(err error) error {
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	if isLookup && lookup.Temporary() || slices.ContainsFunc(passingTroubles, func(trouble error) bool { return errors.Is(err, trouble) }) {
		return &cmdutil.ExitError{Code: cmdutil.ExitFailed, Err: err}
	}
	return cmdutil.Refuse(err)
}

// catchHangups must be called before the daemon says that it is ready. Until then a SIGHUP would end the process.
func catchHangups() chan os.Signal {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return hangups
}

// serveUntilDone reloads the settings at each SIGHUP, and then calls reloaded.
func serveUntilDone(ctx context.Context, server *jobtracker.Server, hangups <-chan os.Signal, options jobtracker.Options, reloaded func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-server.Done():
			return
		case <-hangups:
			if jt := server.Leader(); jt == nil {
				options.Log.Info("a standby reads its settings again when it is elected")
			} else if warnings, err := jt.Refresh(ctx); err != nil {
				options.Log.Error(err)
			} else {
				options.Log.WithField("warnings", warnings).Info("settings reloaded")
			}
			reloaded()
		}
	}
}
