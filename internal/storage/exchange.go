package storage

import (
	"errors"
	"os"
	"syscall"
)

// Exchange swaps two files or folders in one step. Where the store cannot, the error is [errors.ErrUnsupported].
func Exchange(a, b URL) error {
	if !a.IsLocal() {
		return errors.ErrUnsupported
	}
	err := exchange(a.Path, b.Path)
	if errors.Is(err, syscall.EINVAL) {
		return errors.ErrUnsupported
	} else if err != nil {
		return &os.LinkError{Op: "exchange", Old: a.Path, New: b.Path, Err: err}
	}
	return nil
}

// Unsynced returns w with a Close that leaves a local file for [SyncAll] to make durable.
func Unsynced(w Writer) Writer {
	if file, ok := w.(*localWriter); ok {
		return unsyncedWriter{file}
	}
	return w
}

// SyncAll is [Sync] for files or folders on one file system. For many it syncs the whole file system once, which also
// waits for what others have written there, but not for the disk thousands of times.
func SyncAll(urls []URL) error {
	const many = 32
	if len(urls) > many && urls[0].IsLocal() {
		member, err := os.Open(urls[0].Path)
		if err != nil {
			return err
		}
		defer member.Close()
		if err := syncFileSystem(member); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	for _, u := range urls {
		if err := Sync(u); err != nil {
			return err
		}
	}
	return nil
}
