//go:build interop

// Package storage_test runs the storage contract, and whole jobs, against real HDFS and S3 servers on loopback.
package storage_test

import (
	"log"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

var installed servers.Installation

func TestMain(m *testing.M) {
	var err error
	installed, err = servers.Install("../../..")
	if err != nil {
		log.Fatal(err)
	}
	harness.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startSeaweedFS returns the endpoint of a new server.
func startSeaweedFS(t *testing.T) string {
	server, endpoint, err := installed.S3(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(server.Stop)
	return endpoint
}
