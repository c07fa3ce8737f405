package schedulercmd

import (
	"embed"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/scaffold"
)

//go:embed starter
var starter embed.FS

func newCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "new DIR",
		Short:   "Start a scheduler in a new folder",
		Long:    "Write a Go module with a working scheduler, its tests and the source of this Muster's scheduler SDK.",
		Example: "  muster scheduler new mine && cd mine && go build && muster scheduler test ./mine",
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
			return kit.Printf(cmd, "Wrote a scheduler in %s. In that folder:\n  go test\n  go build\n  muster scheduler test ./%[2]s\n  muster dev --scheduler ./%[2]s\n",
				kit.Line(args[0]), name)
		},
	}
}
