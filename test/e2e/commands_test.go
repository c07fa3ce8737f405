package e2e_test

import (
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestScriptsFromWindowsRunAndDataStaysAsItIs(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	for name, content := range map[string]string{
		"install.sh": "echo installed > made\n",
		"lib.sh":     "word=sourced\n",
		"map":        "\ufeff#!/bin/sh\n. ./lib.sh\ncat - made\necho $word $(wc -c < table.csv)\n",
		"table.csv":  "a,b\n",
		"app/up.sh":  "if true; then\n  tr a-z A-Z\nfi\n",
		"reduce.py":  "#!/usr/bin/env python3\nimport sys\nsys.stdout.write(sys.stdin.read())\n",
	} {
		u.Write(name, strings.ReplaceAll(content, "\n", "\r\n"))
	}
	u.Write("in", "line\n")
	u.Run("streaming", "-input", "in", "-output", "out", "-files", "install.sh,lib.sh,map,table.csv,app,reduce.py",
		"-D", "muster.job.setup=sh install.sh", "-mapper", "map | sh app/up.sh", "-reducer", "reduce.py")
	if got := u.Read("out/part-*"); got != "INSTALLED\t\nLINE\t\nSOURCED 5\t\n" {
		t.Errorf("got %q", got)
	}
}

func TestOutputFollowsTheSubmittersUmask(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Dev()
	u.Write("in", "line\n")
	u.Write("map.sh", "cat; cd $mapreduce_task_output_dir; mkdir more; echo side > more/side; touch key; chmod 600 key\n")
	u.Prefix = []string{"sh", "-c", `umask 077; exec "$@"`, "sh"}
	for top, c := range map[string]struct{ property, want string }{
		"private": {"unused=1", "700 700 700 600 600 600 700 600 600"},
		"shared":  {"fs.permissions.umask-mode=ug=rwx,o=rx", "775 775 775 664 664 600 775 664 664"},
	} {
		out := top + "/2026/01"
		u.Run("streaming", "-D", c.property, "-input", "in", "-output", out, "-files", "map.sh", "-mapper", "map.sh")
		modes := u.Run("fs", "-stat", "%a", top, top+"/2026", out, out+"/*", out+"/more/side").Stdout
		if got := strings.Join(strings.Fields(modes), " "); got != c.want {
			t.Errorf("%s has the modes %s, want %s", top, got, c.want)
		}
	}
}
