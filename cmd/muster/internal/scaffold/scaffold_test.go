package scaffold

import (
	"flag"
	"go/format"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/mod/modfile"
)

var rewrite = flag.Bool("update", false, `rewrite the stored requirements with "go mod tidy", which may need the network`)

// kinds holds the packages that each kind of module may import.
var kinds = map[string][]string{
	"job":       {"mapreduce"},
	"scheduler": {"taskscheduler", "taskscheduler/schedulertest", "taskscheduler/sharing", "taskscheduler/policyfile"},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newModule scaffolds a module that imports some of Muster's packages.
func newModule(t *testing.T, packages ...string) string {
	source := "package main\n"
	for _, dir := range packages {
		source += `import _ "` + musterModule + "/" + dir + "\"\n"
	}
	dir := t.TempDir()
	must(create(dir, fstest.MapFS{"main.go.tmpl": {Data: []byte(source + "func main() {}\n")}}))
	return dir
}

func writeFiles(t *testing.T, dir string, files tree) {
	t.Helper()
	if err := files.write(dir); err != nil {
		t.Fatal(err)
	}
}

func readFiles(dir string) map[string]string {
	files := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[file] = string(must(os.ReadFile(filepath.Join(dir, file))))
		}
		return err
	}))
	return files
}

func runGo(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, slices.Concat(os.Environ(), []string{"GOWORK=off"}, env), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s\nIf Muster's requirements have changed, run: go generate ./cmd/muster/internal/scaffold", args, err, &stderr)
	}
	return string(output)
}

// storeRequirements starts from all of Muster's requirements, so that "go mod tidy" keeps their versions.
func storeRequirements(t *testing.T, kind, dir string) {
	all := must(modfile.Parse("go.mod", must(os.ReadFile("../../../../go.mod")), nil))
	mod := must(modfile.Parse("go.mod", []byte("module m\nrequire "+musterModule+" v0.0.0\nreplace "+musterModule+" => ./"+sdkDir), nil))
	must(0, require(mod, all))
	writeFiles(t, dir, tree{
		"go.mod": modfile.Format(mod.Syntax), "go.sum": must(os.ReadFile("../../../../go.sum")), sdkDir + "/go.mod": []byte("module " + musterModule + "\ngo " + all.Go.Version),
	})
	runGo(t, dir, nil, "mod", "tidy")
	tidy := must(modfile.Parse("go.mod", must(os.ReadFile(filepath.Join(dir, "go.mod"))), nil))
	must(0, tidy.DropRequire(musterModule))
	tidy.Cleanup()
	stored := &modfile.File{}
	must(0, stored.AddModuleStmt(musterModule))
	must(0, require(stored, tidy))
	writeFiles(t, "modules", tree{kind + ".mod": modfile.Format(stored.Syntax), kind + ".sum": must(os.ReadFile(filepath.Join(dir, "go.sum")))})
}

func TestStoredRequirementsAreExactlyThoseInUse(t *testing.T) {
	own := must(modfile.Parse("go.mod", must(os.ReadFile("../../../../go.mod")), nil))
	for kind, packages := range kinds {
		dir := newModule(t, packages...)
		if *rewrite {
			storeRequirements(t, kind, dir)
			continue
		}
		used := map[string]bool{}
		for _, system := range []string{"linux", "darwin"} {
			list := runGo(t, dir, []string{"GOPROXY=off", "GOOS=" + system}, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}")
			for _, path := range strings.Fields(list) {
				used[path] = true
			}
		}
		for _, r := range must(modfile.Parse("go.mod", []byte(readFiles(dir)["go.mod"]), nil)).Require {
			if !used[r.Mod.Path] || r.Mod.Path != musterModule && !hasRequirement(own.Require, r) {
				t.Errorf("a %s requires %s, which it does not use, or Muster has another version. Run: go generate ./cmd/muster/internal/scaffold", kind, r.Mod)
			}
			if kind == "scheduler" && slices.ContainsFunc([]string{"aws-sdk", "hdfs", "krb5"}, func(word string) bool { return strings.Contains(r.Mod.Path, word) }) {
				t.Errorf("a scheduler requires %s", r.Mod)
			}
		}
	}
}

