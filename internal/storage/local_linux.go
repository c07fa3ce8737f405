package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

// startWriteBack sends a range to the disk without waiting. The final sync reports any error.
func startWriteBack(file *os.File, start, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), start, length, unix.SYNC_FILE_RANGE_WRITE)
}
