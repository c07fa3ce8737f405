package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The code of the tutorial must compile after each step, and end as this example.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../../docs/scheduler-tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	dir, files := t.TempDir(), map[string]string{}
	steps := strings.Split(string(page), "\n## Step ")[1:]
	for i, step := range steps {
		for _, block := range regexp.MustCompile("(?s)`(\\w+\\.go)`:\n\n```go\n(.*?)```").FindAllStringSubmatch(step, -1) {
			files[block[1]] = block[2]
			if err := os.WriteFile(filepath.Join(dir, block[1]), []byte(block[2]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		verb := "vet"
		if i == len(steps)-1 {
			verb = "test"
		}
		sources, _ := filepath.Glob(filepath.Join(dir, "*.go"))
		if output, err := exec.Command("go", append([]string{verb, "-trimpath"}, sources...)...).CombinedOutput(); err != nil {
			t.Fatalf("step %d: %v\n%s", i+1, err, output)
		}
	}
	sources, _ := filepath.Glob("*.go")
	for _, name := range sources {
		if content, _ := os.ReadFile(name); !strings.HasSuffix(name, "_test.go") && string(content) != files[name] {
			t.Errorf("the tutorial's %s differs from the example's", name)
		}
	}
}
