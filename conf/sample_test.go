package conf

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// loadSample loads muster.toml with the commented settings that match a pattern switched on.
func loadSample(t *testing.T, uncomment string) (Settings, string) {
	sample, err := os.ReadFile("muster.toml")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "muster.toml")
	if err := os.WriteFile(path, regexp.MustCompile(uncomment).ReplaceAll(sample, []byte("$1")), 0o600); err != nil {
		t.Fatal(err)
	}
	settings, err := LoadSettings(path)
	if err != nil {
		t.Fatal(err)
	}
	return settings, path
}

func TestSampleShowsTheDefaults(t *testing.T) {
	settings, _ := loadSample(t, `(?m)^#([^ \n][^#\n]*)$`)
	if diff := cmp.Diff(DefaultSettings(), settings, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("muster.toml differs from the defaults on lines that do not end in \"# example\":\n%s", diff)
	}
}

func TestSampleShowsEverySetting(t *testing.T) {
	settings, path := loadSample(t, `(?m)^#([^ \n].*)$`)
	for _, v := range settings.Describe(path) {
		if v.Origin == DefaultOrigin {
			t.Errorf("muster.toml lacks %s: add it as #KEY = DEFAULT, or as #KEY = VALUE # example", v.Name)
		}
	}
}
