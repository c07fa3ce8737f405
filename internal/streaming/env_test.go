package streaming

import (
	"io"
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/job"
	"github.com/muster-mr/muster/internal/task"
)

func TestSecretsStayOutOfTheEnvironment(t *testing.T) {
	j := &task.Job{Spec: job.Spec{Nonce: "hush", Secrets: map[string]string{"key": "hush"}}, ShuffleSecret: "hush"}
	if env := strings.Join(environment(j, identity{}, "", io.Discard), "\n"); strings.Contains(env, "hush") {
		t.Fatal(env)
	}
}
