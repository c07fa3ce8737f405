// Package servers runs real HDFS and S3 servers on loopback, for tests and benchmarks.
package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const startTimeout = 3 * time.Minute

// Installation is the root of a checkout whose .cache holds the servers.
type Installation string

// Install puts the servers into the checkout at root, unless they are there, and takes this account's own
// stores out of the process's environment, so that nothing can lead to them.
func Install(root string) (Installation, error) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HADOOP_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	root, err := filepath.Abs(root)
	if err != nil {
		return "", err
	}
	if log, err := exec.Command(filepath.Join(root, "test/servers/setup")).CombinedOutput(); err != nil {
		return "", fmt.Errorf("install the storage servers: %w\n%s", err, log)
	}
	return Installation(root), nil
}

func (i Installation) path(name string) string { return filepath.Join(string(i), name) }

// Server is a running store.
type Server struct {
	// URL is the root of its files, and Env holds the variables that let Muster reach them.
	URL  string
	Env  []string
	Stop func()
}

// tethered runs its arguments in a process group that ends when standard input closes, so a server never outlives its user.
const tethered = `exec 3<&0; { read -r _ <&3; kill -9 0; } & exec "$@"`

// serve starts a server in dir, and waits until ready, which is given the server's output so far.
func serve(dir string, env, args []string, ready func(output string) bool) (stop func(), _ error) {
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("sh", append([]string{"-c", tethered, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = dir, env, log, log, &syscall.SysProcAttr{Setpgid: true}
	tether, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	running, ended := context.WithCancelCause(context.Background())
	go func() { ended(cmd.Wait()) }()
	stop = func() {
		tether.Close()
		<-running.Done()
	}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(10 * time.Millisecond) {
		output, _ := os.ReadFile(log.Name())
		if ready(string(output)) {
			return stop, nil
		}
		if running.Err() != nil || time.Now().After(deadline) {
			stop()
			return nil, errors.Join(fmt.Errorf("%s did not get ready:\n%s", args[0], output), context.Cause(running))
		}
	}
}
