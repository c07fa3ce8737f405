package tasktracker

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// defaultName is the same whenever a tracker starts in one folder of one machine.
func defaultName(host, machine, dir string) string {
	return fmt.Sprintf("%s-%.3x", host, sha256.Sum256([]byte(machine+dir)))
}

// nameKeyIn returns the secret by which a restarted tracker shows that its name is its own, and makes it the first
// time. Losing it costs only the wait until the JobTracker has given the earlier process up.
func nameKeyIn(dir string) (string, error) {
	path := filepath.Join(dir, "name.key")
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		key = []byte(rand.Text())
		err = os.WriteFile(path, key, 0o600)
	}
	return string(key), err
}
