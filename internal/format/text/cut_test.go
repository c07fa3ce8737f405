package text_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format/text"
	"github.com/muster-mr/muster/internal/proto/job"
)

// readCut returns the records of each piece of step bytes.
func readCut(p conf.Properties, piece job.Piece, step int, blocks bool) (pieces [][]string, _ error) {
	for ; piece.Start < piece.Size; piece.Start += int64(step) {
		piece.Length = min(int64(step), piece.Size-piece.Start)
		records, err := read(p, blocks, piece)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, records)
	}
	return pieces, nil
}

func TestRowsStayWholeOrTheCutIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table.csv")
	var tables, refused int
	rapid.Check(t, func(t *rapid.T) {
		separator, columns := rapid.SampledFrom([]string{",", ";"}).Draw(t, "separator"), rapid.IntRange(1, 3).Draw(t, "columns")
		quoted := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", separator, `""`, "\n", "\r\n", "\r"}), 0, 5),
			func(parts []string) string { return `"` + strings.Join(parts, "") + `"` })
		field := rapid.OneOf(quoted, rapid.SampledFrom([]string{"1", "bc", `5" nail`}))
		row := rapid.Map(rapid.SliceOfN(field, columns, columns), func(fields []string) string { return strings.Join(fields, separator) })
		rows, ending := rapid.SliceOfN(row, 1, 20).Draw(t, "rows"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		header, p := rapid.IntRange(0, 1).Draw(t, "header"), conf.Properties{}
		conf.HeaderLines.Set(p, header)
		piece := write(t, path, strings.Join(rows, ending)+rapid.SampledFrom([]string{"", ending}).Draw(t, "last"))
		pieces, err := readCut(p, piece, rapid.IntRange(1, 40).Draw(t, "step"), rapid.Bool().Draw(t, "blocks"))
		tables++
		if err != nil && strings.Contains(err.Error(), "cannot be cut") {
			refused++
		} else if got := slices.Concat(pieces...); err != nil || !slices.Equal(got, rows[header:]) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
	if refused*10 > tables {
		t.Errorf("the cuts of %d of %d tables were refused", refused, tables)
	}
}

func TestStrayQuotesJoinNoRowsOfATableWithoutQuoting(t *testing.T) {
	text := "1\t\"open\tz\n2\tplain\tz\n3\tdisk 5\"\tz\n4\t\"two\nlines\"\tz\n"
	for _, name := range []string{"a.tsv", "a"} {
		for _, separator := range []string{"\t", "|"} {
			got, err := read(nil, true, write(t, filepath.Join(t.TempDir(), name), strings.ReplaceAll(text, "\t", separator)))
			if err != nil || len(got) != 4 {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

// FuzzCuts checks that no text, however broken, reads differently for being cut.
func FuzzCuts(f *testing.F) {
	f.Add("1,\"never closed\n2,b\n3,\"c\nd\"\n", true, uint8(3))
	f.Add("1,\"a \\\",\\\" b\nc\"\n2,\"\\\\\"\n", true, uint8(5))
	f.Add("@a\nAC\n+\n@I\n@b\nGT\n+b\n+I\n", false, uint8(2))
	f.Add("<a>\r\n<b/>\r\n</a>", false, uint8(2))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, isNamed bool, step uint8) {
		piece := write(t, filepath.Join(dir, map[bool]string{true: "a.csv", false: "a"}[isNamed]), text)
		whole, wholeErr := read(nil, false, piece)
		pieces, err := readCut(nil, piece, int(step)+1+len(text)/20, step%2 == 0)
		if got := slices.Concat(pieces...); err == nil && (wholeErr != nil || !slices.Equal(got, whole)) {
			t.Fatalf("cut, it reads %q; whole, %q and %v", got, whole, wholeErr)
		}
	})
}

func TestLargeFilesKeepTheirParallelism(t *testing.T) {
	for name, format := range map[string]string{
		"plain.csv":   "%d,a,b",
		"quoted":      "%d,\"a\r\n1,2\n\",\"b\"",
		"framed.csv":  "%d,\"\ntext\n\"",
		"spark.csv":   "%d,\"{\\\"a\\\",\\\"b\\\"}\nc\"",
		"reads.fastq": "@r%d\nACGT\n+\n@+II",
		"genes.fasta": ">r%d\nACGT\nACGT",
	} {
		var records []string
		for i := range 5000 {
			records = append(records, fmt.Sprintf(format, i))
		}
		text := strings.Join(records, "\n")
		pieces, err := readCut(nil, write(t, filepath.Join(t.TempDir(), name), text), len(text)/23+1, true)
		if err != nil || strings.Join(slices.Concat(pieces...), "\n") != text {
			t.Fatalf("%s: the text has changed, or %v", name, err)
		}
		for _, piece := range pieces {
			var n int
			if _, err := fmt.Sscanf(strings.TrimLeft(strings.Join(piece, "\n"), "@>r"), "%d", &n); err != nil || !strings.HasPrefix(strings.Join(piece, "\n"), records[n]) {
				t.Errorf("%s: a piece is empty or starts inside a record: %.3q", name, piece[:min(len(piece), 3)])
			}
		}
	}
}

func TestACutThatCannotBeProvedIsChecked(t *testing.T) {
	piece := write(t, filepath.Join(t.TempDir(), "a.csv"), "id,note\n1,\""+strings.Repeat("2,looks like a row\n", 2*text.QuoteSearch/19)+"\"\n")
	piece.Length = 100
	_, err := read(nil, true, piece)
	wantFailure(t, err, mr.CauseInput, conf.InputUnsplit.Name())
}

func TestADocumentKeepsItsBytesAndOneReader(t *testing.T) {
	pieces, err := readCut(nil, write(t, filepath.Join(t.TempDir(), "a"), "<a>\r\nb\rc\n</a>\n"), 5, true)
	if got := fmt.Sprintf("%q", pieces); err != nil || got != `[["<a>\r" "b\rc" "</a>"] [] []]` {
		t.Errorf("got %s, %v", got, err)
	}
}
