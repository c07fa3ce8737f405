// Package archive unpacks the archives that jobs ship, within a folder and a size limit.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Options bound an unpacking.
type Options struct {
	// Limit is the most bytes that the content may take.
	Limit int64
	// FileMode is given to every file, since many archives record no permissions.
	FileMode fs.FileMode
}

// ErrTooLarge means that the content exceeds [Options.Limit].
var ErrTooLarge = errors.New("it unpacks to more than the limit")

// Unpack writes the content of a zip or tar archive into a new folder. It goes by the file's first bytes and
// not by its name; a tar may be compressed with gzip, bzip2 or zstd.
func Unpack(ctx context.Context, source, target string, options Options) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Mkdir(target, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(target)
	if err != nil {
		return err
	}
	defer root.Close()
	w := &writer{ctx: ctx, root: root, Options: options}
	content := bufio.NewReaderSize(file, 256<<10)
	magic, _ := content.Peek(4) // A shorter file is refused as a tar.
	switch {
	case bytes.HasPrefix(magic, []byte("PK")) && len(magic) == 4 && magic[2] < ' ' && magic[2] > 0:
		return w.unzip(source)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		plain, err := gzip.NewReader(content)
		if err != nil {
			return err
		}
		return w.untar(plain)
	case bytes.HasPrefix(magic, []byte("BZh")):
		return w.untar(bzip2.NewReader(content))
	case bytes.Equal(magic, []byte("\x28\xb5\x2f\xfd")):
		plain, err := zstd.NewReader(content)
		if err != nil {
			return err
		}
		defer plain.Close()
		return w.untar(plain)
	}
	return w.untar(content)
}

func (w *writer) untar(content io.Reader) error {
	for members, first := tar.NewReader(content), true; ; first = false {
		header, err := members.Next()
		switch {
		case err == io.EOF:
			// The compression's checksum follows the last member and its padding.
			_, err := io.Copy(io.Discard, io.LimitReader(content, 1<<20))
			return err
		case err != nil && first:
			return errors.New("it is not a zip, jar or tar file (plain, gzip, bzip2 or zstd)")
		case err != nil:
			return err
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		m := member{header.Name, header.FileInfo(), header.Linkname, header.Typeflag == tar.TypeLink}
		if err := w.add(m, members); err != nil {
			return err
		}
	}
}

func (w *writer) unzip(source string) error {
	members, err := zip.OpenReader(source)
	if err != nil {
		return err
	}
	defer members.Close()
	for _, file := range members.File {
		if err := w.addZipped(file); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addZipped(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	m := member{name: file.Name, info: file.FileInfo()}
	if file.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, entryCost))
		if err != nil {
			return err
		}
		m.link = string(target)
	}
	return w.add(m, content)
}
