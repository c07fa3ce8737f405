package row

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONDecoder takes JSON objects apart. It allocates nothing while they keep their names. The zero value is ready.
// Beyond JSON, it reads the NaN and infinities that Python writes.
type JSONDecoder struct {
	// Names holds the names of the object last decoded, in its order. The next call may overwrite it.
	Names []string
	// Renamed reports whether they may differ from those of the object before.
	Renamed bool

	values []Value
	// text[at:] is unread, and unescaped holds the strings that differ from their spelling.
	text, unescaped []byte
	at              int
	// isChecked means that Names holds no name twice.
	isChecked bool
	err       error
}

// Decode returns the members of an object, which are valid until the next call and while text is. A number is an Int
// if it is spelt as one and fits, or else a Number. Its errors are [*BadError]s.
func (d *JSONDecoder) Decode(text []byte) ([]Value, error) {
	if d.start(text) != '{' {
		return nil, &BadError{errors.New("it is not a JSON object")}
	}
	for more := d.open('}'); more; more = d.more('}') {
		name, i := d.name(), len(d.values)
		if i == len(d.Names) || d.Names[i] != string(name) {
			d.Names, d.isChecked = append(d.Names[:i], string(name)), false
		}
		d.values = append(d.values, Value{})
		d.value(&d.values[i], 1)
		if i == MaxColumns {
			d.fail(ErrTooWide)
		}
	}
	d.finish()
	if len(d.Names) != len(d.values) {
		d.Names, d.isChecked = d.Names[:len(d.values)], false
	}
	d.Renamed = !d.isChecked
	if d.err == nil && !d.isChecked {
		d.err = checkUnique(d.Names)
		d.isChecked = d.err == nil
	}
	if d.err != nil {
		return nil, &BadError{d.err}
	}
	return d.values, nil
}

// DecodeList is Decode for the elements of an array. It leaves Names alone.
func (d *JSONDecoder) DecodeList(text []byte) ([]Value, error) {
	if d.start(text) != '[' {
		return nil, &BadError{errors.New("it is not a JSON array")}
	}
	for more := d.open(']'); more; more = d.more(']') {
		d.values = append(d.values, Value{})
		d.value(&d.values[len(d.values)-1], 1)
	}
	d.finish()
	if d.err != nil {
		return nil, &BadError{d.err}
	}
	return d.values, nil
}

// start returns the first byte of a text's value.
func (d *JSONDecoder) start(text []byte) byte {
	d.text, d.at, d.err, d.values, d.unescaped = text, 0, nil, d.values[:0], d.unescaped[:0]
	return d.peek()
}

// finish checks that nothing follows the value.
func (d *JSONDecoder) finish() {
	d.peek()
	if d.at < len(d.text) {
		d.unexpected()
	}
}

func checkUnique(names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return fmt.Errorf("it has more than one member named %s", Quote([]byte(name)))
		}
		seen[name] = true
	}
	return nil
}

// fail keeps the first error, and leaves nothing to read, which ends every loop.
func (d *JSONDecoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.at = len(d.text)
}

func (d *JSONDecoder) unexpected() {
	switch {
	case d.err != nil:
	case d.at == len(d.text):
		d.fail(errors.New("it ends in the middle of a JSON object"))
	default:
		d.fail(fmt.Errorf("it is not valid JSON from byte %d on, at %s", d.at+1, Quote(d.text[d.at:])))
	}
}

// peek passes over white space and returns the next byte, or 0.
func (d *JSONDecoder) peek() byte {
	for ; d.at < len(d.text); d.at++ {
		if b := d.text[d.at]; b > ' ' || b != ' ' && b != '\t' && b != '\n' && b != '\r' {
			return b
		}
	}
	return 0
}

// open passes over an opening bracket, and reports whether anything comes before the closing one.
func (d *JSONDecoder) open(closing byte) bool {
	d.at++
	if d.peek() != closing {
		return true
	}
	d.at++
	return false
}

// more passes over a comma or the closing bracket, and reports whether it was a comma.
func (d *JSONDecoder) more(closing byte) bool {
	b := d.peek()
	if b != ',' && b != closing {
		d.unexpected()
		return false
	}
	d.at++
	return b == ','
}

func (d *JSONDecoder) name() []byte {
	if d.peek() != '"' {
		d.unexpected()
		return nil
	}
	name, _ := d.string()
	if d.peek() != ':' {
		d.unexpected()
		return nil
	}
	d.at++
	return name
}

