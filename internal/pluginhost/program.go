// Package pluginhost runs scheduler plugins as child processes and keeps one running for a JobTracker.
package pluginhost

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster-mr/muster/plugins/fifo"
	"github.com/muster-mr/muster/taskscheduler"
)

// BuiltinEnv tells the muster binary to serve the built-in scheduler that it names.
const BuiltinEnv = "MUSTER_BUILTIN_SCHEDULER"

var builtins = map[string]func() taskscheduler.TaskScheduler{
	"fifo": fifo.New,
}

// ServeBuiltin is the whole of a process that was started with [BuiltinEnv]. It returns at once in any other.
func ServeBuiltin() {
	if newScheduler := builtins[os.Getenv(BuiltinEnv)]; newScheduler != nil {
		taskscheduler.Serve(newScheduler)
		os.Exit(0)
	}
}

// Program is a scheduler that can be started.
type Program struct {
	// Name is what people call it, and Path its executable.
	Name, Path string
	Builtin    bool
}

// Resolve finds a scheduler by its built-in name, its name in pluginDir, or its path.
func Resolve(name, pluginDir string) (Program, error) {
	if builtins[strings.ToLower(name)] != nil {
		self, err := os.Executable()
		return Program{Name: strings.ToLower(name), Path: self, Builtin: true}, err
	}
	path := name
	if !strings.Contains(name, "/") {
		path = filepath.Join(pluginDir, name)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = exec.LookPath(path)
	}
	if err != nil {
		return Program{}, fmt.Errorf("there is no scheduler %q: use %s, or the path of a plugin: %w",
			name, strings.Join(slices.Sorted(maps.Keys(builtins)), ", "), err)
	}
	return Program{Name: filepath.Base(path), Path: path}, nil
}
