// Package jobcmd holds the "muster job" commands, which inspect and steer submitted jobs.
package jobcmd

import "github.com/spf13/cobra"

// New returns the "job" command, with more subcommands added to its own.
func New(more ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: "job", Short: "List, inspect, wait for and kill jobs"}
	cmd.AddCommand(more...)
	return cmd
}
