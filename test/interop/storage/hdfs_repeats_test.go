//go:build interop

package storage_test

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// lossyRelay passes on the first answer of each connection to a NameNode. When the second comes, it calls lost and
// hangs up. A client that keeps its connections thus makes nearly every call twice.
func lossyRelay(t *testing.T, nameNode *servers.HDFSNode, lost func()) (address string) {
	listener, err := net.Listen("tcp", harness.AnyPort)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	pass := func(near net.Conn) {
		defer near.Close()
		far, err := net.Dial("tcp", nameNode.Address)
		if err != nil {
			return
		}
		defer far.Close()
		go func() { _, _ = io.Copy(far, near) }()
		var size uint32
		if binary.Read(io.TeeReader(far, near), binary.BigEndian, &size) == nil {
			_, _ = io.CopyN(near, far, int64(size))
		}
		if binary.Read(far, binary.BigEndian, &size) == nil {
			lost()
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go pass(near)
		}
	}()
	return listener.Addr().String()
}

func clientThrough(first, second string) *storage.Client {
	return storage.ForUser(conf.Properties{"dfs.namenode.rpc-address.mini.nn0": first, "dfs.namenode.rpc-address.mini.nn1": second, "dfs.blocksize": "1m"})
}

// hdfsLostAnswers checks that a call which is repeated does not take its own first success for a failure.
func hdfsLostAnswers(t *testing.T, c *servers.HDFSCluster, dir storage.URL) {
	address := lossyRelay(t, c.Active(), func() {})
	storagetest.Contract(t, clientThrough(address, address), dir)

	// Now the repeat goes to a NameNode that knows of the first call only from the edit log.
	var oneAtATime sync.Mutex
	failover := func() {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if err := c.Failover(); err != nil {
			t.Error(err)
		}
	}
	files := clientThrough(lossyRelay(t, c.NameNodes[0], failover), lossyRelay(t, c.NameNodes[1], failover))
	f, content := storagetest.NewFolder(t, files, dir.Join("failovers")), storagetest.Noise(3<<19)
	editor, err := files.Editor(dir, "appends")
	must(t, err)
	f.Write("first", string(content[:1<<20]))
	for _, more := range [][]byte{content[1<<20:][:1000], content[1<<20+1000:]} {
		file, err := editor.Append(t.Context(), f.URL.Join("first"))
		must(t, err)
		_, err = file.Write(more)
		must(t, err)
		must(t, file.Close())
	}
	must(t, files.Rename(t.Context(), f.URL.Join("first"), f.URL.Join("second")))
	f.Store = storage.ForUser(nil)
	f.Holds(map[string]string{"second": string(content)})
}

// hdfsWrongAddress checks that a typing mistake is not waited out.
func hdfsWrongAddress(t *testing.T, c *servers.HDFSCluster) {
	for _, address := range []string{harness.FreeAddress(t), c.DataNodes[0].Address} {
		result := harness.New(t).Try("fs", "-ls", "hdfs://"+address+"/")
		if result.Code != 1 || !strings.Contains(result.Stderr, "RPC port") || strings.Contains(result.Stderr, "tried for") {
			t.Errorf("%s: %+v", address, result)
		}
	}
}
