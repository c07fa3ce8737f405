package fscmd

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path"
	"syscall"

	"github.com/muster-mr/muster/internal/codec"
	"github.com/muster-mr/muster/internal/storage"
)

// copyBytes is how much is read and written at a time.
const copyBytes = 256 << 10

// stream writes a file to w, through a codec if that is not nil.
func (s *shell) stream(w io.Writer, file item, decoder *codec.Codec) error {
	r, _, err := s.store.Open(s.ctx, file.URL, 0, storage.ToEnd)
	if err != nil {
		return err
	}
	defer r.Close()
	if decoder != nil && file.Size > 0 {
		if r, err = decoder.NewReader(bufio.NewReaderSize(r, copyBytes)); err != nil {
			return err
		}
		defer r.Close()
	}
	return s.pump(w, r, file.Size)
}

// pump copies until the end or an interruption. size is a hint that keeps small files cheap.
func (s *shell) pump(w io.Writer, r io.Reader, size int64) error {
	buffer := make([]byte, min(max(size, 32<<10), copyBytes))
	for {
		n, err := r.Read(buffer)
		if _, writeErr := w.Write(buffer[:n]); writeErr != nil || s.ctx.Err() != nil {
			return cmp.Or(writeErr, s.ctx.Err())
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *shell) cat() {
	for _, file := range s.operands() {
		s.check(file.String(), s.stream(s.out, file, nil))
	}
}

func (s *shell) text() {
	for _, file := range s.operands() {
		if codec.Unreadable(file.URL.Name()) {
			s.fail(file.String(), errors.New("its compression is one that Muster cannot read"))
			continue
		}
		s.check(file.String(), s.stream(s.out, file, codec.ForFile(file.URL.Name())))
	}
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
			checksum, _ := path.Match(".*.crc", i.URL.Name()) // Hadoop leaves these beside local files, and hides them
			if !i.IsDir() && !checksum && (i.Size > 0 || !s.flags["skip-empty-file"]) && (i.URL != to.URL || i.URL == top.URL) {
				files = append(files, i)
			}
		})
	}
	if s.failed {
		return
	}
	defer s.catchInterrupt()()
	s.check(typed, s.write(to.item, true, func(w io.Writer) (err error) {
		for i := 0; i < len(files) && err == nil; i++ {
			if err = s.stream(w, files[i], nil); err == nil && s.flags["nl"] {
				_, err = io.WriteString(w, "\n")
			} else if err != nil {
				err = errors.New(files[i].String() + ": " + reason(err))
			}
		}
		return err
	}))
}
