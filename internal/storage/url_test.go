package storage

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/conf"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolate hides the account's own stores and credentials, and gives it a home with these files.
func isolate(t *testing.T, files map[string]string) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HADOOP_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true") // A test that needs the service turns it on for its own mock.
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	t.Chdir(home)
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
	return home
}

func TestResolve(t *testing.T) {
	home := isolate(t, nil)
	t.Setenv("HADOOP_USER_NAME", "me")
	for _, c := range []struct{ defaultFS, typed, want string }{
		{"", "a b/é%20", "file:" + home + "/a b/é%20"},
		{"", "log-12:30/x", "file:" + home + "/log-12:30/x"},
		{"", "a:b", "file:" + home + "/a:b"},
		{"", "file:rel", "file:" + home + "/rel"},
		{"", "/a//b/../c/", "file:/a/c"},
		{"", "file:/a", "file:/a"},
		{"", "FILE:///a?b#c", "file:/a?b#c"},
		{"", "file://localhost/a", "file:/a"},
		{"", "s3://bucket", "s3://bucket/"},
		{"", "s3a://bucket/a/", "s3a://bucket/a"},
		{"", "hdfs://[::1]:9000/a", "hdfs://[::1]:9000/a"},
		{"hdfs://nn:9000", "hdfs:///a", "hdfs://nn:9000/a"},
		{"hdfs://nn:9000/", "/a", "hdfs://nn:9000/a"},
		{"nn:9000", "a", "hdfs://nn:9000/user/me/a"},
		{"hdfs://nn", "file:///a", "file:/a"},
		{"", "", "error: empty"},
		{"", "file://tmp/a", "error: three slashes"},
		{"", "hdfs:///a", "error: names no NameNode"},
		{"", "s3:///a", "error: names no bucket"},
		{"", "s3a://key:secret@bucket/a", "error: credentials in the environment"},
		{"", "gs://bucket/a", "error: no gs: storage"},
		{"viewfs://all", "/a", "error: fs.defaultFS"},
	} {
		u, err := ForUser(conf.Properties{"fs.defaultFS": c.defaultFS}).Resolve(c.typed)
		if cause, refused := strings.CutPrefix(c.want, "error: "); refused {
			if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%q: got %v, want %q", c.typed, err, c.want)
			}
		} else if back, _ := Parse(u.String()); err != nil || u.String() != c.want || back != u {
			t.Errorf("%q: got %s (%v), which reads back as %s; want %s", c.typed, u, err, back, c.want)
		}
	}
}

func TestRelativePathsIgnoreHowTheWorkingFolderIsSpelled(t *testing.T) {
	home := isolate(t, map[string]string{"real/[a]*/in1": "", "real/beside": ""})
	must(t, os.Symlink("real/[a]*", "link"))
	for _, dir := range []string{"/real/[a]*", "/link"} {
		t.Chdir(home + dir)
		for typed, want := range map[string]string{"in?": "in1", "../bes*": "../beside", "../beside": "../beside"} {
			c := ForUser(nil)
			if infos, err := c.Glob(t.Context(), typed); err != nil || len(infos) != 1 || c.AsTyped(typed)(infos[0].URL) != want {
				t.Errorf("in %s, %s matches %v (%v), want %s", dir, typed, infos, err, want)
			}
		}
	}
}

func TestSplitList(t *testing.T) {
	if got, want := SplitList(`a,b{c,{d,e}},f\,g,h}`), []string{"a", "b{c,{d,e}}", `f\,g`, "h}"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
