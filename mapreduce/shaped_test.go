package mapreduce

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"math/big"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/muster-mr/muster/mapreduce/decimal"
)

type (
	level int8
	point struct {
		X float32
		Y uint16
	}
	everything struct {
		Flag   bool
		Level  level
		Name   string
		Next   *point
		Raw    []byte
		Words  []string
		Points [2]point
		Counts []int32
		ID     [3]byte
		Seen   map[string]uint64
		Last   string
	}
)

func comparePoints(a, b point) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }

func TestStructsComeBackAsKeysAndValues(t *testing.T) {
	for _, as := range []role{asKey, asValue} {
		encode, decode := Codec[everything]{}.encoder(as), Codec[everything]{}.orDefault(as).Decode
		rapid.Check(t, func(t *rapid.T) {
			first, second := rapid.Make[everything]().Draw(t, "first"), rapid.Make[everything]().Draw(t, "second")
			got := []everything{decode(bytes.Clone(encode(first))), decode(bytes.Clone(encode(second)))}
			if diff := gocmp.Diff([]everything{first, second}, got, cmpopts.EquateEmpty()); diff != "" {
				t.Fatal(diff)
			}
		})
	}
}

func TestKeysSortFieldByField(t *testing.T) {
	type key struct {
		name   string
		level  level
		Next   *point
		words  []string
		amount decimal.Number
		when   time.Time
		rest   []byte
	}
	amounts := rapid.Map(rapid.StringMatching(`-?[019]{1,2}(\.[01]{1,2})?(e2[01])?`), func(text string) decimal.Number {
		n, _ := decimal.Parse(text)
		return n
	})
	// b is a with one field changed and those after it, so that every field gets to decide.
	change := func(t *rapid.T, k key, from int) key {
		for _, set := range []func(){
			func() { k.name = awkwardStrings.Draw(t, "name") },
			func() { k.level = level(rapid.Int8().Draw(t, "level")) },
			func() { k.Next = rapid.Make[*point]().Draw(t, "next") },
			func() { k.words = rapid.SliceOfN(awkwardStrings, 0, 2).Draw(t, "words") },
			func() { k.amount = amounts.Draw(t, "amount") },
			func() {
				k.when = time.Unix(rapid.Int64Range(-1e11, 1e11).Draw(t, "s"), rapid.Int64Range(0, 1).Draw(t, "ns"))
			},
			func() { k.rest = []byte(awkwardStrings.Draw(t, "rest")) },
		}[from:] {
			set()
		}
		return k
	}
	compare := func(a, b key) int {
		listOf := func(p *point) []point {
			if p == nil {
				return nil
			}
			return []point{*p}
		}
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.level, b.level), slices.CompareFunc(listOf(a.Next), listOf(b.Next), comparePoints),
			slices.Compare(a.words, b.words), a.amount.Compare(b.amount), a.when.Compare(b.when), bytes.Compare(a.rest, b.rest))
	}
	codec := CodecOf[key]()
	rapid.Check(t, func(t *rapid.T) {
		a := change(t, key{}, 0)
		for from := range 7 {
			b := change(t, a, from)
			if got := bytes.Compare(codec.Append(nil, a), codec.Append(nil, b)); got != compare(a, b) {
				t.Fatalf("%v and %v are ordered as %d", a, b, got)
			}
			if got := codec.Decode(codec.Append(nil, b)); compare(got, b) != 0 {
				t.Fatalf("%v came back as %v", b, got)
			}
		}
	})
}

func TestEqualKeysHaveEqualBytes(t *testing.T) {
	type key struct {
		Zero, NaN float64
		When      time.Time
		Amount    decimal.Number
		List      []int
	}
	now := time.Now()
	a := key{0, math.NaN(), now, decimal.New(15, 1), nil}
	b := key{math.Copysign(0, -1), -math.NaN(), now.Round(0).In(time.FixedZone("", 3600)), decimal.New(1500, 3), []int{}}
	if codec := CodecOf[key](); !bytes.Equal(codec.Append(nil, a), codec.Append(nil, b)) {
		t.Error("their bytes differ")
	}
}

// emitting returns a job that emits one record for each of its lines.
func emitting[K, V any](key K, value V) *Job[K, V] {
	return &Job[K, V]{Name: "j", Map: func(_ *Task, lines iter.Seq[[]byte], emit func(K, V)) error {
		for range lines {
			emit(key, value)
		}
		return nil
	}}
}

func TestStructsAsText(t *testing.T) {
	type key struct {
		Name string
		At   point
		Host netip.Addr
	}
	type value struct {
		time.Time // Its MarshalText must not stand for the whole struct.
		Big       *big.Int
		None      *int
		Tags      map[int][]string
		hidden    float64
		Wave      complex64
	}
	when := time.Date(2024, 5, 6, 7, 8, 9, 0, time.FixedZone("", 7200))
	job := emitting(key{"a\tb\nc", point{0.1, 2}, netip.MustParseAddr("::1")}, value{when, big.NewInt(-7), nil, map[int][]string{2: {"x"}, -1: nil}, 5, 1 - 2.5i})
	want := `"a\tb\nc"|0.1|2|::1|2024-05-06T07:08:09+02:00|-7||{"-1":[],"2":["x"]}|5|[1,-2.5]` + "\n"
	if got, _, err := job.Try("x\n"); got != strings.ReplaceAll(want, "|", "\t") || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStructsCombineWithoutAllocation(t *testing.T) {
	type stats struct{ Rows, Most int64 }
	type sums struct {
		Rows int8
		Sum  decimal.Number
	}
	fixed, padded := emitting(point{1, 2}, stats{1, 7}), emitting(level(-3), sums{0, decimal.New(5, 2)})
	fixed.Combine = func(a, b stats) stats { return stats{a.Rows + b.Rows, max(a.Most, b.Most)} }
	padded.Combine = func(a, b sums) sums { return sums{1, a.Sum.Add(b.Sum)} }
	const lines = 30_000
	input := strings.Repeat("x\n", lines)
	for want, try := range map[string]func(string, ...string) (string, Counters, error){"1\t2\t30000\t7\n": fixed.Try, "-3\t1\t1500.00\n": padded.Try} {
		allocations := testing.AllocsPerRun(1, func() {
			if got, _, err := try(input, "mapreduce.job.maps=2"); got != want || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
		if allocations > lines/10 {
			t.Errorf("%.0f allocations for %d records", allocations, lines)
		}
	}
}

func TestUnsupportedFieldsAreNamed(t *testing.T) {
	type node struct{ Children []node }
	type withFunc struct{ Inner struct{ f func() } }
	type withTag struct {
		A int `muster:"a,optinal"`
	}
	for want, job := range map[string]AnyJob{
		"field Inner: field f: func() cannot": emitting("", withFunc{}),
		"holds itself":                        emitting(node{}, 0),
		"interface {} cannot":                 emitting[string, any]("", nil),
		"an unexported pointer":               emitting(unique.Make("x"), 0),
		`the option "optinal"`:                emitting(withTag{}, 0),
	} {
		if got := job.outline().problem; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
