package pluginhost

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/muster-mr/muster/taskscheduler/protocol"
)

const maxSettingsBytes = 64 << 20

// settingsFile follows a scheduler's own settings file.
type settingsFile struct {
	path string
	// optional means that nobody named the file, so it need not exist.
	optional bool
	// good is what the scheduler last accepted, and what a restarted one gets. tried is what it was last
	// given, and seen what the last look found.
	good, tried, seen *protocol.Settings
}

func (f *settingsFile) read() (*protocol.Settings, error) {
	file, err := os.Open(f.path)
	if f.optional && errors.Is(err, fs.ErrNotExist) {
		return &protocol.Settings{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the scheduler's settings: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSettingsBytes+1))
	if err == nil && len(content) > maxSettingsBytes {
		err = fmt.Errorf("%s is larger than the limit of %d MB", f.path, maxSettingsBytes>>20)
	}
	return &protocol.Settings{Path: f.path, Content: content}, err
}

// changed returns new content once two looks in a row have found it, so never a file that is half written.
func (f *settingsFile) changed() (*protocol.Settings, error) {
	now, err := f.read()
	settled := err == nil && same(now, f.seen)
	if f.seen = now; err != nil {
		f.tried = nil
	}
	if !settled || same(now, f.tried) {
		return nil, err
	}
	return now, nil
}

func same(a, b *protocol.Settings) bool {
	return a != nil && b != nil && a.Path == b.Path && bytes.Equal(a.Content, b.Content)
}
