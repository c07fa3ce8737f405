//go:build interop

package storage_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
)

// TestHDFSEncryption works in an encryption zone, on a cluster that encrypts its transfers too.
func TestHDFSEncryption(t *testing.T) {
	kms, err := installed.KMS(t.TempDir())
	must(t, err)
	t.Cleanup(kms.Stop)
	const withAES = "dfs.encrypt.data.transfer.cipher.suites"
	c := startHDFS(t, "hadoop.security.key.provider.path="+kms.URL, "dfs.encrypt.data.transfer=true", withAES+"=AES/CTR/NoPadding")
	files, zone := storage.ForUser(conf.Properties{"dfs.blocksize": "1m"}), storage.URL{Scheme: "hdfs", Host: "mini", Path: "/zone"}
	check := func(t *testing.T) {
		f := storagetest.NewFolder(t, files, zone.Join(t.Name()))
		if got, err := readFile(t.Context(), files, zone.Join("file")); err != nil || !bytes.Equal(got, make([]byte, 1<<20)) {
			t.Errorf("Hadoop's own file reads as %d other bytes: %v", len(got), err)
		}
		w := &work{Folder: f, rest: map[string]func() error{}, want: map[string][]byte{}}
		w.startWrite("written", 1001, 3<<19)
		w.startAppend("appended", 1001)
		w.finish(nil)
		w.checkFiles()
		r, _, err := files.Open(t.Context(), f.URL.Join("appended"), 70_001, 10)
		must(t, err)
		must(t, w.readHalf(r, w.want["appended"][70_001:])())
	}
	t.Run("AES", check)

	path := filepath.Join(os.Getenv("HADOOP_CONF_DIR"), "servers.xml")
	settings, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, bytes.ReplaceAll(settings, []byte(withAES), []byte("unused")), 0o600))
	for _, node := range c.DataNodes {
		node.Kill()
		must(t, node.Start())
	}
	t.Run("RC4", check)
}
