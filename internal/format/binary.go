package format

import (
	"errors"
	"io"
	"math"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/parquet"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/format/sequence"
	"github.com/muster-mr/muster/internal/storage"
)

// storedParquet is a Parquet file that is read where it is stored.
type storedParquet struct {
	*parquet.Reader
	io.Closer
}

// leaps asks the store for only as much as the read that opens a stream, since the next may skip other columns.
type leaps struct {
	*storage.RangeReader
	length int64
}

func (l *leaps) ReadAt(p []byte, offset int64) (int, error) {
	l.length = int64(len(p))
	return l.RangeReader.ReadAt(p, offset)
}

// openParquet reads the row groups whose midpoints lie in the piece. A sample takes any that reach into it.
func (r *Reader) openParquet(wanted []string) (table, error) {
	file := r.file
	from, to := file.Range()
	options := parquet.Options{Columns: wanted, MaxRowBytes: conf.MaxRecordBytes.Get(r.props), Takes: func(start, end int64) bool {
		middle := start + (end-start)/2
		return from <= middle && middle < to || file.SampleBytes > 0 && from < end && start < to
	}}
	if !file.Stored {
		return parquetOf(file.Text, options)
	}
	// The file is read in leaps, so its rows measure the progress.
	options.Progress = file.Reached
	ranges := new(leaps)
	ranges.RangeReader = storage.NewRangeReader(file.Piece.Size, func(offset, _ int64) (io.ReadCloser, error) {
		return file.Peek(offset, ranges.length)
	})
	rows, err := parquet.Open(ranges, ranges.Size(), options)
	if err != nil {
		return nil, errors.Join(err, ranges.Close())
	}
	return storedParquet{rows, ranges}, nil
}

func parquetOf(file content.Text, options parquet.Options) (*parquet.Reader, error) {
	ranges, err := file.Ranges()
	if err != nil {
		return nil, err
	}
	return parquet.Open(ranges, ranges.Size(), options)
}

func (r *Reader) openSequence() error {
	if r.asRows {
		return errors.New("the job asks for columns, but a SequenceFile has only keys and values")
	}
	start, end := r.file.Range()
	isIndex, err := r.isMapFileIndex()
	if err != nil {
		return err
	}
	if isIndex {
		end = start
	}
	records, err := sequence.NewReader(r.file, sequence.Options{
		Start: start, End: end, From: r.file.From, MaxRecordBytes: conf.MaxRecordBytes.Get(r.props), RawBytes: r.Format() == conf.SequenceInput,
	})
	if err == nil {
		r.decoder = records
	}
	return err
}

// isMapFileIndex finds the SequenceFile that lies beside a MapFile's data, and only repeats some of its keys.
func (r *Reader) isMapFileIndex() (bool, error) {
	if r.file.URL.Name() != "index" || r.file.Member != "" {
		return false, nil
	}
	return storage.Exists(r.ctx, r.store, r.file.URL.Parent().Join("data"))
}

// AsText returns a text as it is, and the records of a Parquet file or a SequenceFile as the lines that a mapper gets.
func AsText(file content.Text) (io.Reader, error) {
	limit := conf.MaxRecordBytes.Get(nil)
	switch file.Kind {
	case content.Parquet:
		rows, err := parquetOf(file, parquet.Options{MaxRowBytes: limit})
		if err != nil {
			return nil, err
		}
		encoder := row.NewJSONEncoder(rows.Names())
		return &lineStream{appendNext: func(dst []byte) ([]byte, error) {
			values, err := rows.Next()
			if err != nil {
				return nil, err
			}
			return encoder.Append(dst, values), nil
		}}, nil
	case content.Sequence:
		records, err := sequence.NewReader(file, sequence.Options{End: math.MaxInt64, MaxRecordBytes: limit})
		return &lineStream{appendNext: func(dst []byte) ([]byte, error) {
			record, err := records.Next()
			return append(dst, record...), err
		}}, err
	}
	return file, nil
}

// lineStream reads records as lines.
type lineStream struct {
	appendNext   func(dst []byte) ([]byte, error)
	line, unread []byte
}

func (s *lineStream) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(s.unread) == 0 {
			if s.line, err = s.appendNext(s.line[:0]); err != nil {
				return n, err
			}
			s.line = append(s.line, '\n')
			s.unread = s.line
		}
		copied := copy(p[n:], s.unread)
		n, s.unread = n+copied, s.unread[copied:]
	}
	return n, nil
}
