package schedulercmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/cli/kit"
	"github.com/muster-mr/muster/internal/schedcheck"
	"github.com/muster-mr/muster/internal/virtual"
)

type conformance struct {
	Scheduler string       `json:"scheduler"`
	Passed    int          `json:"passed"`
	Failed    int          `json:"failed"`
	Cases     []caseResult `json:"cases"`
}

type caseResult struct {
	Name  string `json:"name"`
	Fault string `json:"fault,omitempty"`
}

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test SCHEDULER",
		Short: "Check that a scheduler finishes every job, proposes nothing invalid and survives faults",
		Long: `Runs a scheduler's real process against the JobTracker's core on virtual clusters, under every slot
model, with failures, lost trackers and resyncs. Any policy can pass.

` + candidateHelp,
		Example: `  muster scheduler test ./myscheduler
  muster scheduler test fair=fair.toml --run resync`,
		Args: cobra.ExactArgs(1),
	}
	out := kit.JSONFlag(cmd)
	only := cmd.Flags().String("run", "", "run only the cases whose names contain `TEXT`")
	return onCandidates(cmd, func(ctx context.Context, _ conf.Settings, candidates []candidate) error {
		result, err := conform(ctx, cmd, candidates[0], *only, func(c caseResult) {
			if !out.JSON && c.Fault == "" {
				fmt.Fprintf(cmd.OutOrStdout(), "ok    %s\n", c.Name)
			} else if !out.JSON {
				fmt.Fprintf(cmd.OutOrStdout(), "FAIL  %s: %s\n", c.Name, kit.Text(c.Fault))
			}
		})
		if err != nil {
			return err
		}
		err = out.Print(result, func() error {
			return kit.Printf(cmd, "%s passed %d of %s\n", kit.Line(result.Scheduler), result.Passed, kit.Count(len(result.Cases), "case"))
		})
		if err == nil && result.Failed > 0 {
			return &kit.ExitError{Code: kit.ExitFailed}
		}
		return err
	})
}

// conform gives up on a scheduler that does not even start.
func conform(ctx context.Context, cmd *cobra.Command, c candidate, only string, each func(caseResult)) (conformance, error) {
	result := conformance{Scheduler: c.name}
	var startErr error
	subject := schedcheck.Subject{Settings: c.settings, Start: func() (running virtual.Running, _ error) {
		running, startErr = c.start(ctx, cmd.ErrOrStderr())
		return running, startErr
	}}
	for _, test := range schedcheck.Cases() {
		if !strings.Contains(test.Name, strings.ToLower(only)) {
			continue
		}
		one := caseResult{Name: test.Name}
		if err := test.Run(subject); startErr != nil || ctx.Err() != nil {
			return result, err
		} else if err != nil {
			one.Fault = err.Error()
			result.Failed++
		}
		each(one)
		result.Cases = append(result.Cases, one)
	}
	if result.Passed = len(result.Cases) - result.Failed; len(result.Cases) == 0 {
		return result, kit.Refusef("no case's name contains %q: run without --run to see them all", only)
	}
	return result, nil
}
