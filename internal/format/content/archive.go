package content

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/klauspost/compress/zip"
)

// maxLinkBytes bounds the target of a symbolic link in a zip.
const maxLinkBytes = 4096

// Member is an entry of an archive. Its content is valid while it is being visited.
type Member struct {
	io.Reader
	// Name is as the archive has it, and may lead anywhere.
	Name string
	Info fs.FileInfo
	// Link is the target of a symbolic link or, with Hard set, of a hard link.
	Link string
	Hard bool
}

// Members visits the entries of a zip or tar archive, which may be compressed.
func Members(source io.Reader, visit func(Member) error) error {
	return decompress("", source, 0, func(s *stream) error {
		if s.Kind == Tar {
			return s.untar(visit)
		}
		// A zip is read from its end, so anything may come before it, such as the #! line of a pex or a zipapp.
		isZip := s.Kind == Zip
		err := s.openZip(func(archive *zip.Reader) error {
			isZip = true
			return unzip(archive, visit)
		})
		if !isZip && errors.Is(err, zip.ErrFormat) {
			return errors.New("it is not a zip, jar or tar file (plain, gzip, bzip2, zstd, xz or lz4)")
		}
		return err
	})
}

// tarBlock is the size of a header, and of each of the blocks of zeros that end a tar archive.
const tarBlock = 512

// These are entries of GNU tar that hold no file: an archive's label, and a folder of an incremental backup.
const (
	gnuLabel        = 'V'
	gnuListedFolder = 'D'
)

// untar reads to the end of the stream, and not only to the end of the first archive. That finds archives
// that were concatenated, and lets the compression verify its checksum.
func (s *stream) untar(visit func(Member) error) error {
	source := &io.LimitedReader{R: s, N: math.MaxInt64} // It serves to count the bytes read.
	archive := tar.NewReader(source)
	for {
		header, err := nextHeader(archive, source)
		if errors.Is(err, io.EOF) {
			err = skipPadding(s.Reader)
			archive = tar.NewReader(source)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("the tar archive is damaged: %w", err)
		case header == nil || header.Typeflag == tar.TypeXGlobalHeader || header.Typeflag == gnuLabel:
			continue
		case header.Typeflag == gnuListedFolder:
			header.Typeflag = tar.TypeDir
		}
		m := Member{Reader: archive, Name: header.Name, Info: header.FileInfo(), Link: header.Linkname, Hard: header.Typeflag == tar.TypeLink}
		if err := visit(m); err != nil {
			return err
		}
	}
}

// nextHeader insists on the zeros that end an archive. Without them the library takes an archive that was cut
// short between two members for a whole one.
func nextHeader(archive *tar.Reader, source *io.LimitedReader) (*tar.Header, error) {
	if _, err := io.Copy(io.Discard, archive); err != nil {
		return nil, err
	}
	before := source.N
	header, err := archive.Next()
	if err == io.EOF && before-source.N < tarBlock {
		return nil, io.ErrUnexpectedEOF
	}
	return header, err
}

// openZip reads the directory at the end of a zip.
func (s *stream) openZip(use func(*zip.Reader) error) error {
	ranges, err := s.ranges()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(ranges, ranges.Size())
	if err != nil {
		return fmt.Errorf("the zip archive is damaged: %w", err)
	}
	for method, suffix := range zipMethods {
		archive.RegisterDecompressor(method, func(r io.Reader) io.ReadCloser {
			decoder, err := CodecOfFile(suffix).NewReader(bufio.NewReader(r))
			if err != nil {
				return io.NopCloser(&decoding{err: damaged(CodecOfFile(suffix), err)})
			}
			return decoder
		})
	}
	return use(archive)
}

// zipMethods holds the suffixes of the codecs that a zip may use besides deflate, by their number in its specification.
var zipMethods = map[uint16]string{12: ".bz2", 93: ".zst", 95: ".xz"}

// isOffice finds the Office documents whose first members do not give them away.
func isOffice(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(file *zip.File) bool { return file.Name == "[Content_Types].xml" })
}

func unzip(archive *zip.Reader, visit func(Member) error) error {
	for _, file := range archive.File {
		if err := visitZipped(file, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipped(file *zip.File, visit func(Member) error) error {
	const encrypted = 1
	if file.Flags&encrypted != 0 {
		return fmt.Errorf("its member %q has a password: unpack the archive first", file.Name)
	}
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("its member %q cannot be opened (%w): unpack the archive first", file.Name, err)
	}
	defer content.Close()
	m := Member{Reader: content, Name: file.Name, Info: file.FileInfo()}
	if file.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, maxLinkBytes))
		if err != nil {
			return err
		}
		m.Link = string(target)
	}
	return visit(m)
}
