package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/test/need"
)

func scan(t testing.TB, text string) *lines.Scanner {
	s := lines.NewScanner("", 1<<24)
	t.Cleanup(s.Release)
	s.Reset(strings.NewReader(text), 0)
	return s
}

// describe shows each row with bars between its values, a bad row as BAD and its cause, and a failure as FAIL.
func describe(r row.Reader, show func(row.Value) string) (rows []string) {
	for {
		values, err := r.Next()
		_, isBad := errors.AsType[*row.BadError](err)
		switch {
		case errors.Is(err, io.EOF):
			return rows
		case isBad:
			rows = append(rows, "BAD "+err.Error())
		case err != nil:
			return append(rows, "FAIL "+err.Error())
		default:
			var cells []string
			for _, v := range values {
				cells = append(cells, show(v))
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
	}
}

func asText(v row.Value) string { return string(v.AppendText(nil)) }

// matches reports whether got is want, in which three dots stand for any text.
func matches(got, want string) bool {
	first, rest, hasGap := strings.Cut(want, "...")
	got, ok := strings.CutPrefix(got, first)
	for i := 0; ok && hasGap && i <= len(got); i++ {
		if matches(got[i:], rest) {
			return true
		}
	}
	return ok && !hasGap && got == ""
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "user|bytes / ann|1 / bob|2"
	for _, c := range []struct {
		text, wanted string
		options      Options
		want         string
	}{
		{text: "user,bytes\nann,1\nbob,2", want: clean},
		{text: "user;bytes\r\nann;1\r\n;\r\n \r\nbob;2\r\n", want: clean},
		{text: "user\tbytes\rann\t1\rbob\t2\r", want: clean},
		{text: `"user"|"bytes"` + "\n\"ann\"|1\n \"bob\" |2", want: clean},
		{text: "user, bytes\nann, 1\n\"bob\", \"2\"", want: clean},
		{text: "sep=^\nuser^bytes\nann^1\nbob^2", want: clean},
		{text: "Report, May\n\nuser;bytes\nann;1\nbob;2", want: clean},
		{text: "Report,\n,\nuser,bytes\nann,1\nbob,2", want: clean},
		{text: "# made by x, today\n# in bytes\nuser,bytes\nann,1\nbob,2", want: clean},
		{text: strings.Repeat("## a, b, c\n", 9000) + "user,bytes\nann,1\nbob,2", want: clean},
		{text: "user,bytes,,\nann,1,,\nbob,2", want: clean},
		{text: "user,bytes\nann,1,\nbob,2,", want: clean},
		{text: "user,bytes\nann,1\n\ufeff\"USER\",Bytes\nbob,2", want: clean},
		{text: "By,Ann\nOn,2024-01-01\n\nuser,bytes\nann,1\nbob,2", wanted: "user bytes", want: clean},
		{text: "By,Ann\nOn,2024-01-01\n\nuser,bytes\nann,1\nbob,2", want: "FAIL its header may be line 1, ... or line 4, ...header.lines=LINE"},
		{text: "By,Ann\nOn,2024-01-01\n\nuser,bytes\nann,1\nbob,2", options: Options{HeaderLine: 4}, want: clean},
		{text: "who,what\nuser,bytes\nann,1\nbob,2", wanted: "bytes", want: "user|bytes / 1 / 2"},
		{text: "ann,1\nbob,2", want: "FAIL it seems to have no header...muster.input.header..."},
		{text: "ann;1\nbob;2", options: Options{Names: []string{"user", "bytes"}}, want: clean},
		{text: "# visits\n#\nann,1\nbob,2", options: Options{Names: []string{"user", "bytes"}}, want: clean},
		{text: "# user,bytes\nann,1\nbob,2", wanted: "user bytes", want: clean},
		{text: "#id,id\n1,2", wanted: "id", want: "#id|id / 2"},
		{text: "#id,n\n#1,2\n#3,4", want: "#id|n / #1|2 / #3|4"},
		{text: "a,b\nann,1\nbob,2", options: Options{Names: []string{"user", "bytes"}, HeaderLine: 1}, want: clean},
		{text: "Bytes ,x,USER\n1,,ann", wanted: "user bytes none", want: "Bytes|x|USER / ann|1|"},
		{text: "By,Ann,,\nOn,2024-01-01,,\nid,a,b,c\n1,x,y,z\n2,x,y,z", want: "id|a|b|c / 1|x|y|z / 2|x|y|z"},
		{text: "Source,Bank\n\nland,2019,2020\nChad,1,2\nPeru,3,4", want: "land|2019|2020 / Chad|1|2 / Peru|3|4"},
		{text: "Our people\nname,city\nann,Oslo", want: "name|city / ann|Oslo"},
		{text: "#name,city\nann,Oslo", want: "#name|city / ann|Oslo"},
		{text: "# x,y\n1,2", want: "# x|y / 1|2"},
		{text: "role,n\nuser,\nadmin,5", wanted: "user", want: "role|n /  / "},
		{text: "a;b\n1,5;2,5\n3,5;4", want: "a|b / 1,5|2,5 / 3,5|4"},
		{text: "name,tags\nann,a|b|c\nbob,d|e|f", want: "name|tags / ann|a|b|c / bob|d|e|f"},
		{text: "name;sum, EUR\nann;1,5", want: "FAIL its fields may be separated by ',' or by ';'..."},
		{text: "name;sum, EUR\nann;1,5", options: Options{Separator: ';'}, want: "name|sum, EUR / ann|1,5"},

		{text: "", want: ""},
		{text: "\n \n", wanted: "a", want: ""},
		{text: "a,b", want: "a|b"},
		{text: "word\nthe\n\nword\na, b\n\"\"\nend", want: "word / the / word / a, b /  / end"},
		{text: "Net sum\n1,5\n2,25", want: "Net sum / 1,5 / 2,25"},
		{text: "tags\na;b\nc;d", want: "FAIL its header may be line 1, ... or line 2..."},
		{text: "tags\na;b\nc;d", wanted: "tags", want: "tags / a;b / c;d"},
		{text: "tags\na;b\nc;d", options: Options{HeaderLine: 1}, want: "tags / a;b / c;d"},
		{text: "My words\n\nword\nthe", wanted: "word", want: "word / the"},
		{text: ",a,a,a_2,\n0,1,2,3,4", want: "column1|a|a_3|a_2|column5 / 0|1|2|3|4"},
		{text: "a,a,b\n1,2,3", wanted: "b", want: "a|a_2|b / 3"},
		{text: "a,a,b\n1,2,3", wanted: "a", want: `FAIL it has more than one column named "a"...`},
		{text: strings.Repeat("a,", row.MaxColumns) + "a", want: "FAIL ...50,000 columns..."},
		{text: strings.Repeat("a", mostHead+1), want: "FAIL it has no whole row..."},

		{text: "a,b\n1,\"x\r\n\"\"y\"\"\"\n2,5\" nail\n3, z ", want: "a|b / 1|x\r\n\"y\" / 2|5\" nail / 3| z "},
		{text: `a,b` + "\n" + `1,"x \"y\", \\ \n"`, want: `a|b / 1|x "y", \ \n`},
		{text: `a,b` + "\n" + `1,"C:\"`, want: `a|b / 1|C:\`},
		{text: "a\tb\n1\t\"Go\" he said\n2\t\"No\"", want: `a|b / 1|"Go" he said / 2|"No"`},
		{text: "a\tb\n1\t\"Go\" on\n2\t\"x\"\n3\t\"y\"", want: `a|b / 1|"Go" on / 2|x / 3|y`},
		{text: "a\tb\n1\t\"open\n2\tdisk 5\"", want: `a|b / 1|"open / 2|disk 5"`},
		{text: "a\tb\n1\t\"No\"", want: `a|b / 1|No`},
		{text: "a,b\n1,x;\"y\n2,z\"", want: `a|b / 1|x;"y / 2|z"`},
		{text: "a,b\n1,\"x\n2,\"y\"z\n3,\"ok\"", want: "a|b / BAD its field 2 opens a quote... / BAD its field 2 goes on after... / 3|ok"},
		{text: "a,b,c\n1,x,\n2,Smith, J,\n3\n4,y,", want: "a|b|c / 1|x| / BAD it has 4 fields, but the header on line 1 names 3... / BAD it has 1 field,... / 4|y|"},
		{text: "a,b\n1,x,y\n2,x,y", want: "a|b / BAD it has 3 fields... / BAD ..."},
		{text: "a,b,c,d\n1,2\n3,4\n5,6,7\n8,9,0,1", want: "a|b|c|d / BAD it has 2 fields... / BAD ... / BAD ... / 8|9|0|1"},
		{text: "Full name\nAnn Lee\nBo Li\nDoe, J\nRoe, J", want: "Full name / Ann Lee / Bo Li / Doe, J / Roe, J"},
		{text: "a,b,c\n1,2\n3,4", want: "a|b|c / BAD it has 2 fields... / BAD ..."},
		{text: "a,\"b\n1,2\n3,4", want: "FAIL its header, on line 1, has broken quotes..."},
		{text: "a,b\n1,2\nb,a\n3,4", want: "a|b / 1|2 / FAIL a second header has the columns in another order..."},
		{text: "a,b\nTotal,1\nx,2\nTotal,3\n,\n", want: "a|b / Total|1 / x|2 / BAD it looks like a row of totals..."},
		{text: "a,b\nx,2\nTotal,3", options: Options{HeaderLine: 1}, want: "a|b / x|2 / Total|3"},
		{text: "a,b\nx,2\nGRAND TOTAL:,2\n\n\"Source: ERP, May\",\n", want: "a|b / x|2 / BAD it looks like a row of totals... / Source: ERP, May|"},
		{text: "a,b,c\n1,x,2\n,Total,2\n", want: "a|b|c / 1|x|2 / BAD it looks like a row of totals..."},
		{text: "a,b\nTotal,1\nShell,\n", want: "a|b / Total|1 / Shell|"},
		{text: "user,bytes\r\nann,1\r\nbob,2\r\n\x1a", want: clean},
		{text: "a,b\n1,caf\xe9", want: `a|b / BAD "caf\xe9" is not UTF-8...`},
		{text: "a,b\n1,caf\xe9", wanted: "a", want: "a|b / 1"},
		{text: "\xe4,b\n\x80,é\n\xe4,b", options: Options{Encoding: charmap.Windows1252}, want: "ä|b / €|é"},
	} {
		r, err := NewReader(scan(t, c.text), strings.Fields(c.wanted), c.options)
		got := fmt.Sprint("FAIL ", err)
		if err == nil {
			got = strings.Join(append([]string{strings.Join(r.Names(), "|")}, describe(r, asText)...), " / ")
		}
		if !matches(got, c.want) {
			t.Errorf("%.80q with %q gives\n%.300q, want\n%q", c.text, c.wanted, got, c.want)
		}
	}
}

func TestAFileShowsItsNotation(t *testing.T) {
	show := func(v row.Value) string {
		if day, err := v.Time(); err == nil {
			return day.Format("Jan 2")
		}
		number, err := v.AppendNumber(nil)
		if err != nil {
			return "?"
		}
		return string(number)
	}
	for text, want := range map[string]string{
		"a,b\n1.234,x":                      "1.234",
		"a;b\n1.234;x":                      "?",
		"a;b\n1.234;x\n2,5;x":               "1234",
		"a;b\n1.234;2,5":                    "1234",
		"a;b\n1.234;2.5":                    "?",
		"a;b\n1,234;2.5":                    "?",
		"a;b\n1.234;x\n2.5;x":               "1.234",
		"a\tb\n1.234\t2,5":                  "?",
		"a,b\n\"1,234\",x":                  "?",
		"a,b\n\"1,234\",0.5":                "1234",
		"a,b\n01/02/2024,x":                 "?",
		"a,b\n01/02/2024,x\n13/02/2024,x":   "Feb 1",
		"a,b\n01/02/2024,2/13/2024":         "Jan 2",
		"a\n1/2/2024\n2/13/2024\n13/2/2024": "?",
	} {
		r, err := NewReader(scan(t, text), []string{"a"}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(r, show)[0]; got != want {
			t.Errorf("%q starts with %s, want %s", text, got, want)
		}
	}
}

func TestALateNumberMayShowThatTheMarkWasGuessedWrongly(t *testing.T) {
	for _, c := range []struct {
		first    string
		notation row.Notation
		want     string
	}{
		{"1.250", 0, `"2,5" has another decimal mark...`},
		{"1.250", row.DecimalComma, "2.5"},
		{"1250", 0, "2.5"},
	} {
		text := "a\tb\n" + strings.Repeat(c.first+"\t1.250\n", leastHead/8) + "2,5\t1\n"
		r, err := NewReader(scan(t, text), []string{"a"}, Options{Notation: c.notation})
		if err != nil {
			t.Fatal(err)
		}
		rows := describe(r, func(v row.Value) string {
			number, err := v.AppendNumber(nil)
			if err != nil {
				return err.Error()
			}
			return string(number)
		})
		if got := rows[len(rows)-1]; !matches(got, c.want) {
			t.Errorf("after %s, the last row is %s, want %s", c.first, got, c.want)
		}
	}
}

func TestPublicFiles(t *testing.T) {
	for _, name := range need.Shared(t, "formats/csv/*.csv") {
		text, _ := os.ReadFile(name)
		expected, _ := os.ReadFile(strings.TrimSuffix(name, "csv") + "json")
		if strings.HasSuffix(name, "_crlf.csv") && !bytes.Contains(text, []byte("\r")) {
			text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) // Git may have changed the line ends of a copy.
		}
		r, err := NewReader(scan(t, string(text)), nil, Options{})
		if err != nil {
			t.Fatal(name, err)
		}
		var objects [][]byte
		for values, err := r.Next(); err == nil; values, err = r.Next() {
			objects = append(objects, row.NewJSONEncoder(r.Names()).Append(nil, values))
		}
		var got, want any
		err = errors.Join(json.Unmarshal(fmt.Appendf(nil, "[%s]", bytes.Join(objects, []byte(","))), &got), json.Unmarshal(expected, &want))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, %v; want %v", name, got, err, want)
		}
	}
}

// agreeWithoutIndex holds the index to the plain grammar, for rows, errors and places alike.
func agreeWithoutIndex(t *testing.T, text string, o Options, last int64) {
	var results [2][]string
	for i, pause := range []int{0, math.MaxInt} {
		r, err := NewReader(scan(t, text), nil, o)
		if err != nil {
			return
		}
		r.pause, r.Last = pause, last
		results[i] = describe(r, func(v row.Value) string { return fmt.Sprintf("%d %q %q", r.Offset(), r.Text(), v.Text) })
		if len(results[i]) == 0 || !strings.HasPrefix(results[i][len(results[i])-1], "FAIL") {
			results[i] = append(results[i], fmt.Sprint(r.scanner.Offset()))
		}
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Fatalf("%q gives\n%q with the index, and\n%q without", text, results[0], results[1])
	}
}

func FuzzReader(f *testing.F) {
	f.Add("Title\n\na,b\r\n"+strings.Repeat("1,\"x\"\"\ny\"\r\n", 20), uint16(100))
	f.Add("a,b\n"+strings.Repeat("Total,1\n", 20)+strings.Repeat(",\n", 50), uint16(1000))
	f.Add("a\tb\n"+strings.Repeat("\"x\t1\ny\"\t\\\"\n", 20), uint16(1000))
	f.Fuzz(func(t *testing.T, text string, last uint16) {
		agreeWithoutIndex(t, text, Options{}, int64(last))
		agreeWithoutIndex(t, text, Options{Names: []string{"a", "b"}}, math.MaxInt64)
		if r, err := NewReader(scan(t, text), []string{"a", "b"}, Options{Encoding: charmap.Windows1252}); err == nil {
			describe(r, asText)
		}
	})
}

func events(size int) string {
	var text strings.Builder
	text.WriteString("time,user,url,status,bytes,agent\n")
	agents := []string{"curl/8.5.0", `"Mozilla/5.0 (KHTML, like Gecko)"`, "Mozilla/5.0 (X11; Linux x86_64)"}
	for random := rand.New(rand.NewPCG(1, 2)); text.Len() < size; {
		fmt.Fprintf(&text, "1700062684,u%07d,/item/%d,200,%d,%s\n", random.IntN(1e6), random.IntN(1e5), random.IntN(1e5), agents[random.IntN(3)])
	}
	return text.String()
}

func TestRowsAreNotAllocated(t *testing.T) {
	r, err := NewReader(scan(t, events(1<<20)), nil, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if n := testing.AllocsPerRun(10_000, func() { _, err = r.Next() }); n != 0 || err != nil {
		t.Errorf("%v allocations a row, %v", n, err)
	}
}

func BenchmarkReader(b *testing.B) {
	text := events(32 << 20)
	run := func(wanted []string, use func([]row.Value)) func(*testing.B) {
		return func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r, _ := NewReader(scan(b, text), wanted, Options{})
				for values, err := r.Next(); err == nil; values, err = r.Next() {
					use(values)
				}
			}
		}
	}
	b.Run("two", run([]string{"user", "bytes"}, func(values []row.Value) { _, _ = values[1].Int64() }))
	encoder, line := row.NewJSONEncoder(strings.Split(text[:strings.IndexByte(text, '\n')], ",")), []byte{}
	b.Run("json", run(nil, func(values []row.Value) { line = encoder.Append(line[:0], values) }))
}
