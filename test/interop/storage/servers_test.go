//go:build interop

// Package storage_test runs the storage contract, and whole jobs, against real HDFS and S3 servers on loopback.
package storage_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/test/e2e/harness"
)

const (
	cache     = "../../../.cache"
	accessKey = "muster-test-access"
	secretKey = "muster-test-secret-3f9a"
)

var dataNodes = []string{"node1", "node2", "node3"}

func TestMain(m *testing.M) {
	// Whatever this account has set up must not lead a test to a real store.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HADOOP_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	if log, err := exec.Command("./setup").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "setup: %v\n%s", err, log)
		os.Exit(1)
	}
	harness.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs a server until the test ends, and waits until ready, which is given its output so far.
func serve(t *testing.T, cmd *exec.Cmd, ready func(output string) bool) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	_, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	running, ended := context.WithCancelCause(context.Background())
	go func() { ended(cmd.Wait()) }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-running.Done()
	})
	harness.Eventually(t, cmd.Path, func() bool {
		output, _ := os.ReadFile(log.Name())
		if running.Err() != nil {
			t.Fatalf("%s ended: %v\n%s", cmd.Path, context.Cause(running), output)
		}
		return ready(string(output))
	})
}

// startHDFS starts a NameNode and the dataNodes, and returns a HADOOP_CONF_DIR for them.
func startHDFS(t *testing.T) string {
	dir := t.TempDir()
	args := []string{"-XX:TieredStopAtLevel=1", "-Xmx1g", "-Djava.io.tmpdir=" + dir, "-cp", cache + "/minihdfs/*", "minihdfs/MiniHDFS.java", dir}
	serve(t, exec.Command("java", append(args, dataNodes...)...), func(output string) bool { return strings.Contains(output, "ready\n") })
	return dir
}

// startSeaweedFS starts a server with one empty bucket, "data", and returns its S3 endpoint.
func startSeaweedFS(t *testing.T) string {
	dir := t.TempDir()
	args := []string{"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=1024", "-volume.max=64", "-s3", "-s3.port.iceberg=0",
		"-filer.localSocket=" + dir + "/filer.sock", "-s3.localSocket=" + dir + "/s3.sock"}
	var endpoint string
	var reserved []net.Listener
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		listener, err := net.Listen("tcp", harness.AnyPort)
		must(t, err)
		reserved, endpoint = append(reserved, listener), "http://"+listener.Addr().String()
		port := listener.Addr().(*net.TCPAddr).Port
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
		if part, ok := strings.CutSuffix(flag, ".port.grpc"); ok {
			t.Cleanup(func() { os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, port)) }) // no flag moves these
		}
	}
	for _, listener := range reserved {
		listener.Close()
	}
	weed, err := filepath.Abs(cache + "/seaweedfs/bin/weed")
	must(t, err)
	cmd := exec.Command(weed, args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey}
	store, root := s3Client(endpoint), storage.URL{Scheme: storage.SchemeS3, Host: "data", Path: "/"}
	serve(t, cmd, func(string) bool {
		_ = store.Mkdir(t.Context(), root)
		return storage.WriteFile(t.Context(), store, root.Join("probe"), []byte("1")) == nil
	})
	must(t, store.Remove(t.Context(), root.Join("probe")))
	return endpoint
}

func s3Client(endpoint string) *storage.Client {
	return storage.ForUser(conf.Properties{conf.S3Endpoint.Name(): endpoint, conf.S3AccessKey.Name(): accessKey, conf.S3SecretKey.Name(): secretKey})
}
