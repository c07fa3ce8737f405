package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// An unlocked folder with another host's name is what a folder in use on NFS looks like.
func TestASweepSparesWhatOtherHostsMayBeUsing(t *testing.T) {
	parent := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	live, err := Create(parent, "run-")
	must(err)
	defer live.Close()
	dead, err := Create(parent, "run-")
	must(errors.Join(err, dead.Close()))
	other, forgotten, unmarked := filepath.Join(parent, "run-1.host-00000000"), filepath.Join(parent, "run-2.host-00000000"), filepath.Join(parent, "run-3")
	must(errors.Join(os.Mkdir(other, 0o700), os.Mkdir(forgotten, 0o700), os.Mkdir(unmarked, 0o700)))
	must(os.Chtimes(forgotten, time.Time{}, time.Now().Add(-forgottenAfter)))

	Sweep(parent, "run-")
	for path, want := range map[string]bool{live.Name(): true, other: true, dead.Name(): false, forgotten: false, unmarked: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: want kept = %t, got %v", filepath.Base(path), want, err)
		}
	}
	if _, err := Share(other); !errors.Is(err, ErrHeld) {
		t.Errorf("sharing a folder that its host may remove gave %v", err)
	}
	if filepath.Ext(live.Name()) != ownSuffix() {
		t.Errorf("%s does not name its host", live.Name())
	}
}
