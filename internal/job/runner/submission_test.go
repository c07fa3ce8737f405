package runner

import (
	"archive/tar"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/proto/job"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enterFolder makes a working folder whose files each hold their own name.
func enterFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"in/a", "map.py", "lib/map.py", "lib/sub/c#.txt", "done/part-00000", "big"} {
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		check(t, os.WriteFile(name, []byte(name), 0o644))
	}
	check(t, os.Truncate("big", 3<<30))
}

func names(t *testing.T) []string {
	paths, err := filepath.Glob("*")
	check(t, err)
	return paths
}

func stage(t *testing.T, request job.Request, platforms ...string) (*submission, error) {
	j, err := newSubmission(t.Context(), request, platforms)
	if err != nil {
		return nil, err
	}
	t.Cleanup(j.uploads.close)
	return j, j.prepare(t.Context(), 2, map[job.Path]bool{})
}

func prepare(t *testing.T, request job.Request) *submission {
	j, err := stage(t, request)
	check(t, err)
	return j
}

func TestRefusalsChangeNothing(t *testing.T) {
	enterFolder(t)
	self, err := os.Executable()
	check(t, err)
	before := names(t)
	for want, request := range map[string]job.Request{
		"absent":                         {Inputs: []string{"absent"}},
		"already exists":                 {Output: "done"},
		"use a whole number":             {Properties: conf.Properties{conf.Reduces.Name(): "${n}", "n": "many"}},
		"no such file":                   {Files: []string{"gone.py"}},
		"already shipped as \"map.py\"":  {Files: []string{"map.py", "lib/map.py"}},
		"cannot be a name":               {Files: []string{"map.py#../up"}},
		"limit of 2048 MB":               {Files: []string{"big"}},
		"neither a regular file":         {Files: []string{os.DevNull}},
		"may have from 0 to":             {SyntheticMaps: conf.MaxTasks},
		"mapreduce.job.max.map allows 1": {SyntheticMaps: 2, Properties: conf.Properties{conf.MaxMaps.Name(): "1"}},
		"not a built Go program":         {Executable: "map.py"},
		"build it with GOOS=plan9":       {Executable: self},
	} {
		if request.Output == "" {
			request.Output = "new/out"
		}
		_, err := stage(t, request, "plan9/"+runtime.GOARCH)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
		if diff := cmp.Diff(before, names(t)); diff != "" {
			t.Fatalf("%s: %s", want, diff)
		}
	}
}

func TestUnstageLeavesNothing(t *testing.T) {
	enterFolder(t)
	before := names(t)
	j := prepare(t, job.Request{Inputs: []string{"in"}, Output: "out"})
	if len(names(t)) != len(before)+1 {
		t.Fatalf("no staging folder among %q", names(t))
	}
	check(t, j.Unstage(t.Context()))
	if diff := cmp.Diff(before, names(t)); diff != "" {
		t.Error(diff)
	}
}

func TestShippedNames(t *testing.T) {
	enterFolder(t)
	j := prepare(t, job.Request{
		Files:     []string{"map.py", "./map.py", "lib/map.py#other.py", "lib/sub/c#.txt", "in/*"},
		Generated: map[string][]byte{"made": []byte("here")},
	})
	got := map[string]string{}
	for _, file := range j.Spec.Files {
		content, err := io.ReadAll(j.uploads.blobs[file.Blob].content)
		check(t, err)
		got[string(file.Name)] += string(content)
	}
	want := map[string]string{"map.py": "map.py", "other.py": "lib/map.py", "c#.txt": "lib/sub/c#.txt", "a": "in/a", "made": "here"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFolderIsShippedByItsContent(t *testing.T) {
	enterFolder(t)
	j := prepare(t, job.Request{Files: []string{"lib/"}})
	file := j.Spec.Files[0]
	entries := []string{string(file.Name), file.Archive}
	archive := tar.NewReader(j.uploads.blobs[file.Blob].content)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		entries = append(entries, header.Name)
	}
	if diff := cmp.Diff([]string{"lib", "lib.tar", "map.py", "sub/", "sub/c#.txt"}, entries); diff != "" {
		t.Error(diff)
	}
	check(t, os.Chtimes("lib/map.py", time.Time{}, time.Unix(1, 0)))
	if again := prepare(t, job.Request{Files: []string{"lib"}}).Spec.Files[0]; again != file {
		t.Errorf("a touched file made %v into %v", file, again)
	}
}

func TestCredentialsStayOutOfProperties(t *testing.T) {
	j := prepare(t, job.Request{Properties: conf.Properties{"fs.s3a.secret.key": "hush", "db.password": "mine"}})
	if diff := cmp.Diff(conf.Properties{"db.password": "mine"}, j.Spec.Properties); diff != "" {
		t.Error(diff)
	}
}
