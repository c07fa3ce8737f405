// Package clustercmd holds the commands that look after a running cluster and the way in to it: tracker, queue,
// admin, token, login and ui.
package clustercmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/cli/kit"
)

// onLasting is [kit.OnCluster] for a cluster that outlives the command.
func onLasting(cmd *cobra.Command, run func(context.Context, *kit.Cluster, []string) error) *cobra.Command {
	return kit.OnCluster(cmd, func(ctx context.Context, cluster *kit.Cluster, args []string) error {
		if err := cluster.MustLast(); err != nil {
			return err
		}
		return run(ctx, cluster, args)
	})
}

// warner returns what prints a command's warnings.
func warner(cmd *cobra.Command) func(string) {
	return func(warning string) { cmd.PrintErrln("Warning:", kit.Line(warning)) }
}
