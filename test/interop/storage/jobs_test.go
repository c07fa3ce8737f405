//go:build interop

package storage_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

// jobs runs whole jobs whose input, output and shipped files are below dir.
func jobs(t *testing.T, u *harness.User, dir string) {
	var lines []string
	for i := range 300_000 {
		lines = append(lines, fmt.Sprintf("%08x and some more text to fill the line\n", uint32(i)*2654435761))
	}
	u.Write("in é%/big", strings.Join(lines[1:], ""))
	u.Write("in é%/small +1", lines[0])
	u.Write("in é%/empty", "")
	u.Write("upper.sh", "#!/bin/sh\ntr a-z A-Z\necho side >\"$mapreduce_task_output_dir/side-$mapreduce_task_partition\"\n")
	u.Run("fs", "-D", "dfs.blocksize=4m", "-put", "in é%", "upper.sh", dir+"/")
	input := dir + "/in é%"
	slices.Sort(lines)
	sorted := strings.Join(lines, "")
	names := func(dir string) (names []string) {
		for line := range strings.Lines(u.Run("fs", "-ls", "-C", dir).Stdout) {
			names = append(names, path.Base(strings.TrimSpace(line)))
		}
		return names
	}

	if result := u.Try("streaming", "-input", input, "-output", dir+"/upper", "-mapper", "cat", "-reducer", "sh -c 'cat; exit 3'"); result.Code != 1 {
		t.Fatalf("a failing job: %+v", result)
	}
	if got := names(dir); !slices.Equal(got, []string{"in é%", "upper.sh"}) {
		t.Fatalf("a failed job left %q", got)
	}

	upper := []string{"streaming", "-D", "mapreduce.job.maps=7", "-D", "mapreduce.output.fileoutputformat.compress=true",
		"-files", dir + "/upper.sh", "-input", input + "/{big,small*,empty}", "-output", dir + "/upper", "-mapper", "cat", "-reducer", "upper.sh"}
	u.Run(upper...)
	if got := u.Run("fs", "-text", dir+"/upper/part-*").Stdout; strings.ReplaceAll(got, "\t", "") != strings.ToUpper(sorted) {
		t.Errorf("streaming wrote %d bytes that are not the input in capitals", len(got))
	}
	if got := names(dir + "/upper"); len(got) != 4 || got[1] != "_SUCCESS" || got[3] != "side-0" {
		t.Errorf("the output holds %q", got)
	}
	if result := u.Try(upper...); result.Code != 2 || !strings.Contains(result.Stderr, "already exists") {
		t.Errorf("a second run: %+v", result)
	}

	// The two maps see different columns, so the commit rewrites a part.
	u.Write("rows/a", `{"day":"a/b","n":1}`+"\n")
	u.Write("rows/b", `{"day":"a/b","n":0.5,"more":true}`+"\n")
	u.Run("streaming", "--overwrite", "-input", "file://"+u.Path("rows"), "-output", dir+"/upper", "-mapper", "cat", "-reducer", "NONE",
		"-outputformat", "parquet", "--partition-by", "day")
	got := u.Run("streaming", "-input", dir+"/upper", "-output", "-", "-mapper", "cat", "-reducer", "cut -f1", "-outputformat", "jsonl", "-D", "muster.scratch.dir="+dir+"/new").Stdout
	if want := `{"n":0.5,"more":true,"day":"a/b"}` + "\n" + `{"n":1.0,"more":null,"day":"a/b"}` + "\n"; got != want {
		t.Errorf("the table that replaced the output holds %q", got)
	}

	u.Run("example", "sort", "-D", "mapreduce.job.reduces=3", input, dir+"/new/sorted")
	u.Run("fs", "-getmerge", dir+"/new/sorted", "merged")
	if u.Read("merged") != sorted {
		t.Error("the sorted output differs")
	}
	if got := names(dir); !slices.Equal(got, []string{"in é%", "new", "upper", "upper.sh"}) {
		t.Errorf("the jobs left %q", got)
	}
}
