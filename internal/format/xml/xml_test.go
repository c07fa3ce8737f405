package xml

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/conf"
)

// read returns the records of text when it is cut every step bytes. It hands the text over a byte at a time.
func read(text, begin, end string, step int) (records []string, _ error) {
	p := conf.Properties{}
	conf.RecordBegin.Set(p, begin)
	conf.RecordEnd.Set(p, end)
	conf.MaxRecordBytes.Set(p, 1000)
	for start := 0; start < len(text); start += step {
		d := NewDecoder(iotest.OneByteReader(strings.NewReader(text[start:])), int64(start), int64(start+step), step < len(text), p)
		record, err := d.Next()
		for ; err == nil; record, err = d.Next() {
			if !strings.HasPrefix(text[d.Offset():], string(record)) {
				return nil, errors.New("a record is not at its offset")
			}
			records = append(records, string(record))
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return records, nil
}

func TestRecords(t *testing.T) {
	for _, c := range []struct{ text, begin, end, want string }{
		{"<rows>\n<row a='1'/><row\nb='2'/></rows>", "<row", "/>", "<row a='1'/>|<row\nb='2'/>"},
		{"<doc><docno>1</docno></doc>", "<doc", "</doc>", "<doc><docno>1</docno></doc>"},
		{"<p><![CDATA[</p><p>]]></p><p></p>", "<p>", "</p>", "<p><![CDATA[</p><p>]]></p>|<p></p>"},
		{"<p>a<p>b</p>c</p>", "<p>", "</p>", "<p>a<p>b</p>c</p>"},
		{`<n a="1"/><n a='/>'><t/><n/></n><n />`, "<n", "</n>", `<n a="1"/>|<n a='/>'><t/><n/></n>|<n />`},
		{`<n a="1"/><n a="2"></n>`, `<n a="`, "</n>", `<n a="1"/>|<n a="2"></n>`},
		{"<p>a</p><p>b", "<p>", "</p>", "the file ends before </p>"},
		{"<p>" + strings.Repeat("a", 2000) + "</p>", "<p>", "</p>", "the record is too long"},
		{strings.Repeat("a", 5000) + "<p></p>", "<p>", "</p>", "<p></p>"},
	} {
		records, err := read(c.text, c.begin, c.end, len(c.text))
		if err == nil && strings.Join(records, "|") != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.40q gave %q, %v", c.text, records, err)
		}
	}
}

func TestEveryRecordIsInOnePiece(t *testing.T) {
	filler := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "<", "\r\n", "<pa>", "</pa>", "</"}), 0, 6), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		var want []string
		text := filler.Draw(t, "start")
		for _, content := range rapid.SliceOf(filler).Draw(t, "records") {
			want = append(want, "<p>"+content+"</p>")
			text += want[len(want)-1] + filler.Draw(t, "gap")
		}
		if got, err := read(text, "<p", "</p>", rapid.IntRange(1, 40).Draw(t, "step")); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, %v", text, got, err)
		}
	})
}

// FuzzRecords checks that no text reads differently for being cut.
func FuzzRecords(f *testing.F) {
	f.Add("<p>a<p>b</p>c</p><p><![CDATA[<p>]]></p>", "<p>", "</p>", uint8(3))
	f.Add("<a/><<a/><a/>", "<a", "<", uint8(1))
	f.Add("<a b='1'/><a><a/></a>", "<a", "</a>", uint8(4))
	f.Add("--a----b--", "--", "--", uint8(1))
	f.Fuzz(func(t *testing.T, text, begin, end string, step uint8) {
		if begin == "" || end == "" || len(text) > 500 {
			t.Skip("the planner refuses such marks, or the text is too long")
		}
		whole, wholeErr := read(text, begin, end, len(text)+1)
		if got, err := read(text, begin, end, int(step)+1); err == nil && (wholeErr != nil || !slices.Equal(got, whole)) {
			t.Fatalf("cut, it reads %q; whole, %q and %v", got, whole, wholeErr)
		}
	})
}
