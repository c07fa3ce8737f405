package content

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

// Text is a file, or a member of an archive, as text. It is valid while it is being visited.
type Text struct {
	io.Reader
	// Head holds the first bytes of the text, until the first Read.
	Head []byte
	// Name is the name of the file or member, without the suffix of its compression.
	Name string
	// Member is the path within the archive, or empty.
	Member string
	// Stored means that the text is the file's own bytes, so that an offset in one is an offset in the other.
	Stored bool
	// Kind says what the bytes are.
	Kind Kind
	// Ranges reads the bytes anywhere, for a format that has its index at the end. It takes the place of Read.
	Ranges func() (Ranges, error)
}

// Texts visits the text that a file holds: its own or, for an archive, that of each member that is not hidden.
// With raw set, binary data in no known format counts as text. It always does in a job's part, which is lines.
func Texts(name string, source io.Reader, raw bool, visit func(Text) error) error {
	return textWalk{raw: raw, visit: visit}.file(name, source)
}

// textWalk is the way to one file or member.
type textWalk struct {
	raw    bool
	visit  func(Text) error
	member string
	layers int
}

func (w textWalk) file(name string, source io.Reader) error {
	return decompress(name, source, w.layers, func(s *stream) error {
		if err := s.Refusal(s.name, w.raw); err != nil {
			return err
		}
		w.layers = s.layers
		text := s.Reader
		switch s.Kind {
		case Tar:
			return w.archive(s.untar)
		case Zip:
			return s.openZip(w.zip)
		case Encoded:
			text = bufio.NewReaderSize(s.encoding.NewDecoder().Reader(s), HeadSize)
		}
		head, err := text.Peek(HeadSize)
		if err != nil && err != io.EOF {
			return err
		}
		return w.visit(Text{
			Reader: text, Head: head, Name: s.name, Member: w.member, Stored: s.layers == 0 && s.Kind != Encoded,
			Kind: s.Kind, Ranges: s.ranges,
		})
	})
}

func (w textWalk) zip(archive *zip.Reader) error {
	if isOffice(archive) {
		return Type{Kind: Zip, name: "Office (xlsx, docx or pptx)"}.Refusal("", false)
	}
	return w.archive(func(visit func(Member) error) error { return unzip(archive, visit) })
}

// archive visits the members that walk finds. It refuses whatever would make reading them in order differ
// from reading the folder that they unpack to.
func (w textWalk) archive(walk func(func(Member) error) error) error {
	seen, hasHidden := map[string]bool{}, false
	err := walk(func(m Member) (err error) {
		name := path.Clean("/" + m.Name)[1:]
		switch {
		case m.Info.IsDir():
		case slices.ContainsFunc(strings.Split(name, "/"), IsHidden):
			hasHidden = hasHidden || m.Info.Size() > 0
		case m.Hard || !m.Info.Mode().IsRegular():
			err = errors.New("it is a link, a pipe or a device: unpack the archive first")
		case seen[name]:
			err = errors.New("the archive holds two files of that name: unpack it first")
		default:
			seen[name] = true
			inner := textWalk{raw: w.raw, visit: w.visit, member: path.Join(w.member, name), layers: w.layers + 1}
			err = inner.file(name, m)
		}
		if err != nil {
			return fmt.Errorf("its member %q: %w", name, err)
		}
		return nil
	})
	if err == nil && hasHidden && len(seen) == 0 {
		return errors.New("all its files are hidden, since names that start with _ or . are never read: unpack it and rename them")
	}
	return err
}
