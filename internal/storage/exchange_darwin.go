package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func syncFileSystem(*os.File) error { return errors.ErrUnsupported }
