//go:build interop

package storage_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// startHDFS starts a cluster, and makes it the test's default store.
func startHDFS(t *testing.T, settings ...string) *servers.HDFSCluster {
	dir := t.TempDir()
	cluster, err := installed.HDFSCluster(dir, settings...)
	must(t, err)
	t.Cleanup(cluster.Stop)
	t.Setenv("HADOOP_CONF_DIR", dir)
	return cluster
}

func TestHDFS(t *testing.T) {
	cluster := startHDFS(t)
	t.Setenv("HADOOP_USER_NAME", "alice")
	home, err := storage.ForUser(nil).Resolve(".")
	must(t, err)
	if home.Scheme != storage.SchemeHDFS || home.Path != "/user/alice" {
		t.Fatalf("the working folder is %s", home)
	}
	t.Run("contract", func(t *testing.T) { storagetest.Contract(t, storage.ForUser(nil), home.Join("contract")) })
	t.Run("blocks", func(t *testing.T) { hdfsBlocks(t, home.Join("blocks")) })
	t.Run("permissions", func(t *testing.T) { hdfsPermissions(t, home.Join("permissions")) })
	t.Run("stripes", hdfsStripes)
	t.Run("trash", hdfsTrash)
	t.Run("verbs", hdfsVerbs)
	t.Run("jobs", func(t *testing.T) { jobs(t, harness.New(t), "hdfs:///user/alice/jobs") })
	t.Run("locality", hdfsLocality)
	t.Run("wrong-address", func(t *testing.T) { hdfsWrongAddress(t, cluster) })
	t.Run("lost-answers", func(t *testing.T) { hdfsLostAnswers(t, cluster, home.Join("lost")) })
}

func hdfsStripes(t *testing.T) {
	u := harness.New(t)
	u.Write("new", "1")
	for _, args := range [][]string{{"fs", "-cat", "/striped/file"}, {"fs", "-put", "new", "/striped"}} {
		if result := u.Try(args...); result.Code != 1 || !strings.Contains(result.Stderr, "erasure coding") {
			t.Errorf("%q: %+v", args, result)
		}
	}
}

func hdfsTrash(t *testing.T) {
	u := harness.New(t)
	for range 2 {
		u.Run("fs", "-touchz", "precious", "junk")
		u.Run("fs", "-D", "fs.trash.interval=60", "-rm", "precious")
		u.Run("fs", "-D", "fs.trash.interval=60", "-rm", "-skipTrash", "junk")
	}
	trash := u.Run("fs", "-ls", "-C", ".Trash/Current/user/alice").Stdout
	if strings.Count(trash, "precious") != 2 || strings.Contains(trash, "junk") || u.Try("fs", "-test", "-e", "precious").Code != 1 {
		t.Errorf("the trash holds %q", trash)
	}
}

// hdfsLocality keeps one copy of each block, so that a scheduler blind to locality would score a third.
func hdfsLocality(t *testing.T) {
	const blocks = 90
	u := harness.New(t)
	u.Write("lines", strings.Repeat(strings.Repeat("x", 1023)+"\n", blocks<<10))
	u.Run("fs", "-D", "dfs.blocksize=1m", "-D", "dfs.replication=1", "-put", "lines", "lines")
	u.Write(u.Home+"/muster.toml", "[scheduler]\nname = 'fair'\n")
	jt := u.JobTracker()
	for _, host := range servers.DataNodes {
		jt.TaskTracker(host, "map_slots = 1")
	}
	job := harness.JSON[api.JobDetail](u, "streaming", "-D", fmt.Sprint("mapreduce.job.maps=", blocks), "-input", "lines", "-output", "counted",
		"-mapper", "wc -l", "-reducer", "awk '{ n += $1 } END { print n }'")
	if got := strings.TrimSpace(u.Run("fs", "-cat", "counted/part-*").Stdout); got != fmt.Sprint(blocks<<10) {
		t.Errorf("counted %s lines", got)
	}
	var local int64
	for _, counter := range job.Counters {
		if id, ok := counter.Builtin(); ok && id == mr.DataLocalMaps {
			local = counter.Value
		}
	}
	t.Logf("%d of %d maps were node-local", local, job.Maps.Total)
	if job.Maps.Total != blocks || local*10 < blocks*9 {
		t.Error("too few")
	}
}

func hdfsBlocks(t *testing.T, dir storage.URL) {
	f := storagetest.NewFolder(t, storage.ForUser(conf.Properties{"dfs.blocksize": "1m", "dfs.replication": "2"}), dir)
	content := string(storagetest.Noise(5<<19 + 1))
	f.Write("file", content)
	f.Holds(map[string]string{"file": content})
	info, err := f.Store.Stat(t.Context(), dir.Join("file"))
	must(t, err)
	blocks, err := f.Store.Blocks(t.Context(), info)
	must(t, err)
	if len(blocks) != 3 || blocks[2].Start != 2<<20 || blocks[2].Length != 1<<19+1 || info.Replicas != 2 || info.BlockSize != 1<<20 {
		t.Fatalf("%+v has blocks %+v", info, blocks)
	}
	for _, block := range blocks {
		if len(block.Hosts) == 0 || !slices.Contains(servers.DataNodes, block.Hosts[0]) {
			t.Errorf("a block is on %q", block.Hosts)
		}
	}
}

func hdfsPermissions(t *testing.T, dir storage.URL) {
	f := storagetest.NewFolder(t, storage.ForUser(conf.Properties{"fs.permissions.umask-mode": "077"}), dir)
	f.Write("private", "1")
	t.Setenv("HADOOP_USER_NAME", "bob")
	if _, _, err := storage.ForUser(nil).Open(t.Context(), dir.Join("private"), 0, storage.ToEnd); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("another user's read gave %v", err)
	}
	info, err := storage.ForJob(f.Store.Secrets()).Stat(t.Context(), dir.Join("private"))
	if err != nil || info.Owner != "alice" || info.Mode != 0o600 {
		t.Errorf("the submitter's job sees %+v, %v", info, err)
	}
}
