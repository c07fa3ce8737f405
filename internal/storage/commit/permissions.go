package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/muster-mr/muster/internal/storage"
)

// Local output belongs to the submitter, although tasks may run under another account and umask. The client
// therefore makes the output folder and its missing parents itself, inside the staging folder, and the commit
// makes the files match the output folder.

// mkdir makes a folder for the client. A umask that the job sets takes the place of the client's own.
func (f *folderCommitter) mkdir(ctx context.Context, dir storage.URL) error {
	if err := f.store.Mkdir(ctx, dir); err != nil || f.umask == nil || !dir.IsLocal() {
		return err
	}
	made, err := f.store.Stat(ctx, dir)
	if err != nil {
		return err
	}
	return os.Chmod(dir.Path, made.Mode&fs.ModeSetgid|fs.ModePerm&^*f.umask)
}

// inheritPermissions gives folders the group and permissions of the output that the job replaces, so that data which
// its owner has closed to others stays closed. A umask that the job sets wins.
func (f *folderCommitter) inheritPermissions(ctx context.Context, dirs ...storage.URL) error {
	editor, ok := f.store.(storage.Editor)
	if !ok || f.umask != nil {
		return nil
	}
	earlier, err := f.store.Stat(ctx, f.output)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		made, err := f.store.Stat(ctx, dir)
		if err != nil {
			return err
		}
		want := earlier.Mode&(fs.ModeSetgid|fs.ModePerm) | 0o700
		if made.Group != earlier.Group && editor.Chown(dir, "", earlier.Group) != nil {
			want &^= 0o070 &^ (want << 3) // Another group gets no more than everybody had.
		}
		if made.Mode&(fs.ModeSetgid|fs.ModePerm) == want {
			continue
		}
		if err := editor.Chmod(dir, want); err != nil {
			return err
		}
	}
	return nil
}

// stagedParent is the empty folder that becomes the output's parent at that height, if it is still missing at the commit.
func (f *folderCommitter) stagedParent(height int) storage.URL {
	return f.staging.Join("parent." + strconv.Itoa(height))
}

// placeParent puts the output's parent at that height, and those above it, in their places.
func (f *folderCommitter) placeParent(ctx context.Context, dir storage.URL, height int) error {
	if dir == f.staging.Parent() {
		return nil
	}
	if err := f.placeParent(ctx, dir.Parent(), height+1); err != nil {
		return err
	}
	if err := f.store.Rename(ctx, f.stagedParent(height), dir); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return storage.MkdirAll(ctx, f.store, dir)
}

// copyFolderPermissions gives the entries found in a local folder that folder's owner, group and permissions, as far
// as this account and the file system allow. A side file that its task made unreadable to others gains no permission.
func (f *folderCommitter) copyFolderPermissions(ctx context.Context, dir storage.URL, found map[string]storage.Info, files []file) error {
	editor, ok := f.store.(storage.Editor)
	if !ok || !dir.IsLocal() {
		return nil
	}
	folder, err := f.store.Stat(ctx, dir)
	if err != nil {
		return err
	}
	isSideFile := make(map[string]bool)
	for _, staged := range files {
		if strings.Contains(staged.Staged, "/") {
			isSideFile[staged.Name] = true
		}
	}
	for name, entry := range found {
		want := folder.Mode.Perm()
		if entry.Mode&0o100 == 0 {
			want &^= 0o111
		}
		if isSideFile[name] && entry.Mode&0o004 == 0 {
			want &= entry.Mode
		}
		if entry.Mode.Perm() != want {
			_ = editor.Chmod(entry.URL, entry.Mode&fs.ModeSetgid|want)
		}
		// Only root may give a file away, but any owner may change its group.
		if entry.Group != folder.Group {
			_ = editor.Chown(entry.URL, "", folder.Group)
		}
		if entry.Owner != folder.Owner && os.Geteuid() == 0 {
			_ = editor.Chown(entry.URL, folder.Owner, "")
		}
	}
	return nil
}
