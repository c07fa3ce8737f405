// Package folder manages folders that processes work in. A process locks its folder with flock(2), which ends when the
// process dies. So anyone can tell a folder in use from one that a dead process has left, and remove the second kind.
//
// On NFS other hosts do not see a lock on a folder. So a folder's name says which host made it, and for all other
// hosts it counts as locked until it has lain untouched for a month.
package folder

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Remove is [os.RemoveAll] that also gets through sub-folders without write permission. It follows no symlink
// out of path.
func Remove(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.Chmod(path, 0o700)
		unprotect(path)
	}
	return os.RemoveAll(path)
}

// unprotect makes the sub-folders writable. It ignores errors, because the removal that follows reports them.
func unprotect(path string) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
}

// WriteNew creates a file that must not exist yet, and copies content into it.
func WriteNew(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// ErrHeld means that a folder is in use.
var ErrHeld = errors.New("another process is using it")

// Hold is a lock on a folder. It lasts until it is closed or its process dies. Its Name is the folder's path.
type Hold struct{ *os.File }

// Share takes a shared lock on a folder, without waiting, and marks it as in use for other hosts.
func Share(path string) (Hold, error) {
	h, err := hold(path, syscall.LOCK_SH)
	if err == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // Only its owner can, and nobody else removes it.
	}
	return h, err
}

// Claim takes an exclusive lock on a folder, without waiting.
func Claim(path string) (Hold, error) { return hold(path, syscall.LOCK_EX) }

// forgottenAfter bounds how long a host that is gone, or has a new name, keeps its folders.
const forgottenAfter = 30 * 24 * time.Hour

// hostMark is followed by a hash of a host's name, which is short and safe in any path.
const hostMark = ".host-"

func ownSuffix() string {
	name, _ := os.Hostname()
	return fmt.Sprintf("%s%08x", hostMark, crc32.ChecksumIEEE([]byte(name)))
}

func heldElsewhere(path string) bool {
	suffix, own := filepath.Ext(path), ownSuffix()
	if suffix == own || len(suffix) != len(own) || !strings.HasPrefix(suffix, hostMark) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < forgottenAfter
}

func hold(path string, how int) (Hold, error) {
	if heldElsewhere(path) {
		return Hold{}, &fs.PathError{Op: "lock", Path: path, Err: ErrHeld}
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return Hold{}, err
	}
	h := Hold{dir}
	err = syscall.Flock(int(dir.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrHeld
	} else if err == nil && !h.isAtPath() {
		err = fs.ErrNotExist
	}
	if err != nil {
		_ = dir.Close()
		return Hold{}, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return h, nil
}

// Create makes a new folder in parent, with a name that starts with prefix, and takes a shared lock on it. It makes
// parent too.
func Create(parent, prefix string) (h Hold, err error) {
	// Until it is held, the folder looks abandoned, and another process may remove it or its empty parent.
	for range 10 {
		var path string
		err = os.MkdirAll(parent, 0o711)
		if err == nil {
			path, err = os.MkdirTemp(parent, prefix+"*"+ownSuffix())
		}
		if err == nil {
			h, err = Share(path)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrHeld) {
			break
		}
	}
	return h, err
}

// isAtPath reports whether the locked folder is still the one at its path.
func (h Hold) isAtPath() bool {
	held, err := h.Stat()
	there, pathErr := os.Stat(h.Name())
	return err == nil && pathErr == nil && os.SameFile(held, there)
}

// Close releases the lock. It unlocks explicitly, because a fork that has not yet called exec may share the descriptor.
func (h Hold) Close() error {
	return errors.Join(syscall.Flock(int(h.Fd()), syscall.LOCK_UN), h.File.Close())
}

// Discard removes the folder and releases the lock.
func (h Hold) Discard() error { return errors.Join(Remove(h.Name()), h.Close()) }

// Sweep removes the folders that [Create] made with parent and prefix for processes that have since died.
func Sweep(parent, prefix string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		if abandoned, err := Claim(filepath.Join(parent, entry.Name())); err == nil {
			_ = abandoned.Discard() // The next sweep tries again.
		}
	}
}
