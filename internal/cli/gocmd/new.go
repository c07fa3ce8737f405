package gocmd

import (
	"embed"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/scaffold"
)

//go:embed starter
var starter embed.FS

// New returns the subcommand of job that starts a Go job.
func New() *cobra.Command {
	return &cobra.Command{
		Use:     "new DIR",
		Short:   "Start a Go job in a new folder",
		Long:    "Write a Go module with a small job, its test and the source of this Muster's job API.",
		Example: "  muster job new myjob && cd myjob && go build && muster run ./myjob README.md counts",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := fs.Sub(starter, "starter")
			if err != nil {
				return err
			}
			name, err := scaffold.Write(args[0], files)
			if err != nil {
				return kit.Refuse(err)
			}
			return kit.Printf(cmd, "Wrote a job in %s. In that folder:\n  go test\n  go build\n  muster run ./%s README.md counts\n", kit.Line(args[0]), name)
		},
	}
}
