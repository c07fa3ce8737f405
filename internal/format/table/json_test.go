package table

import (
	"strings"
	"testing"
)

func TestJSONRows(t *testing.T) {
	for _, c := range []struct {
		text       string
		isDocument bool
		want       string
	}{
		{"{\"a\":1,\"b\":\"x\"}\r\n\r\n \n\ufeff{\"B\":[1],\"c\":0,\"A\":2.5}\n{}", false, "1|x / 2.5|[1] / |"},
		{"{\"a\":1\n[]\n{\"A\":1,\"a \":2}\n{\"a\":3}", false, "BAD it ends in the middle... / BAD it is not a JSON object / BAD ...more than one column... / 3|"},
		{"[\n{\"a\":1,\n\"b\":\"}\\\"\"},{\"b\":{\n\"c\":2}}\n]\n[{\"a\":3}] {\"a\":4}", true, `1|}" / |{"c":2} / 3| / 4|`},
		{"b\":2}\r\n{\"a\":3}\r\n", false, "BAD it is not a JSON object / 3|"},
		{`[{"a":1},`, true, "1| / FAIL it is cut short..."},
		{`[{"a":"x\`, true, "FAIL it is cut short..."},
		{`[[1,2]]`, true, "FAIL rows of JSON must be objects..."},
		{`[{"a":"` + strings.Repeat("x", 5000), true, "FAIL the record is too long..."},
	} {
		got := strings.Join(describe(NewJSONReader(scan(t, c.text), c.isDocument, 4000, []string{"a", "b"}, 0), asText), " / ")
		if !IsJSON([]byte(c.text)) || !matches(got, c.want) {
			t.Errorf("%.80q gives %q, want %q", c.text, got, c.want)
		}
	}
	if IsJSON([]byte("[id],[name]")) || IsJSON([]byte("payload\n{}")) {
		t.Error("a header is taken for JSON")
	}
}

// FuzzJSONRows checks that lines which are all good give the same rows as one array.
func FuzzJSONRows(f *testing.F) {
	f.Add(`{"a":"\\\"}","b":{"c":[]}}` + "\n" + `{"b":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string, isDocument bool) string {
			return strings.Join(describe(NewJSONReader(scan(t, text), isDocument, 1<<20, nil, 0), asText), "\n")
		}
		byLine, whole := read(text, false), read("["+text+"]", true)
		if byLine != whole && !strings.Contains(byLine, "BAD") && !strings.Contains(text, byteOrderMark) {
			t.Fatalf("by line %q, as an array %q", byLine, whole)
		}
	})
}
