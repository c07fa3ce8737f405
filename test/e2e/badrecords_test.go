package e2e

import (
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestOnlyRecordsAreBlamedForACrash(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Write("in", "bad\n1\nbad\n2\n")
	// This mapper fails on no input too, but for another reason.
	u.Write("picky.awk", `/bad/ { exit 3 } { print } END { if (!NR) exit 4 }`)
	skipping := func(limit, output, mapper string) []string {
		return []string{
			"streaming", "--skip-bad", limit, "-input", "in", "-output", output, "-mapper", mapper, "-files", "picky.awk",
			"-reducer", "NONE", "-D", "mapreduce.map.maxattempts=1",
		}
	}
	u.Run(skipping("2", "out", "awk -f picky.awk")...)
	if got := u.Read("out/part-*"); got != "1\t\n2\t\n" || strings.Count(u.Read("out/_rejected/*"), `"text":"bad"`) != 2 {
		t.Errorf("the output is %q", got)
	}
	if r := u.Try(skipping("1", "few", "awk -f picky.awk")...); r.Code != 1 || !strings.Contains(r.Stderr, "one more bad record") {
		t.Errorf("one record too many gives %+v", r)
	}
	if r := u.Try(skipping("9", "none", "awk -f missing.awk")...); r.Code != 1 || !strings.Contains(r.Stderr, "no record is to blame") {
		t.Errorf("a mapper that cannot start gives %+v", r)
	}
}
