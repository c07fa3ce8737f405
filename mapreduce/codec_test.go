package mapreduce

import (
	"bytes"
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var awkwardStrings = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 1, 255}), 0, 5), func(b []byte) string { return string(b) })

// checkCodec checks that values come back, and that each of the three encodings orders them as compare does.
func checkCodec[T comparable](t *testing.T, c Codec[T], values *rapid.Generator[T], compare func(a, b T) int) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := values.Draw(t, "a"), values.Draw(t, "b")
		if got := c.Decode(c.Append([]byte("x"), a)[1:]); got != a {
			t.Fatalf("decoded %v", got)
		}
		want := compare(a, b)
		if got := bytes.Compare(c.Append(nil, a), c.Append(nil, b)); got != want {
			t.Fatalf("Append orders as %d", got)
		}
		for sign, field := range map[int]func([]byte, T) []byte{1: c.Ascending, -1: c.Descending} {
			if got := bytes.Compare(append(field(nil, a), 255, 255), append(field(nil, b), 0)); got != cmp.Or(sign*want, 1) {
				t.Fatalf("a field of direction %d orders as %d", sign, got)
			}
		}
	})
}

func TestCodecsKeepValuesAndOrder(t *testing.T) {
	checkCodec(t, String, awkwardStrings, cmp.Compare)
	checkCodec(t, Int, rapid.Int(), cmp.Compare)
	checkCodec(t, Int64, rapid.Int64(), cmp.Compare)
	checkCodec(t, Float64, rapid.Float64(), cmp.Compare)

	type inner = Pair[int, string]
	type nested = Pair[string, inner]
	values := rapid.Custom(func(t *rapid.T) nested {
		return nested{awkwardStrings.Draw(t, ""), inner{rapid.IntRange(-1, 1).Draw(t, ""), awkwardStrings.Draw(t, "")}}
	})
	checkCodec(t, PairOf(String, PairOf(Int, String)), values, func(a, b nested) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Second.First, b.Second.First), cmp.Compare(a.Second.Second, b.Second.Second))
	})
}

func TestWordsAreTheFieldsBetweenASCIISpace(t *testing.T) {
	runs := rapid.Custom(func(t *rapid.T) []byte {
		b := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("\b\t\n\v\f\r\x0e !\x89\xa0"))).Draw(t, "byte")
		return bytes.Repeat([]byte{b}, rapid.SampledFrom([]int{1, 1, 2, 7, 63, 64, 130}).Draw(t, "length"))
	})
	rapid.Check(t, func(t *rapid.T) {
		text := bytes.Join(rapid.SliceOf(runs).Draw(t, "runs"), nil)
		want := bytes.FieldsFunc(text, func(r rune) bool { return r == ' ' || r >= '\t' && r <= '\r' })
		if got := slices.Collect(Words(text)); !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