func (d *JSONDecoder) value(v *Value, depth int) {
	switch b := d.peek(); {
	case b == '"':
		v.Text, v.Kind = d.string()
	case b == '{' || b == '[':
		v.Kind, v.Text = Nested, d.nested(b, depth)
	case isDigit(b) || b == '-' && d.at+1 < len(d.text) && isDigit(d.text[d.at+1]):
		d.number(v)
	case d.word("null"):
	case d.word("true"):
		v.Kind, v.Bits = Bool, 1
	case d.word("false"):
		v.Kind = Bool
	// A Nested value is passed on as it is spelt, so it must be strict JSON.
	case depth == 1 && d.word("NaN"):
		*v = FloatValue(math.NaN())
	case depth == 1 && d.word("Infinity"):
		*v = FloatValue(math.Inf(1))
	case depth == 1 && d.word("-Infinity"):
		*v = FloatValue(math.Inf(-1))
	default:
		d.unexpected()
	}
}

func (d *JSONDecoder) word(word string) bool {
	found := bytes.HasPrefix(d.text[d.at:], []byte(word))
	if found {
		d.at += len(word)
	}
	return found
}

func (d *JSONDecoder) nested(opening byte, depth int) []byte {
	if depth == MaxDepth {
		d.fail(ErrTooDeep)
		return nil
	}
	start, kept, closing := d.at, len(d.unescaped), opening+2
	for more := d.open(closing); more; more = d.more(closing) {
		if opening == '{' {
			d.name()
		}
		d.value(&Value{}, depth+1)
		d.unescaped = d.unescaped[:kept]
	}
	text := d.text[start:d.at]
	if depth > 1 || d.err != nil || bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	compact := bytes.NewBuffer(d.unescaped)
	d.err = json.Compact(compact, text)
	d.unescaped = compact.Bytes()
	return d.unescaped[kept:]
}

func (d *JSONDecoder) number(v *Value) {
	text := d.text[d.at:]
	rest := text
	if rest[0] == '-' {
		rest = rest[1:]
	}
	if rest[0] == '0' {
		rest = rest[1:]
	} else {
		_, rest = cutDigits(rest)
	}
	whole := len(text) - len(rest)
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		_, rest = cutDigits(rest[1:])
	}
	text = text[:len(text)-len(rest)+exponentLength(rest)]
	d.at += len(text)
	n, isInt := plainInt(text)
	if !isInt && len(text) == whole {
		var err error
		n, err = strconv.ParseInt(string(text), 10, 64)
		isInt = err == nil
	}
	if isInt {
		v.Kind, v.Bits = Int, n
	} else {
		v.Kind, v.Text = Number, text
	}
}

// string reads a string. It is Bytes if it has half of a surrogate pair, which UTF-8 cannot express.
func (d *JSONDecoder) string() ([]byte, Kind) {
	d.at++
	// The string is unescaped[first:] followed by text[from:at].
	first, from, kind := len(d.unescaped), d.at, String
	for {
		d.at += plainLength(d.text[d.at:])
		switch rest := d.text[d.at:]; {
		case len(rest) == 0 || rest[0] < ' ':
			d.unexpected()
			return nil, kind
		case rest[0] == '"':
			text := d.text[from:d.at]
			d.at++
			if len(d.unescaped) > first {
				d.unescaped = append(d.unescaped, text...)
				text = d.unescaped[first:]
			}
			return text, kind
		case rest[0] == '\\':
			d.unescaped = append(d.unescaped, d.text[from:d.at]...)
			if !d.escape(rest) {
				kind = Bytes
			}
			from = d.at
		default:
			_, size := utf8.DecodeRune(rest)
			d.at += size
			if size == 1 {
				d.fail(errors.New("it is not UTF-8, as JSON must be: convert the file, for example with iconv"))
			}
		}
	}
}

// escape appends what the escape at the start of text stands for, and reports whether that is a character.
func (d *JSONDecoder) escape(text []byte) bool {
	if len(text) > 1 {
		if i := bytes.IndexByte([]byte(`"\/bfnrt`), text[1]); i >= 0 {
			d.unescaped, d.at = append(d.unescaped, "\"\\/\b\f\n\r\t"[i]), d.at+2
			return true
		}
	}
	r := codeUnit(text)
	if r < 0 {
		d.unexpected()
		return false
	}
	d.at += 6
	if utf16.IsSurrogate(r) {
		pair := utf16.DecodeRune(r, codeUnit(text[6:]))
		switch {
		case pair != utf8.RuneError:
			r, d.at = pair, d.at+6
		case r >= 0xdc80 && r <= 0xdcff:
			d.unescaped = append(d.unescaped, byte(r))
			return false
		default:
			d.unescaped = append(d.unescaped, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
			return false
		}
	}
	d.unescaped = utf8.AppendRune(d.unescaped, r)
	return true
}

// codeUnit reads an escape such as \u00e9, or returns -1.
func codeUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	n, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}