func TestNewModuleIsSmallAndFormatted(t *testing.T) {
	for kind, packages := range kinds {
		files := readFiles(newModule(t, packages...))
		if len(files) > 64 {
			t.Errorf("a %s has %d files: %q", kind, len(files), slices.Sorted(maps.Keys(files)))
		}
		for name, content := range files {
			if strings.HasPrefix(name, sdkDir) && strings.HasSuffix(name, ".go") && string(must(format.Source([]byte(content)))) != content {
				t.Errorf("gofmt would change %s", name)
			}
		}
	}
}

// age makes a module look like one from an older Muster, whose SDK had another file and another requirement.
func age(t *testing.T, dir string) {
	const requirement = "\nrequire example.com/browser v1.0.0\n"
	files := readFiles(dir)
	writeFiles(t, dir, tree{
		"go.mod":                     []byte(files["go.mod"] + requirement),
		"go.sum":                     []byte(files["go.sum"] + "example.com/browser v1.0.0 h1:old=\n"),
		sdkDir + "/go.mod":           []byte(files[sdkDir+"/go.mod"] + requirement),
		sdkDir + "/mapreduce/old.go": []byte("package mapreduce\n"),
	})
}

func TestUpdateMakesAnOldModuleLikeANewOne(t *testing.T) {
	dir := newModule(t, "mapreduce")
	want := readFiles(dir)
	age(t, dir)
	updated := must(update(filepath.Join(dir, sdkDir, "mapreduce")))
	if diff := cmp.Diff(want, readFiles(dir)); diff != "" || updated != (updateResult{root: dir}) {
		t.Errorf("%+v\n%s", updated, diff)
	}
}

func TestUpdateKeepsWhatIsTheAuthors(t *testing.T) {
	const notes = "// +build ignore\n\nnot Go"
	for name, test := range map[string]struct{ mod, source string }{
		"requirement":      {mod: "example.com/mine v1.2.3 // pinned"},
		"newer version":    {mod: "github.com/BurntSushi/toml v1.999.0"},
		"replace":          {mod: "replace example.com/browser => ../fork"},
		"old SDK's module": {source: `import _ "example.com/browser/tabs"`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newModule(t, "mapreduce")
			age(t, dir)
			line := test.mod
			if line != "" && !strings.HasPrefix(line, "replace") {
				line = "require " + line
			}
			mod := strings.Replace(readFiles(dir)["go.mod"], "github.com/BurntSushi/toml", "// toml", 1) + line + "\n"
			writeFiles(t, dir, tree{"go.mod": []byte(mod), "lib/lib.go": []byte("package lib\n" + test.source), "testdata/notes.go": []byte(notes)})
			updated := must(update(dir))
			got := readFiles(dir)
			for file, want := range map[string]string{"go.mod": test.mod, "go.sum": "example.com/browser v1.0.0 h1:old=", "testdata/notes.go": notes} {
				if !strings.Contains(got[file], want) {
					t.Errorf("%s has lost %q:\n%s", file, want, got[file])
				}
			}
			if !updated.needsTidy || !strings.Contains(got["go.mod"], "example.com/browser v1.0.0") || strings.Count(got["go.mod"], "BurntSushi/toml") != 1 {
				t.Errorf("%+v\n%s", updated, got["go.mod"])
			}
		})
	}
}

func TestUpdateAddsNewlyImportedPackages(t *testing.T) {
	dir := newModule(t, "mapreduce")
	writeFiles(t, dir, tree{"policy/policy.go": []byte("package policy\nimport _ \"" + musterModule + "/taskscheduler\"\n")})
	must(update(dir))
	runGo(t, dir, []string{"GOPROXY=off"}, "list", "-deps", "./...")
}

func TestRefusedUpdateChangesNothing(t *testing.T) {
	for want, files := range map[string]tree{
		"does not replace":      {"go.mod": []byte("module m\nreplace " + musterModule + " => ../muster\n")},
		"unknown directive":     {"go.mod": []byte("modul m\n")},
		"has no package":        {"more.go": []byte("package main\nimport _ \"" + musterModule + "/taskscheduler/protocol\"\n")},
		"more.go:1:1: expected": {"more.go": []byte("not Go\n")},
		"a Git checkout":        {sdkDir + "/.git": nil},
	} {
		dir := newModule(t, "conf")
		writeFiles(t, dir, files)
		before := readFiles(dir)
		if _, err := update(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if diff := cmp.Diff(before, readFiles(dir)); diff != "" {
			t.Errorf("%s:\n%s", want, diff)
		}
	}
}
