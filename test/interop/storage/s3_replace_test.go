//go:build interop

package storage_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/servers"
)

// s3Replacements interrupts the commit of a job that overwrites before each of its requests in turn.
func s3Replacements(t *testing.T, endpoint string, dir storage.URL) {
	type files = map[string]string
	either := func(j *storagetest.StagedJob, before, after files) files {
		if maps.Equal(j.Files(), before) {
			return before
		}
		return after
	}
	// Each is given a function that runs the commit, and calls meanwhile at its step. It returns what must be left.
	for name, scenario := range map[string]func(commit func(meanwhile func() bool) error, j *storagetest.StagedJob, before, after files) files{
		"crash, commit": func(commit func(func() bool) error, j *storagetest.StagedJob, before, after files) files {
			_ = commit(func() bool { return false })
			j.OneOrUnmarked("out", before, after)
			j.Must(j.Commit())
			return after
		},
		"crash, abort": func(commit func(func() bool) error, j *storagetest.StagedJob, before, after files) files {
			_ = commit(func() bool { return false })
			j.Must(j.Abort())
			return either(j, before, after)
		},
		"crash, rerun": func(commit func(func() bool) error, j *storagetest.StagedJob, _, _ files) files {
			_ = commit(func() bool { return false })
			again, err := j.SubmitWith("out", conf.Overwrite.Name()+"=true")
			j.Must(err)
			want := again.Work("out")
			j.Must(again.Commit())
			j.Must(j.Abort())
			return want
		},
		"overtaken by a commit": func(commit func(func() bool) error, j *storagetest.StagedJob, _, after files) files {
			j.Must(commit(func() bool { return j.Commit() == nil }))
			return after
		},
		"overtaken by an abort": func(commit func(func() bool) error, j *storagetest.StagedJob, before, after files) files {
			if commit(func() bool { return j.Abort() == nil }) != nil {
				return before
			}
			return after
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, proxy := new(gate), newProxy(t, endpoint)
			proxy.Inject(g.fault)
			gated := servers.S3Client(proxy.URL)
			_, err := gated.Store(dir)
			must(t, err)
			for n, reached := 1, true; reached; n++ {
				j, before, after := storagetest.NewFolder(t, servers.S3Client(endpoint), dir.Join(fmt.Sprint(name, "/", n))).Replacement("out")
				victim := *j
				victim.Spec.Secrets = gated.Secrets()
				j.Holds(scenario(func(meanwhile func() bool) error {
					g.arm(n, meanwhile)
					return victim.Commit()
				}, j, before, after))
				reached = g.arm(0, nil)
			}
		})
	}
}
