package text_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
)

func asRows() conf.Properties {
	p := conf.Properties{}
	conf.InputFormat.Set(p, "csv")
	return p
}

// TestTablesAgreeWithTheStandardLibrary saves a random table in a random way, and cuts it anywhere.
func TestTablesAgreeWithTheStandardLibrary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table")
	var tables, refused int
	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
		separator, ending := pick("separator", ",", ";", "\t", "|"), pick("ending", "\n", "\r\n", "\r")
		names := []string{"id", "b", "c", "d"}[:rapid.IntRange(2, 4).Draw(t, "columns")]
		cell := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"some text", "é", " ", ",", ";", "\t", "|", `"`, "\n"}), 0, 4),
			func(parts []string) string { return strings.Join(parts, "") })
		var clean strings.Builder
		line := func(cells []string) string {
			start, w := clean.Len(), csv.NewWriter(&clean)
			w.Comma = rune(separator[0])
			if err := w.WriteAll([][]string{cells}); err != nil {
				t.Fatal(err)
			}
			return clean.String()[start:clean.Len()-1] + ending
		}
		header := line(names)
		saved := pick("mark", "", byteOrderMark) + pick("above", "", "sep="+separator+ending, "Our sales"+ending+ending) + header
		for i, cells := range rapid.SliceOfN(rapid.SliceOfN(cell, len(names)-1, len(names)-1), 1, 30).Draw(t, "rows") {
			text := line(append([]string{fmt.Sprint(i)}, cells...))
			first, _, spans := strings.Cut(strings.TrimSuffix(text, ending), "\n")
			if spans && strings.Contains("\t|", separator) && strings.Count(first, separator) == len(names)-1 && strings.Count(text, separator) >= len(names) {
				t.Skip("with tabs or bars, lines that are as wide as the table may be rows of their own")
			}
			saved += text + pick("filler", "", "", "", ending, separator+ending, header)
		}
		standard := csv.NewReader(strings.NewReader(clean.String()))
		standard.Comma = rune(separator[0])
		want, err := standard.ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		pieces, err := readCut(asRows(), write(t, path, saved), rapid.IntRange(1+len(saved)/10, len(saved)).Draw(t, "step"), false)
		tables++
		if err != nil && strings.Contains(err.Error(), "cannot be cut") {
			refused++
			return
		}
		got := [][]string{names}
		for _, text := range slices.Concat(pieces...) {
			var object map[string]string
			err = errors.Join(err, json.Unmarshal([]byte(text), &object))
			got = append(got, []string{object["id"], object["b"], object["c"], object["d"]}[:len(object)])
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %q, %v", saved, got, err)
		}
	})
	if refused*10 > tables {
		t.Errorf("the cuts of %d of %d tables were refused", refused, tables)
	}
}

func TestJSONGivesEachRowOnceWhereverItIsCut(t *testing.T) {
	for _, text := range []string{
		byteOrderMark + "{\"a\":1}\r\n\r\n{\"a\":[2]}", `[{"a":1},{"a":[2]}]`, byteOrderMark + "[\n {\n  \"a\":1\n },\n {\"a\":[\n2]}\n]\n", "{\n\"a\":1\n}\n{\"a\":[2]}",
	} {
		piece := write(t, filepath.Join(t.TempDir(), "a"), text)
		for step := range len(text) {
			pieces, err := readCut(asRows(), piece, step+1, false)
			if got := strings.Join(slices.Concat(pieces...), " "); err != nil || got != `{"a":1} {"a":[2]}` {
				t.Fatalf("%q in pieces of %d gives %s, %v", text, step+1, got, err)
			}
		}
	}
}

func TestWhatIsNoRowIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"Our sales\n\na,b\n1,\"x\ny\"\n2\n3,z\n": "line 6: it has 1 field, but the header on line 3 names 2",
		"{\"a\":1\n{\"a\":2}\n":                  "line 1: it ends in the middle",
	} {
		_, err := read(asRows(), false, write(t, filepath.Join(t.TempDir(), "a"), text))
		wantFailure(t, err, mr.CauseRecord, want)
	}
	_, err := read(asRows(), false, write(t, filepath.Join(t.TempDir(), "a"), "<html>\n<p>Not found</p>\n</html>\n"))
	wantFailure(t, err, mr.CauseInput, "XML or HTML")
}

// FuzzRowCuts checks that no text, however broken, gives other rows for being cut.
func FuzzRowCuts(f *testing.F) {
	f.Add("a,b\n1,\"c\nd\"\n2,5\" nail\n", uint8(3))
	f.Add("a\tb\n1\t\"Go\" on\n2\t\"x\n", uint8(1))
	path := filepath.Join(f.TempDir(), "a")
	f.Fuzz(func(t *testing.T, text string, step uint8) {
		piece := write(t, path, text)
		whole, wholeErr := read(asRows(), false, piece)
		pieces, err := readCut(asRows(), piece, int(step)+1+len(text)/20, false)
		if got := slices.Concat(pieces...); err == nil && (wholeErr != nil || !slices.Equal(got, whole)) {
			t.Fatalf("cut, it reads %q; whole, %q and %v", got, whole, wholeErr)
		}
	})
}
