package conf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// LoadProperties reads job properties from a Hadoop configuration in XML, or from TOML.
// In TOML they stand at the top or in a [properties] table.
func LoadProperties(path string) (Properties, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	if !IsXML(content) {
		file, err := ParseTOML(path, content)
		if err != nil {
			return nil, err
		}
		return file.properties("")
	}
	entries, err := ParseHadoopXML(path, content)
	properties := Properties{}
	for _, entry := range entries {
		if err := checkWritten(entry.Name, entry.Value); err != nil {
			return nil, fmt.Errorf("%s:%d: %s: %w", path, entry.Line, entry.Name, err)
		}
		properties.Set(entry.Name, entry.Value)
	}
	return properties, err
}

// checkWritten checks a value in a file. One that refers to other properties has to wait for the job.
func checkWritten(name, value string) error {
	if d := byName[name]; d != nil && !strings.Contains(value, "${") {
		if err := d.check(value); err != nil {
			return fmt.Errorf("%q will not do: %w", value, err)
		}
	}
	return nil
}

// properties reads a table, or the whole file, as job properties. Dotted keys, quoted keys and nested
// tables all spell the same names.
func (f *TOMLFile) properties(table string) (Properties, error) {
	var tree any
	if err := f.meta.PrimitiveDecode(f.root, &tree); err != nil {
		return nil, f.placed(err)
	}
	properties := Properties{}
	for _, key := range f.meta.Keys() {
		if table != "" && !strings.EqualFold(key[0], table) || f.meta.Type(key...) == "Hash" {
			continue
		}
		name := strings.Join(key, ".")
		if strings.EqualFold(key[0], "properties") {
			name = strings.Join(key[1:], ".")
		}
		if name == "" {
			return nil, f.Errorf(key, "write [properties] on a line of its own, and NAME = VALUE below it")
		}
		value, err := propertyText(valueAt(tree, key), name)
		if earlier, set := properties.Lookup(name); err == nil && set && earlier != value {
			err = fmt.Errorf("%s is already set to %q under another spelling: keep one", Canonical(name), earlier)
		}
		if err == nil {
			err = checkWritten(name, value)
		}
		if err != nil {
			return nil, f.Errorf(key, "%w", err)
		}
		properties.Set(name, value)
	}
	return properties, nil
}

func valueAt(value any, key []string) any {
	for _, part := range key {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	return value
}

func propertyText(value any, name string) (string, error) {
	switch value := value.(type) {
	case string, bool, int64:
		return fmt.Sprint(value), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			var err error
			if items[i], err = propertyText(item, name); err != nil {
				return "", err
			}
		}
		return strings.Join(items, ","), nil
	case map[string]any:
		// The TOML library drops a value whose bare key is the start of an earlier, longer one.
		return "", fmt.Errorf("this name is also the start of a longer one, so put both in quotes, as in %q", name)
	}
	return "", errors.New("write the value as text in quotes, a number, true, false or a list of these")
}

// IsXML tells a file in XML from one in TOML.
func IsXML(content []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(DecodeText(content)), []byte("<"))
}

// NewXMLDecoder reads a file's content as [DecodeText] does.
func NewXMLDecoder(content []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(DecodeText(content)))
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return decoder
}

// XMLProperty is one entry of a Hadoop configuration file.
type XMLProperty struct {
	Name, Value string
	Line        int
}

// ParseHadoopXML returns the entries of a file such as mapred-site.xml, in order. Like Hadoop, it leaves out
// those without a value. Errors start with path and the line.
func ParseHadoopXML(path string, content []byte) (entries []XMLProperty, _ error) {
	decoder := NewXMLDecoder(content)
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local != "configuration" {
			var entry XMLProperty
			if entry, err = decodeXMLProperty(decoder, start); entry.Value != "" {
				entry.Line = line
				entries = append(entries, entry)
			}
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			line, err = syntax.Line, errors.New(syntax.Msg)
		}
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
}

func decodeXMLProperty(decoder *xml.Decoder, start xml.StartElement) (XMLProperty, error) {
	if start.Name.Local != "property" {
		return XMLProperty{}, fmt.Errorf("cannot use <%s>: the file must be a <configuration> of <property> elements", start.Name.Local)
	}
	var element struct {
		Name      string `xml:"name"`
		Value     string `xml:"value"`
		NameAttr  string `xml:"name,attr"`
		ValueAttr string `xml:"value,attr"`
	}
	err := decoder.DecodeElement(&element, &start)
	entry := XMLProperty{Name: strings.TrimSpace(element.Name + element.NameAttr), Value: element.Value + element.ValueAttr}
	if err == nil && entry.Name == "" {
		err = errors.New("the <property> has no <name>")
	}
	return entry, err
}
