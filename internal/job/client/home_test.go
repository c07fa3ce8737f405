package client

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/test/need"
)

func TestRecordedEndpoint(t *testing.T) {
	t.Setenv(HomeEnv, filepath.Join(t.TempDir(), "new"))
	expect := func(change error, want api.Endpoint) {
		t.Helper()
		if got, err := ReadEndpoint(); change != nil || err != nil || !cmp.Equal(got, want) {
			t.Fatalf("got %+v (%v, %v), want %+v", got, change, err, want)
		}
	}
	first, second := api.Endpoint{URLs: []string{"http://127.0.0.1:1"}, Token: "a"}, api.Endpoint{URLs: []string{"https://b"}, Pin: "pin"}
	expect(RemoveEndpoint(first), api.Endpoint{})
	expect(WriteEndpoint(first), first)
	expect(os.Chmod(EndpointFile(), 0o644), first)
	expect(WriteEndpoint(second), second)
	if info, err := os.Stat(EndpointFile()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the credential is not private: %v, %v", info, err)
	}
	expect(RemoveEndpoint(first), second)
	expect(RemoveEndpoint(second), api.Endpoint{})
}

func TestADamagedRecordIsNotTakenForNone(t *testing.T) {
	t.Setenv(HomeEnv, t.TempDir())
	for content, want := range map[string]string{"": "no urls", "urls = [": "line 1", "version = 2\nurls = ['x']": "newer"} {
		if err := os.WriteFile(EndpointFile(), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadEndpoint(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}

func TestDirWithoutHomeDoesNotFollowTheWorkingFolder(t *testing.T) {
	account, err := user.Current()
	need.That(t, "an account", err)
	for _, name := range []string{HomeEnv, "XDG_STATE_HOME", "HOME"} {
		t.Setenv(name, "")
	}
	if got, want := HomeDir(), filepath.Join(account.HomeDir, ".local/state/muster"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
