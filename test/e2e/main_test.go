// Package e2e tests the muster binary as its users run it.
package e2e

import (
	"testing"

	// The import ties Go's cache of test results to the sources of the binary.
	_ "github.com/muster-mr/muster/internal/cli"
	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestScripts(t *testing.T) {
	t.Parallel()
	harness.Scripts(t, "testdata")
}
