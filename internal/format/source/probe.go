package source

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/storage"
)

// Probe is what the ends of a file say about it.
type Probe struct {
	// Info describes the file that was looked at, which may be newer than a listing of it.
	Info storage.Info
	// Fingerprint is for [job.Piece.Fingerprint].
	Fingerprint uint64
	// Head holds its first [content.HeadSize] bytes.
	Head []byte
}

// tailSize is how many of a file's last bytes its fingerprint covers.
const tailSize = 4 << 10

// ProbeFile reads the ends of a file.
func ProbeFile(ctx context.Context, store storage.FileSystem, url storage.URL) (Probe, error) {
	return probePrefix(ctx, store, url, storage.ToEnd)
}

// probePrefix takes the file to end after size bytes. A file that has only grown thus keeps its fingerprint,
// which covers those bytes' start and end and, on a local file system, which file it is.
func probePrefix(ctx context.Context, store storage.FileSystem, url storage.URL, size int64) (Probe, error) {
	stream, info, err := store.Open(ctx, url, 0, content.HeadSize)
	if err != nil {
		return Probe{}, err
	}
	defer stream.Close()
	if size == storage.ToEnd {
		size = info.Size
	}
	found := Probe{Info: info, Head: make([]byte, min(size, content.HeadSize))}
	if _, err := io.ReadFull(stream, found.Head); err != nil || !CanGrow(url) {
		return found, err
	}
	hash := xxhash.New()
	_, _ = hash.Write(found.Head) // A hash takes any bytes.
	if local, ok := stream.(*os.File); ok {
		stat, err := local.Stat()
		if err != nil {
			return found, err
		}
		fmt.Fprint(hash, stat.Sys().(*syscall.Stat_t).Ino)
	}
	if size > content.HeadSize {
		tail, _, err := store.Open(ctx, url, size-tailSize, tailSize)
		if err != nil {
			return found, err
		}
		defer tail.Close()
		if _, err := io.CopyN(hash, tail, tailSize); err != nil {
			return found, err
		}
	}
	found.Fingerprint = hash.Sum64() | 1
	return found, nil
}

// CanGrow reports whether a file's store can append to it.
func CanGrow(url storage.URL) bool { return url.IsLocal() || url.Scheme == storage.SchemeHDFS }
