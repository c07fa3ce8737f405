package clustercmd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/tasktracker"
)

// systemWorkDir is the work folder of a root tracker whose own home other accounts cannot enter.
const systemWorkDir = "/var/cache/muster-tasktracker"

// TaskTracker returns "muster tasktracker".
func TaskTracker() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tasktracker",
		Short: "Run tasks on this host for a cluster",
		Long: `Run tasks on this host, for the cluster that --join names or else the one recorded in $MUSTER_HOME.
Flags override the [tasktracker] table of the settings. SIGHUP reloads the settings, and SIGTERM stops the
tracker; run "muster tracker drain --wait" first to let its work finish.`,
		Example: `  muster tasktracker --join TOKEN
  muster tasktracker --join join.token --rack /rack2 --labels ssd --map-slots 16
  srun muster tasktracker --join TOKEN --work-dir /tmp/muster --idle-exit 5m`,
		Args: cobra.NoArgs,
	}
	config := cmdutil.ConfigFlag(cmd)
	token := cmd.Flags().String("join", "", "the JobTracker's join token, or a file that holds it: `TOKEN|FILE` (default $"+tasktracker.JoinEnv+")")
	override := trackerFlags(cmd.Flags())
	load := func() (conf.Settings, error) {
		settings, err := config.Load()
		override(&settings.TaskTracker)
		return settings, cmp.Or(err, cmdutil.Refuse(checkOverrides(settings.TaskTracker)))
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		abortOnCrash()
		settings, err := load()
		if err != nil {
			return err
		}
		join := cmp.Or(*token, os.Getenv(tasktracker.JoinEnv))
		endpoint, err := endpointToJoin(join)
		if err != nil {
			return cmdutil.Refuse(err)
		}
		ctx, stop := cmdutil.Interruptible(cmd.Context())
		defer stop()
		log, flush := daemonLog(cmd.ErrOrStderr(), settings.Log)
		defer flush()
		return runTracker(ctx, tasktracker.Options{
			Settings: settings.TaskTracker, Endpoint: endpoint, Access: accessFor(join), Reload: trackerReloads(ctx, load, log), Log: log,
		})
	}
	return cmd
}

// accessFor decides whose jobs a tracker takes. A task that runs under the tracker's account can read the tracker's
// token, which is an admin's without --join. So only a joined root tracker, which changes accounts, takes everyone's.
func accessFor(join string) tasktracker.Access {
	if join != "" && os.Geteuid() == 0 {
		return tasktracker.Isolated
	}
	return tasktracker.Restricted
}

// trackerReloads delivers the settings at each SIGHUP. A bad file changes nothing.
func trackerReloads(ctx context.Context, load func() (conf.Settings, error), log logrus.FieldLogger) <-chan conf.TaskTracker {
	hangups, reloads := catchHangups(), make(chan conf.TaskTracker)
	go func() {
		for range hangups {
			settings, err := load()
			if err != nil {
				log.Errorf("keeping the old settings: %v", err)
				continue
			}
			select {
			case reloads <- settings.TaskTracker:
			case <-ctx.Done():
				return
			}
		}
	}()
	return reloads
}

// runTracker takes the first numbered folder that no other tracker has, which gives each tracker on a host a
// name of its own, and a restarted one its old name.
func runTracker(ctx context.Context, options tasktracker.Options) error {
	work := cmp.Or(options.Settings.WorkDir, filepath.Join(client.HomeDir(), "trackers"))
	if options.Settings.WorkDir == "" {
		if err := os.MkdirAll(client.HomeDir(), 0o700); err != nil {
			return err
		}
	}
	if options.Access == tasktracker.Isolated {
		syscall.Umask(0o022) // Other accounts must be able to reach their files.
		if options.Settings.WorkDir == "" && !tasktracker.OthersCanReach(work) {
			work = systemWorkDir
		}
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	// Hosts may share a home folder without seeing each other's locks, so each has a folder of its own.
	work = filepath.Join(work, hostname)
	options.CacheDir, options.LogDir = filepath.Join(work, "cache"), filepath.Join(work, "logs")
	for n := 1; ; n++ {
		options.Dir = filepath.Join(work, strconv.Itoa(n))
		err := tasktracker.Run(ctx, options)
		if errors.Is(err, tasktracker.ErrRefused) {
			return cmdutil.Refuse(err)
		}
		if !errors.Is(err, folder.ErrHeld) {
			return err
		}
	}
}
