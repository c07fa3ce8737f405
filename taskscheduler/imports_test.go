package taskscheduler_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/muster-mr/muster/"

// What a scheduler author cannot import, neither the SDK nor a built-in scheduler may depend on.
func TestDependencies(t *testing.T) {
	const sdk = `conf|taskscheduler(/model|/protocol|/protocol/pb)?`
	for packages, allowed := range map[string]string{
		"taskscheduler/model": `taskscheduler/model`,
		"taskscheduler":       sdk,
		"plugins/...":         sdk + `|plugins/.*|taskscheduler/.*`,
	} {
		listed, err := exec.Command("go", "list", "-deps", module+packages).Output()
		if err != nil || !strings.Contains(string(listed), module) {
			t.Fatalf("go list %s: %v", packages, err)
		}
		for dependency := range strings.FieldsSeq(string(listed)) {
			if own, ok := strings.CutPrefix(dependency, module); ok && !regexp.MustCompile("^("+allowed+")$").MatchString(own) {
				t.Errorf("%s depends on %s", packages, own)
			}
		}
	}
}
