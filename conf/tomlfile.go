package conf

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TOMLFile is a parsed settings file that can name the line of each key. Schedulers may use it for their own.
type TOMLFile struct {
	path string
	meta toml.MetaData
	root toml.Primitive
}

// ReadTOML parses a file. Errors start with the file's path and the line.
func ReadTOML(path string) (*TOMLFile, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return ParseTOML(path, content)
}

// ParseTOML is [ReadTOML] for content that has been read already.
func ParseTOML(path string, content []byte) (f *TOMLFile, err error) {
	f = &TOMLFile{path: path}
	f.meta, err = toml.Decode(string(DecodeText(content)), &f.root)
	return f, f.placed(err)
}

func readFile(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", path, cause.Err)
	}
	return content, err
}

// DecodeText returns a file's content as UTF-8 with LF line ends, whichever byte order mark and line ends
// an editor gave it.
func DecodeText(content []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // What is not valid UTF-16 is replaced.
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// Decode fills the struct that into points to. A key that the struct lacks is an error.
func (f *TOMLFile) Decode(into any) error {
	if err := f.meta.PrimitiveDecode(f.root, into); err != nil {
		return f.placed(err)
	}
	for _, key := range f.meta.Keys() {
		if known, depth := unknownPart(reflect.TypeOf(into), key); depth >= 0 {
			hint := "the keys here are " + strings.Join(known, ", ")
			if near := Nearest(key[depth], known); near != "" {
				hint = "did you mean " + near + "?"
			} else if Known(strings.Join(key, ".")) != nil {
				hint = "it is a job property, and its default belongs in muster.toml under [properties]"
			}
			return f.Errorf(key, "unknown key: %s", hint)
		}
	}
	return nil
}

// unknownPart returns the depth at which key leaves the structure of t, with the names that would do there, or -1.
func unknownPart(t reflect.Type, key toml.Key) (known []string, depth int) {
	for depth, part := range key {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		switch {
		case reflect.PointerTo(t).Implements(reflect.TypeFor[toml.Unmarshaler]()):
			return nil, -1
		case t.Kind() == reflect.Map:
			t = t.Elem()
		case t.Kind() == reflect.Struct:
			fields := tomlFields(t)
			i := slices.IndexFunc(fields, func(field reflect.StructField) bool { return strings.EqualFold(field.Name, part) })
			if i < 0 {
				for _, field := range fields {
					known = append(known, field.Name)
				}
				return known, depth
			}
			t = fields[i].Type
		}
	}
	return nil, -1
}

// Keys returns every key and table that the file has, in order.
func (f *TOMLFile) Keys() []toml.Key { return f.meta.Keys() }

// Has reports whether the file sets a key, in any letter case.
func (f *TOMLFile) Has(key []string) bool {
	return slices.ContainsFunc(f.meta.Keys(), func(set toml.Key) bool { return slices.EqualFunc(set, key, strings.EqualFold) })
}

// Errorf returns an error about a key, which starts with the file, the key's line and the key.
func (f *TOMLFile) Errorf(key []string, format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", f.Place(key), toml.Key(key), fmt.Errorf(format, args...))
}

// Place returns PATH:LINE for a key, or for the nearest table around it that the file has.
func (f *TOMLFile) Place(key []string) string {
	value, place := f.root, f.path
	for _, part := range key {
		var table map[string]toml.Primitive
		_ = f.meta.PrimitiveDecode(value, &table) // What is not a table has no keys.
		found := false
		for name, child := range table {
			if name == part || !found && strings.EqualFold(name, part) {
				value, found = child, true
			}
		}
		if !found {
			break
		}
		// The library reveals a key's position only in the error of a value that refuses to decode.
		if at, ok := errors.AsType[toml.ParseError](f.meta.PrimitiveDecode(value, &refuser{})); ok && at.Position.Line > 0 {
			place = fmt.Sprintf("%s:%d", f.path, at.Position.Line)
		}
	}
	return place
}

type refuser struct{}

func (*refuser) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// placed rewrites the library's errors as PATH:LINE: KEY: MESSAGE.
func (f *TOMLFile) placed(err error) error {
	if err == nil {
		return nil
	}
	parts := regexp.MustCompile(`(?s)^toml: (?:line (\d+) ?)?(?:\(last key "(.*?)"\))?: (.*)`).FindStringSubmatch(err.Error())
	if parts == nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	line, _ := strconv.Atoi(parts[1])
	key, message := strings.ReplaceAll(parts[2], `\"`, `"`), parts[3]
	switch {
	case strings.Contains(message, `name, but got '\n'`):
		line-- // The library has already counted the line end that it did not expect.
	case strings.HasSuffix(message, "was already created as a hash."):
		key, message = "", strings.TrimSuffix(message, "was already created as a hash.")+"is also the start of a longer name, so put both in quotes"
	case strings.HasPrefix(message, "expected value but found"):
		message += ": put text in quotes"
	}
	place := f.path
	if line > 0 {
		place += fmt.Sprint(":", line)
	}
	if key != "" {
		place += ": " + key
	}
	plain := strings.NewReplacer("incompatible types: TOML value has type", "the value has type", "destination has type", "it must have type")
	return fmt.Errorf("%s: %s", place, plain.Replace(message))
}
