package taskscheduler_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/muster-mr/muster/"

// What a scheduler's author cannot import, neither the SDK nor a built-in scheduler may.
func TestImports(t *testing.T) {
	const sdk = `conf|taskscheduler(/model|/protocol|/protocol/pb)?`
	for packages, allowed := range map[string]string{
		"taskscheduler/model":        ``,
		"taskscheduler":              sdk,
		"taskscheduler/protocol/...": sdk,
		"plugins/...":                sdk + `|plugins/.*|taskscheduler/.*`,
	} {
		listed, err := exec.Command("go", "list", "-f", `{{join .Imports " "}}`, module+packages).Output()
		if err != nil || len(listed) == 0 {
			t.Fatalf("go list %s: %v", packages, err)
		}
		for dependency := range strings.FieldsSeq(string(listed)) {
			if own, ok := strings.CutPrefix(dependency, module); ok && !regexp.MustCompile("^("+allowed+")$").MatchString(own) {
				t.Errorf("%s imports %s", packages, own)
			}
		}
	}
}
