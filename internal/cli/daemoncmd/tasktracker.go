package daemoncmd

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
	"github.com/spf13/pflag"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/folder"
	"github.com/muster-mr/muster/internal/home"
	"github.com/muster-mr/muster/tasktracker"
	"github.com/muster-mr/muster/tasktracker/account"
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
	config := kit.ConfigFlag(cmd)
	token := cmd.Flags().String("join", "", "the JobTracker's join token, or a file that holds it: `TOKEN|FILE` (default $"+tasktracker.JoinEnv+")")
	override := trackerFlags(cmd.Flags())
	load := func() (conf.Settings, error) {
		settings, err := config.Load()
		override(&settings.TaskTracker)
		return settings, err
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := load()
		if err != nil {
			return err
		}
		join := cmp.Or(*token, os.Getenv(tasktracker.JoinEnv))
		endpoint, err := endpointToJoin(join)
		if err != nil {
			return kit.Refuse(err)
		}
		ctx, stop := kit.Interruptible(cmd.Context())
		defer stop()
		log := kit.NewLogger(cmd.ErrOrStderr(), settings.Log)
		return runTracker(ctx, tasktracker.Options{
			Settings: settings.TaskTracker, Endpoint: endpoint, Access: accessFor(join), Reload: trackerReloads(ctx, load, log), Log: log,
		})
	}
	return cmd
}

// accessFor never opens a tracker to everyone: a task under its account can read its token, which without --join is an admin's.
func accessFor(join string) tasktracker.Access {
	if join != "" && os.Geteuid() == 0 {
		return tasktracker.Isolated
	}
	return tasktracker.Restricted
}

// trackerFlags defines the flags that stand for settings, and returns what applies those that were given.
func trackerFlags(flags *pflag.FlagSet) func(*conf.TaskTracker) {
	type settings = conf.TaskTracker
	overrides := map[string]func(*settings){}
	text := func(name, help string, field func(*settings) *string) {
		value := flags.String(name, "", help)
		overrides[name] = func(s *settings) { *field(s) = *value }
	}
	list := func(name, help string, field func(*settings) *[]string) {
		value := flags.StringSlice(name, nil, help)
		overrides[name] = func(s *settings) { *field(s) = *value }
	}
	count := func(name, help string, field func(*settings) **int) {
		value := flags.Uint32(name, 0, help)
		overrides[name] = func(s *settings) { *field(s) = new(int(*value)) }
	}
	text("name", "the tracker's unique `NAME` (default: the host name and a suffix)", func(s *settings) *string { return &s.Name })
	text("host", "the `HOST` that data locality goes by (default: the host name)", func(s *settings) *string { return &s.Host })
	text("rack", "the `RACK`, such as /rack1 (default: ask the topology script)", func(s *settings) *string { return &s.Rack })
	text("listen", "serve map output and logs on `HOST:PORT` (default: a free port facing the JobTracker)", func(s *settings) *string { return &s.Listen })
	text("advertise", "the `HOST[:PORT]` by which others reach it, if that differs", func(s *settings) *string { return &s.Advertise })
	text("work-dir", "keep cache, logs and scratch files in `DIR` (default $MUSTER_HOME/trackers)", func(s *settings) *string { return &s.WorkDir })
	list("scratch-dirs", "spread scratch files over these `DIRS`", func(s *settings) *[]string { return &s.ScratchDirs })
	list("labels", "the `LABELS` that jobs may ask for", func(s *settings) *[]string { return &s.Labels })
	list("users", "take the jobs of these `USERS` besides admins', unless root and joined", func(s *settings) *[]string { return &s.Users })
	count("map-slots", "run `N` maps at once (default: one for each core)", func(s *settings) **int { return &s.MapSlots })
	count("reduce-slots", "run `N` reduces at once (default: one for each core)", func(s *settings) **int { return &s.ReduceSlots })
	count("slots", "run `N` tasks at once under the untyped slot model", func(s *settings) **int { return &s.Slots })
	idleExit := flags.Duration("idle-exit", 0, "exit once no job has needed the tracker for `TIME`")
	overrides["idle-exit"] = func(s *settings) { s.IdleExit.Duration = *idleExit }
	allowRoot := flags.Bool("allow-root", false, "when root, run root's own jobs too")
	overrides["allow-root"] = func(s *settings) { s.AllowRoot = *allowRoot }
	return func(s *settings) {
		for name, override := range overrides {
			if flags.Changed(name) {
				override(s)
			}
		}
	}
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
	work := cmp.Or(options.Settings.WorkDir, filepath.Join(home.Dir(), "trackers"))
	if options.Settings.WorkDir == "" {
		if err := os.MkdirAll(home.Dir(), 0o700); err != nil {
			return err
		}
	}
	if options.Access == tasktracker.Isolated {
		syscall.Umask(0o022) // Other accounts must be able to reach their files.
		if options.Settings.WorkDir == "" && account.Barrier(work) != "" {
			work = systemWorkDir
		}
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	// Hosts may share a home folder, but not their locks.
	work = filepath.Join(work, hostname)
	options.CacheDir, options.LogDir = filepath.Join(work, "cache"), filepath.Join(work, "logs")
	for n := 1; ; n++ {
		options.Dir = filepath.Join(work, strconv.Itoa(n))
		if err := tasktracker.Run(ctx, options); errors.Is(err, tasktracker.ErrRefused) {
			return kit.Refuse(err)
		} else if !errors.Is(err, folder.ErrHeld) {
			return err
		}
	}
}
