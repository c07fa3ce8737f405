//go:build interop

// Package packages_test installs Muster each way that users do, from a clone, and runs a job outside it.
package packages_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// shell runs a script that stops at its first error, and returns its output.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestInstalledMusterRunsAJob(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	shell(t, dir, `
		git clone -q "file://$CHECKOUT" clone
		make -C clone install PREFIX="$PWD/source"
		make -C clone dist PLATFORMS="linux/$ARCH" VERSION=9.8.7
		(cd clone/dist && sha256sum -c SHA256SUMS)
		mkdir tarball
		tar -C tarball --strip-components=1 -xzf clone/dist/muster-9.8.7-linux-$ARCH.tar.gz
		dpkg-deb -x clone/dist/muster_9.8.7_$ARCH.deb deb
		rm -rf clone
		deb/usr/bin/muster version | grep 9.8.7
		MUSTER_HOME=$PWD deb/usr/bin/muster conf --settings --config deb/etc/muster/muster.toml`,
		"CHECKOUT="+checkout, "ARCH="+runtime.GOARCH)
	for _, prefix := range []string{"source", "tarball", "deb/usr"} {
		got := shell(t, t.TempDir(), `
			test -s "$PREFIX/share/bash-completion/completions/muster"
			echo to be or not to be >in
			"$PREFIX/bin/muster" example wordcount in out 2>log || cat log
			cat out/*`,
			"PREFIX="+filepath.Join(dir, prefix), "MUSTER_HOME="+t.TempDir())
		if got != "be\t2\nnot\t1\nor\t1\nto\t2\n" {
			t.Errorf("%s: counted %q", prefix, got)
		}
	}
}
