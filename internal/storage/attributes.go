package storage

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Editor is a store whose files can be changed in place. S3 is not one.
type Editor interface {
	// Chmod sets the permissions and the sticky bit.
	Chmod(u URL, mode fs.FileMode) error
	// Chown sets the owner and the group. An empty one is left as it is. For local files they may be numbers.
	Chown(u URL, owner, group string) error
	// Chtimes sets the times of access and of modification. HDFS keeps milliseconds.
	Chtimes(u URL, accessed, modified time.Time) error
	// Append opens a file that exists, to write at its end.
	Append(ctx context.Context, u URL) (io.WriteCloser, error)
	// Space describes the file system that holds u.
	Space(u URL) (Space, error)
}

// Space is a file system's capacity in bytes.
type Space struct{ Size, Used, Available int64 }

// Editor returns the store of u as an Editor. If it is not one, the error says that it lacks the feature, such as
// "permissions".
func (c *Client) Editor(u URL, feature string) (Editor, error) {
	store, err := c.Store(u)
	if editor, ok := store.(Editor); ok || err != nil {
		return editor, err
	}
	return nil, fmt.Errorf("S3 has no %s", feature)
}

func (local) Chmod(u URL, mode fs.FileMode) error { return os.Chmod(u.Path, mode) }

func (local) Chown(u URL, owner, group string) error {
	if account, err := lookUpName(owner, user.Lookup); err != nil {
		return err
	} else if account != nil {
		owner = account.Uid
	}
	if found, err := lookUpName(group, user.LookupGroup); err != nil {
		return err
	} else if found != nil {
		group = found.Gid
	}
	return os.Chown(u.Path, idOf(owner), idOf(group))
}

// lookUpName finds a user or a group by name. It returns nil for a number or for nothing.
func lookUpName[T any](name string, find func(string) (*T, error)) (*T, error) {
	if name == "" || idOf(name) >= 0 {
		return nil, nil
	}
	return find(name)
}

// idOf returns the number in text, or the -1 with which chown(2) changes nothing.
func idOf(text string) int {
	if id, err := strconv.Atoi(text); err == nil {
		return id
	}
	return -1
}

func (local) Chtimes(u URL, accessed, modified time.Time) error {
	return os.Chtimes(u.Path, accessed, modified)
}

func (local) Append(_ context.Context, u URL) (io.WriteCloser, error) {
	file, err := os.OpenFile(u.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	return &localWriter{file: file}, nil
}

func (local) Space(u URL) (Space, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(u.Path, &stat)
	inBytes := func(blocks uint64) int64 { return int64(blocks * uint64(stat.Bsize)) }
	return Space{inBytes(stat.Blocks), inBytes(stat.Blocks - stat.Bfree), inBytes(stat.Bavail)}, pathError("statfs", u, err)
}

// SetReplicas says how many copies HDFS keeps of a file. With await, it returns once every block has at least that
// many. It does not wait for surplus copies to go, which may take hours. On other stores it does nothing.
func (c *Client) SetReplicas(ctx context.Context, u URL, replicas uint16, await bool) error {
	store, err := c.Store(u)
	h, isHDFS := store.(*hdfsStore)
	if err != nil || !isHDFS {
		return err
	}
	return h.setReplicas(ctx, u, replicas, await)
}

// RemoveEmpty deletes a folder, or fails with [syscall.ENOTEMPTY]. It never deletes a file that appears meanwhile.
func (c *Client) RemoveEmpty(ctx context.Context, dir URL) error {
	store, err := c.Store(dir)
	if err != nil {
		return err
	}
	if entries, err := store.List(ctx, dir); err != nil {
		return err
	} else if len(entries) > 0 {
		return pathError("rmdir", dir, syscall.ENOTEMPTY)
	}
	switch store := store.(type) {
	case *hdfsStore:
		return store.removeEmpty(ctx, dir)
	case *Bucket:
		if dir.IsRoot() {
			return store.removeBucket(ctx, dir)
		}
		return store.Delete(ctx, URL{dir.Scheme, dir.Host, dir.Path + "/"})
	}
	return pathError("rmdir", dir, syscall.Rmdir(dir.Path))
}
