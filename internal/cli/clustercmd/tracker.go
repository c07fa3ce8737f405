// Package clustercmd holds the operator's commands: tracker, queue and admin.
package clustercmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/cli/kit"
)

// Tracker returns the "tracker" command.
func Tracker() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tracker",
		Short: "List, drain and resume TaskTrackers",
		Example: `  muster tracker list
  muster tracker drain --wait worker7 && ssh worker7 reboot`,
	}
	cmd.AddCommand(trackerList(), trackerDrain(), trackerResume())
	return cmd
}

func trackerList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List TaskTrackers with their state, use and version", Args: cobra.NoArgs}
	out := kit.JSONFlag(cmd)
	return kit.OnCluster(cmd, func(ctx context.Context, cluster *kit.Cluster, _ []string) error {
		trackers, err := cluster.Trackers(ctx)
		if err != nil {
			return err
		}
		return out.Print(trackers, func() error {
			table := kit.NewTable(cmd.OutOrStdout(), "TRACKER", "STATE", "HOST", "RACK", "USED", "FREE DISK", "VERSION", "LABELS", "REASON")
			for _, t := range trackers {
				if !t.Until.IsZero() {
					t.Reason += " (until " + kit.Moment(t.Until) + ")"
				}
				table.Row(t.Name, t.State, t.Host, t.Rack, usage(t.Used, t.Capacity), kit.Bytes(t.FreeDisk), t.Release,
					cmp.Or(strings.Join(t.Labels, ","), "-"), t.Reason)
			}
			return table.Flush()
		})
	})
}

func trackerDrain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain TRACKER",
		Short: "Give a tracker no more tasks",
		Long:  "Give a tracker no more tasks. Its attempts finish, and it serves its map output until no job needs it.",
		Args:  cobra.ExactArgs(1),
	}
	wait := cmd.Flags().Bool("wait", false, "return only when the tracker can be stopped without loss")
	return changeTracker(cmd, func(ctx context.Context, cluster *kit.Cluster, name string) (tracker api.Tracker, err error) {
		// The first call proves that the cluster is there; only the wait rides through a restart.
		if tracker, err = cluster.Drain(ctx, name, false); err != nil || !*wait {
			return tracker, err
		}
		err = cluster.Retry(ctx, func(warning string) { cmd.PrintErrln("Warning:", kit.Line(warning)) }, func(func()) error {
			tracker, err = cluster.Drain(ctx, name, true)
			return err
		})
		return tracker, err
	})
}

func trackerResume() *cobra.Command {
	cmd := &cobra.Command{Use: "resume TRACKER", Short: "Give a drained or excluded tracker tasks again", Args: cobra.ExactArgs(1)}
	return changeTracker(cmd, func(ctx context.Context, cluster *kit.Cluster, name string) (api.Tracker, error) {
		return cluster.Resume(ctx, name)
	})
}

func changeTracker(cmd *cobra.Command, change func(context.Context, *kit.Cluster, string) (api.Tracker, error)) *cobra.Command {
	out := kit.JSONFlag(cmd)
	return kit.OnCluster(cmd, func(ctx context.Context, cluster *kit.Cluster, args []string) error {
		if err := cluster.MustLast(); err != nil {
			return err
		}
		tracker, err := change(ctx, cluster, args[0])
		if err != nil {
			return err
		}
		return out.Print(tracker, func() error { return kit.Printf(cmd, "%s is %s\n", kit.Line(tracker.Name), tracker.State) })
	})
}

// usage writes how much of each resource is in use, such as "map_slots=1/4".
func usage(used, capacity api.Amounts) string {
	return join(capacity, func(name string) string { return fmt.Sprintf("%d/%d", used[name], capacity[name]) })
}

func amounts(a api.Amounts) string {
	return join(a, func(name string) string { return fmt.Sprint(a[name]) })
}

// join lists the resources of which there are any.
func join(a api.Amounts, figure func(name string) string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if a[name] != 0 {
			parts = append(parts, name+"="+figure(name))
		}
	}
	return cmp.Or(strings.Join(parts, ","), "-")
}
