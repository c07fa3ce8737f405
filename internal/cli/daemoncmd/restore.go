package daemoncmd

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/home"
	"github.com/muster-mr/muster/jobtracker"
	"github.com/muster-mr/muster/jobtracker/server"
)

// Restore returns "muster admin restore".
func Restore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in the store of a stopped JobTracker",
		Long: "Put a backup's jobs, credentials and history where the JobTracker with these settings keeps them. " +
			"Run it on that JobTracker's host, as its user, while no JobTracker runs.",
		Example: "  muster admin restore muster.backup && muster jobtracker",
		Args:    cobra.ExactArgs(1),
	}
	config := kit.ConfigFlag(cmd)
	force := cmd.Flags().Bool("force", false, "replace the state that is there")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := config.Load()
		if err != nil {
			return err
		}
		file, err := os.Open(args[0])
		if err != nil {
			return kit.Refuse(err)
		}
		defer file.Close()
		ctx, stop := kit.Interruptible(cmd.Context())
		defer stop()
		options := jobtracker.Options{Settings: settings, Dir: home.Dir(), Log: kit.NewLogger(cmd.ErrOrStderr(), settings.Log)}
		jobs, err := server.Restore(ctx, options, file, *force)
		if err != nil {
			return kit.Refuse(fmt.Errorf("cannot restore %s: %w", args[0], err))
		}
		return kit.Printf(cmd, "Restored the credentials, the history and %s. Start the JobTracker.\n", kit.Count(jobs, "unfinished job"))
	}
	return cmd
}
