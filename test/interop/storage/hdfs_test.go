//go:build interop

package storage_test

import (
	"errors"
	"io/fs"
	"slices"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
)

func TestHDFS(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", startHDFS(t))
	t.Setenv("HADOOP_USER_NAME", "alice")
	home, err := storage.ForUser(nil).Resolve(".")
	must(t, err)
	if home.Scheme != storage.SchemeHDFS || home.Path != "/user/alice" {
		t.Fatalf("the working folder is %s", home)
	}
	t.Run("contract", func(t *testing.T) { storagetest.Contract(t, storage.ForUser(nil), home.Join("contract")) })
	t.Run("blocks", func(t *testing.T) { hdfsBlocks(t, home.Join("blocks")) })
	t.Run("permissions", func(t *testing.T) { hdfsPermissions(t, home.Join("permissions")) })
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
		if len(block.Hosts) == 0 || !slices.Contains(dataNodes, block.Hosts[0]) {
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
