package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go/format"
	"pgregory.net/rapid"

	"github.com/muster-mr/muster/internal/format/row"
)

// fataler is a test or a property's run.
type fataler interface{ Fatal(...any) }

// write makes a file with a row group for each list of rows.
func write(t fataler, columns []row.Column, codec Codec, groups ...[][]row.Value) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, columns, codec)
	for _, group := range groups {
		for _, values := range group {
			if err := w.Write(values); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// read returns the first rows of a file, each as its values in JSON with spaces between them.
func read(file []byte, options Options) (rows []string, _ error) {
	const most = 100_000
	r, err := open(bytes.NewReader(file), int64(len(file)), options, &budget{limit: 8 << 20})
	for err == nil && len(rows) < most {
		var values []row.Value
		if values, err = r.Next(); err == nil {
			rows = append(rows, spelt(values))
		}
	}
	if err == io.EOF { //nolint:errorlint // Only the plain end counts.
		err = nil
	}
	return rows, err
}

func spelt(values []row.Value) string {
	var text []byte
	for _, v := range values {
		text = append(v.AppendJSON(text), ' ')
	}
	return strings.TrimSuffix(string(text), " ")
}

func text(kind row.Kind, s string) row.Value { return row.Value{Kind: kind, Text: []byte(s)} }

func valuesOf(kind row.Kind) *rapid.Generator[row.Value] {
	return rapid.Custom(func(t *rapid.T) row.Value {
		n := rapid.Int64().Draw(t, "n")
		switch kind {
		case row.Bool:
			return row.Value{Kind: kind, Bits: n & 1}
		case row.Int, row.Float:
			return row.Value{Kind: kind, Bits: n}
		case row.Number:
			return text(kind, fmt.Sprintf("%d.%018d", n, uint64(n)%1e18))
		case row.Date:
			return text(kind, fmt.Sprintf("%04d-02-28", uint64(n)%10000))
		case row.Time:
			return text(kind, fmt.Sprintf("%04d-12-31T23:59:59.000001Z", uint64(n)%10000))
		case row.Nested:
			return text(kind, fmt.Sprintf(`{"a":[%d]}`, n))
		}
		return text(kind, rapid.String().Draw(t, "text"))
	})
}

func TestRowsComeBackOnceFromAnyTwoRanges(t *testing.T) {
	kinds := []row.Kind{row.String, row.Bytes, row.Bool, row.Int, row.Float, row.Number, row.Date, row.Time, row.Nested}
	rapid.Check(t, func(t *rapid.T) {
		var columns []row.Column
		for i, kind := range rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 4).Draw(t, "kinds") {
			columns = append(columns, row.Column{Name: fmt.Sprint("c", i), Kind: kind})
		}
		groups := make([][][]row.Value, rapid.IntRange(0, 3).Draw(t, "groups"))
		var want []string
		for g := range groups {
			for range rapid.IntRange(0, 8).Draw(t, "runs") {
				var values []row.Value
				for _, c := range columns {
					values = append(values, rapid.OneOf(valuesOf(c.Kind), rapid.Just(row.Value{})).Draw(t, "value"))
				}
				repeats := rapid.SampledFrom([]int{1, 1, 1, 9, 30}).Draw(t, "repeats")
				groups[g] = append(groups[g], slices.Repeat([][]row.Value{values}, repeats)...)
				want = append(want, slices.Repeat([]string{spelt(values)}, repeats)...)
			}
		}
		file := write(t, columns, rapid.SampledFrom([]Codec{Snappy, format.Uncompressed, format.Lz4Raw}).Draw(t, "codec"), groups...)
		cut := rapid.Int64Range(0, int64(len(file))).Draw(t, "cut")
		first, err1 := read(file, Options{Takes: func(start, _ int64) bool { return start < cut }})
		second, err2 := read(file, Options{Takes: func(start, _ int64) bool { return start >= cut }})
		if diff := cmp.Diff(want, append(first, second...)); diff != "" || err1 != nil || err2 != nil {
			t.Fatal(diff, err1, err2)
		}
	})
}

// counted notes how a file is read.
type counted struct {
	io.ReaderAt
	reads, bytes int
}

func (c *counted) ReadAt(p []byte, offset int64) (int, error) {
	c.reads, c.bytes = c.reads+1, c.bytes+len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestOnlyWantedColumnsAreReadAtOnceAndWithoutAllocations(t *testing.T) {
	const count = 2*pageRows + 5 // The dictionary fills up on the way.
	rows := make([][]row.Value, count)
	for i := range rows {
		rows[i] = []row.Value{text(row.String, fmt.Sprint("id", i)), {Kind: row.Int, Bits: int64(i)}, text(row.Bytes, fmt.Sprintf("%050d", i))}
	}
	file := write(t, []row.Column{{Name: "Id"}, {Name: "n", Kind: row.Int}, {Name: "wide", Kind: row.Bytes}}, format.Uncompressed, rows)
	source := &counted{ReaderAt: bytes.NewReader(file)}
	r, err := Open(source, int64(len(file)), Options{Columns: []string{"n", "absent", "id", "N"}})
	if err != nil {
		t.Fatal(err)
	}
	var values []row.Value
	allocations := testing.AllocsPerRun(1, func() {
		for range count / 2 {
			values, err = r.Next()
		}
	})
	if got, want := spelt(values), `40003 null "id40003" 40003`; got != want || err != nil || r.Offset() != 40003 {
		t.Errorf("row %d is %s (%v), want %s", r.Offset(), got, err, want)
	}
	if allocations > 100 || source.reads > 3 || source.bytes > len(file)/3 {
		t.Errorf("it made %v allocations, and %d reads of %d of %d bytes", allocations, source.reads, source.bytes, len(file))
	}
}

func TestAValueIsConvertedExactlyOrRefused(t *testing.T) {
	for _, c := range []struct {
		kind  row.Kind
		value row.Value
		want  string
	}{
		{row.Null, row.FloatValue(2), `"2.0"`},
		{row.Int, text(row.Cell, "12"), "12"},
		{row.Int, text(row.Cell, ""), "null"},
		{row.Float, text(row.Number, "1.5"), "1.5"},
		{row.Number, text(row.Number, "18446744073709551615"), "18446744073709551615.000000000000000000"},
		{row.Number, text(row.Number, "-10e-19"), "-0.000000000000000001"},
		{row.Number, text(row.Number, "-0e99999999999"), "0.000000000000000000"},
		{row.Time, text(row.Time, "2024-01-01T00:30:00+01:00"), `"2023-12-31T23:30:00Z"`},
		{row.Time, text(row.Time, "2024-01-01T00:30:00"), `"2024-01-01T00:30:00Z"`},
		{row.Nested, text(row.String, "a"), `"a"`},
		{row.Int, row.FloatValue(1.5), "is not a whole number"},
		{row.Number, text(row.Number, "1e20"), "more than 20 digits before the point or 18 after it"},
		{row.Number, text(row.Number, "1e-19"), "more than 20 digits before the point or 18 after it"},
		{row.Date, text(row.Time, "2024-01-01T00:30:00Z"), "has a time of day"},
		{row.Time, text(row.Time, "2024-01-01T00:30:00.0000001Z"), "finer than the microseconds"},
		{row.String, text(row.Bytes, "caf\xe9"), "is not UTF-8"},
	} {
		var file bytes.Buffer
		w := NewWriter(&file, []row.Column{{Name: "a", Kind: c.kind}}, format.Zstd)
		_ = w.Write([]row.Value{c.value}) // Close repeats the error.
		if err := w.Close(); err != nil {
			if !strings.HasPrefix(err.Error(), `column "a": `) || !strings.Contains(err.Error(), c.want) || !strings.Contains(c.want, " ") {
				t.Errorf("%s: %v, want %s", spelt([]row.Value{c.value}), err, c.want)
			}
		} else if got, err := read(file.Bytes(), Options{}); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s became %s (%v), want %s", spelt([]row.Value{c.value}), got, err, c.want)
		}
	}
}

func TestDecimalsOfAnyLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stored, scale := rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "stored"), rapid.IntRange(0, 45).Draw(t, "scale")
		n := big.NewInt(int64(int8(stored[0])))
		for _, b := range stored[1:] {
			n.Add(n.Lsh(n, 8), big.NewInt(int64(b)))
		}
		want := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		leaf, v := leafType{kind: row.Bytes}, row.Value{Text: stored}
		leaf.decimal(scale)
		if _, err := leaf.convert(&v, []byte("-earlier")); err != nil || string(v.Text) != want {
			t.Fatalf("got %s (%v), want %s", v.Text, err, want)
		}
	})
}

func TestNoCutOrDamageGivesOtherValues(t *testing.T) {
	group := [][]row.Value{{text(row.String, "pear"), {Kind: row.Int, Bits: 7}}, {{}, {Kind: row.Int, Bits: math.MinInt64}}}
	file := write(t, []row.Column{{Name: "a"}, {Name: "b", Kind: row.Int}}, Snappy, group, group)
	want, _ := read(file, Options{})
	dataEnd := len(file) - 8 - int(binary.LittleEndian.Uint32(file[len(file)-8:]))
	for i := range file {
		if _, err := read(file[:i], Options{}); !errors.Is(err, ErrDamaged) {
			t.Errorf("its first %d bytes gave %v", i, err)
		}
		changed := slices.Clone(file)
		changed[i] ^= 4
		got, err := read(changed, Options{})
		// No checksum covers the footer, where a change may give a column another type.
		if errors.Is(err, io.EOF) || err == nil && (len(got) != len(want) || i < dataEnd && !slices.Equal(got, want)) {
			t.Errorf("a change of byte %d gave %q and %v", i, got, err)
		}
	}
}
