//go:build interop

package storage_test

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/servers"
)

var quiet = flag.Duration("quiet", 20*time.Second, "how long TestHDFSFaults keeps its writers quiet")

// The patience of a test that waits for a stall, and of one that waits for a JVM.
const briefPatience, longPatience = "40s", "5m"

// TestHDFSFaults injects each fault into the middle of all kinds of work. In this cluster a DataNode gives up a silent
// client after 15 s, and reports new blocks late, so that the NameNode often answers "not replicated yet".
func TestHDFSFaults(t *testing.T) {
	c := startHDFS(t, "dfs.client.socket-timeout=15000", "dfs.blockreport.incremental.intervalMsec=300")
	input := storagetest.NewFolder(t, storage.ForUser(conf.Properties{"dfs.blocksize": "16m"}), storage.URL{Scheme: "hdfs", Host: "mini", Path: "/input"})
	input.Write("lines", string(inputLines()))

	// A fault is injected when the work is half done, and the work goes on when inject returns. meanwhile runs beside
	// the rest of the work, and heal after it.
	for _, fault := range []struct {
		name, patience          string
		inject, meanwhile, heal func() error
	}{
		{name: "quiet", patience: longPatience, inject: func() error { return lasting(*quiet) }},
		{name: "frozen-DataNode", patience: briefPatience, inject: all(c.DataNodes[0:1], (*servers.HDFSNode).Freeze), heal: all(c.DataNodes, (*servers.HDFSNode).Thaw)},
		{name: "killed-DataNode", patience: longPatience, inject: all(c.DataNodes[1:2], (*servers.HDFSNode).Kill), heal: c.DataNodes[1].Start},
		{name: "failover", patience: longPatience, inject: c.Failover, meanwhile: c.Failover},
		{name: "killed-NameNode", patience: longPatience, inject: func() error { c.Active().Kill(); return nil }, meanwhile: c.Failover, heal: c.StartNameNodes},
		{
			name: "no-NameNode-and-a-killed-DataNode", patience: longPatience,
			inject:    all(append(c.NameNodes[:2:2], c.DataNodes[2]), (*servers.HDFSNode).Kill),
			meanwhile: func() error { return cmp.Or(lasting(30*time.Second), c.DataNodes[2].Start(), c.StartNameNodes()) },
		},
	} {
		t.Run(fault.name, func(t *testing.T) {
			w := startWork(t, fault.name, fault.patience)
			must(t, fault.inject())
			w.finish(fault.meanwhile)
			if fault.heal != nil {
				must(t, fault.heal())
			}
			must(t, c.AwaitDataNodes())
			// A node that has come back must not serve its old copy of a block.
			w.checkFiles()
			if fault.name == "quiet" {
				checkHeartbeats(t, c)
			}
		})
	}
	t.Run("damaged-copies", func(t *testing.T) { hdfsDamage(t, c) })
	t.Run("outlasted", func(t *testing.T) { hdfsOutlasted(t, c) })
}

// lasting lets a fault last. No check depends on the time.
func lasting(d time.Duration) error {
	time.Sleep(d)
	return nil
}

func all(nodes []*servers.HDFSNode, do func(*servers.HDFSNode)) func() error {
	return func() error {
		for _, node := range nodes {
			do(node)
		}
		return nil
	}
}

// checkHeartbeats makes sure that the writers kept their pipelines, and did not merely repair them.
func checkHeartbeats(t *testing.T, c *servers.HDFSCluster) {
	for _, node := range c.DataNodes {
		log, err := os.ReadFile(node.Dir + "/log")
		must(t, err)
		if bytes.Contains(log, []byte("Recover RBW replica")) {
			t.Errorf("a pipeline through %s broke", node.Address)
		}
	}
}

// hdfsDamage flips a bit in one copy of a block after another.
func hdfsDamage(t *testing.T, c *servers.HDFSCluster) {
	content := storagetest.Noise(1<<20 + 777)
	f := storagetest.NewFolder(t, storage.ForUser(nil), storage.URL{Scheme: "hdfs", Host: "mini", Path: "/damage"})
	f.Write("file", string(content))
	must(t, f.Store.SetReplicas(t.Context(), f.URL.Join("file"), 3, true))
	var copies []string
	for _, node := range c.DataNodes {
		blocks, _ := filepath.Glob(node.Dir + "/dfs/data/current/*/current/finalized/*/*/blk_*")
		for _, block := range blocks {
			if info, err := os.Stat(block); err == nil && info.Size() == int64(len(content)) {
				copies = append(copies, block)
			}
		}
	}
	damaged := bytes.Clone(content)
	damaged[700_000] ^= 1
	for _, path := range copies {
		for range 5 {
			f.Holds(map[string]string{"file": string(content)})
		}
		must(t, os.WriteFile(path, damaged, 0o600))
	}
	_, err := readFile(t.Context(), f.Store, f.URL.Join("file"))
	if err == nil || !strings.Contains(err.Error(), "is damaged") || errors.Is(err, storage.ErrUnavailable) {
		t.Errorf("with %d damaged copies, a read gave %v", len(copies), err)
	}
}

// hdfsOutlasted checks that no call waits for ever, and that each blames the outage.
func hdfsOutlasted(t *testing.T, c *servers.HDFSCluster) {
	ctx, root := t.Context(), storage.URL{Scheme: "hdfs", Host: "mini", Path: "/"}
	files := storage.ForUser(conf.Properties{conf.StoragePatience.Name(): "6s"})
	var w storage.Writer
	must(t, storage.Patience(0).Retry(ctx, func() (err error) {
		w, err = files.CreateWhole(ctx, root.Join("outlasted"), false)
		return err
	}))
	wantOutage := func(what string, err error) {
		if !errors.Is(err, storage.ErrUnavailable) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	_, started := w.Write(inputLines()[:1<<20])
	must(t, all(c.DataNodes, (*servers.HDFSNode).Freeze)())
	_, err := io.Copy(w, bytes.NewReader(inputLines()))
	wantOutage("a write", cmp.Or(started, err))
	if w.Close() == nil {
		t.Error("a file was closed after a write had failed")
	}
	_, err = readFile(ctx, files, root.Join("input/lines"))
	wantOutage("a read", err)
	must(t, all(c.NameNodes, (*servers.HDFSNode).Freeze)())
	_, err = files.Stat(ctx, root)
	wantOutage("a stat", err)
}
