package format

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/proto/job"
)

// isWholeFile reports whether an input format makes one record of each file, as it is stored.
func isWholeFile(format string) bool { return format == conf.WholeInput || format == conf.PathInput }

// HasWholeFiles reports whether any record of a split is a whole file.
func HasWholeFiles(split job.Split, p conf.Properties) bool {
	jobFormat := conf.InputFormat.Get(p)
	return slices.ContainsFunc(split.Pieces, func(piece job.Piece) bool { return isWholeFile(cmp.Or(piece.Format, jobFormat)) })
}

// wholeDecoder yields a file's bytes as one record.
type wholeDecoder struct {
	file   *source.File
	limit  int
	isRead bool
}

func (d *wholeDecoder) Next() ([]byte, error) {
	if d.isRead {
		return nil, io.EOF
	}
	d.isRead = true
	if d.file.Piece.Size > int64(d.limit) {
		return nil, &row.BadError{Err: fmt.Errorf("%w: the file has more than %d bytes; use the input format %s, or raise %s",
			lines.ErrTooLong, d.limit, conf.PathInput, conf.MaxRecordBytes.Name())}
	}
	record := make([]byte, d.file.Piece.Size)
	_, err := io.ReadFull(d.file, record)
	return record, err
}

func (d *wholeDecoder) Offset() int64 { return 0 }

func (d *wholeDecoder) KeyValue(record []byte) (key, value []byte) {
	return []byte(d.file.URL.Display()), record
}

// pathDecoder yields the path of a local file with a file's bytes. That is the file itself where possible, and
// otherwise a copy that lasts until the decoder is closed.
type pathDecoder struct {
	file    *source.File
	scratch string
	// folder holds the copy, if there is one.
	folder string
	isRead bool
}

// lineBreaks keeps a copy's name on one line.
var lineBreaks = strings.NewReplacer("\n", "_", "\r", "_")

func (d *pathDecoder) Next() ([]byte, error) {
	if d.isRead {
		return nil, io.EOF
	}
	d.isRead = true
	url := d.file.URL
	if url.IsLocal() && !strings.ContainsAny(url.Path, "\r\n") {
		return []byte(url.Path), nil
	}
	path, err := d.copyAs(lineBreaks.Replace(url.Name()))
	return []byte(path), err
}

func (d *pathDecoder) copyAs(name string) (path string, err error) {
	if d.scratch != "" {
		if err := os.MkdirAll(d.scratch, 0o700); err != nil {
			return "", err
		}
	}
	d.folder, err = os.MkdirTemp(d.scratch, "muster-input-")
	if err != nil {
		return "", err
	}
	local, err := os.Create(filepath.Join(d.folder, name))
	if err != nil {
		return "", err
	}
	defer local.Close()
	if _, err := io.Copy(local, d.file); err != nil {
		return "", err
	}
	return local.Name(), local.Close()
}

func (d *pathDecoder) Offset() int64 { return 0 }

func (d *pathDecoder) KeyValue(record []byte) (key, value []byte) {
	return []byte(d.file.URL.Display()), record
}

func (d *pathDecoder) Close() error { return os.RemoveAll(d.folder) }
