package fscmd

import (
	"errors"
	"io"
	"path"
	"sync"
	"syscall"

	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/storage"
)

// bufferBytes is how much is read and written at a time.
const bufferBytes = 256 << 10

var copyBuffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// excerptBytes is how much head and tail print.
const excerptBytes = 1 << 10

// stream writes a file's bytes to w.
func (s *shell) stream(w io.Writer, file item) error {
	r, _, err := s.store.Open(s.ctx, file.URL, 0, storage.ToEnd)
	if err != nil {
		return err
	}
	defer r.Close()
	return s.copyBytes(w, r)
}

// copyBytes copies until the end or an interruption.
func (s *shell) copyBytes(w io.Writer, r io.Reader) error {
	buffer := copyBuffers.Get().(*[bufferBytes]byte)
	defer copyBuffers.Put(buffer)
	for s.ctx.Err() == nil {
		n, err := r.Read(buffer[:])
		if n > 0 {
			if _, err := w.Write(buffer[:n]); err != nil {
				return err
			}
		}
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
	}
	return s.ctx.Err()
}

func (s *shell) cat() {
	for _, file := range s.operands() {
		s.check(file.String(), s.stream(s.out, file))
	}
}

func (s *shell) head() {
	for _, file := range s.operands() {
		s.check(file.String(), s.printExcerpt(file, 0))
	}
}

func (s *shell) tail() {
	for _, file := range s.operands() {
		s.check(file.String(), s.printExcerpt(file, max(file.Size-excerptBytes, 0)))
	}
}

func (s *shell) printExcerpt(file item, start int64) error {
	r, _, err := s.store.Open(s.ctx, file.URL, start, excerptBytes)
	if err != nil {
		return err
	}
	defer r.Close()
	return s.copyBytes(s.out, io.LimitReader(r, excerptBytes))
}

func (s *shell) text() {
	for _, file := range s.operands() {
		s.check(file.String(), s.printText(file))
	}
}

// printText prints the text that a job would find in a file.
func (s *shell) printText(file item) error {
	r, info, err := s.store.Open(s.ctx, file.URL, 0, storage.ToEnd)
	if err != nil {
		return err
	}
	defer r.Close()
	ranges := storage.OpenRanges(s.ctx, s.store, info)
	defer ranges.Close()
	source := content.Seekable{Reader: r, Ranges: ranges}
	return content.Texts(file.URL.Path, source, false, func(found content.Text) error {
		text, err := format.AsText(found)
		if err != nil {
			return err
		}
		return s.copyBytes(s.out, text)
	})
}

// getmerge writes its file only if it could read every source.
func (s *shell) getmerge() {
	last := len(s.args) - 1
	typed := s.args[last]
	to, ok := s.destination(typed, s.store.ResolveLocal, 1)
	if !ok {
		return
	} else if to.into {
		s.fail(typed, syscall.EISDIR)
		return
	}
	var files []item
	for _, top := range s.expandAll(s.args[:last], false) {
		s.walk(top, func(i item) {
			checksum, _ := path.Match(".*.crc", i.URL.Name()) // Hadoop leaves these beside local files, and hides them.
			if !i.IsDir() && !checksum && (i.Size > 0 || !s.flags["skip-empty-file"]) && (i.URL != to.URL || i.URL == top.URL) {
				files = append(files, i)
			}
		})
	}
	if s.failed {
		return
	}
	defer s.catchInterrupt()()
	s.check(typed, s.write(to.item, true, func(w io.Writer) error {
		for _, file := range files {
			if err := s.stream(w, file); err != nil {
				return errors.New(file.String() + ": " + reason(err))
			}
			if s.flags["nl"] {
				if _, err := io.WriteString(w, "\n"); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}
