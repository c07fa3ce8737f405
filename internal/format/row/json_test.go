package row

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestObjectsSurviveARoundTrip(t *testing.T) {
	var d JSONDecoder
	for _, c := range [][2]string{
		{` { "a" : 1, "b":-1.50E3,"c":12345678901234567890, "d":[1,` + "\n" + ` {"e":"\n"}] } `, `{"a":1,"b":-1.50E3,"c":12345678901234567890,"d":[1,{"e":"\n"}]}`},
		{`{"a":"\u00e9\ud83d\ude00\/\u0001","b":"caf\udce9","c":null,"d":true}`, `{"a":"é😀/\u0001","b":"caf\udce9","c":null,"d":true}`},
		{`{"a":NaN,"b":-Infinity}`, `{"a":"NaN","b":"-Infinity"}`},
		{`{}`, `{}`},
		{`{"a":1,"a":2}`, `!more than one member named "a"`},
		{`{"a":1,"a":2}`, `!more than one member named "a"`},
		{`[1]`, "!not a JSON object"},
		{`{"a":01}`, `!from byte 7 on, at "1}"`},
		{`{"a":"b`, "!ends in the middle"},
		{"{\"a\":\"caf\xe9\"}", "!not UTF-8"},
		{`{"a":` + strings.Repeat("[", 1e6), "!100 levels"},
		{`{` + strings.Repeat(`"a":1,`, MaxColumns+1), "!50,000 columns"},
	} {
		var got []byte
		values, err := d.Decode([]byte(c[0]))
		if err == nil {
			got = NewJSONEncoder(d.Names).Append(nil, values)
		}
		check(t, cell(c[0], 0), string(got), err, c[1])
	}
}

func TestLists(t *testing.T) {
	values, err := new(JSONDecoder).DecodeList([]byte(`[1, "a", [2]]`))
	if want := []Value{{Kind: Int, Bits: 1}, {Kind: String, Text: []byte("a")}, {Kind: Nested, Text: []byte("[2]")}}; !reflect.DeepEqual(values, want) {
		t.Errorf("got %v, %v", values, err)
	}
}

func TestFloatsKeepTheirType(t *testing.T) {
	for f, want := range map[float64]string{2: "2.0", 0.1: "0.1", 1e21: "1e+21", -1e-7: "-1e-07", math.Inf(1): `"Infinity"`} {
		check(t, FloatValue(f), string(FloatValue(f).AppendJSON(nil)), nil, want)
	}
}

func standard(text []byte) (object map[string]any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if !json.Valid(text) || !utf8.Valid(text) || d.Decode(&object) != nil {
		return nil
	}
	return object
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b":"\"\u00e9"}],"long name of a column":-1.5e3,"c":"x\ty é","d":false}`))
	f.Add([]byte("plain, and longer than a word"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var d JSONDecoder
		values, err := d.Decode(NewJSONEncoder([]string{"a"}).Append(nil, []Value{{Kind: Bytes, Text: text}}))
		if err != nil || !bytes.Equal(values[0].Text, text) {
			t.Fatalf("%q comes back as %v, %v", text, values, err)
		}
		roomy := []Value{{Kind: Cell, Text: append(slices.Clone(text), `"past it"`...)[:len(text)]}}
		if got := NewJSONEncoder([]string{"a"}).Append(make([]byte, 0, 100), roomy); string(got) != `{"a":`+string(AppendJSONString(nil, text))+"}" {
			t.Fatalf("%q with room to spare gives %s", text, got)
		}
		want := standard(text)
		values, err = d.Decode(text)
		if err != nil {
			if want != nil && !strings.Contains(err.Error(), "more than") {
				t.Fatalf("%q is refused: %v", text, err)
			}
			return
		}
		got := standard(NewJSONEncoder(d.Names).Append(nil, values))
		// The standard library lacks Python's numbers, keeps the sign of zero, and replaces half a surrogate pair.
		for _, differs := range []string{"nan", "infinity", "-0", `\ud`} {
			if got != nil && bytes.Contains(bytes.ToLower(text), []byte(differs)) {
				return
			}
		}
		if want == nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %v, want %v", text, got, want)
		}
	})
}
