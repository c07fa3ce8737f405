package decimal

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var texts = rapid.OneOf(
	rapid.StringMatching(`[-+]?[0-9]{1,22}(\.[0-9]{0,22})?([eE][-+]?[0-9]{1,2})?`),
	rapid.SampledFrom([]string{"9223372036854775807", "-9223372036854775808", "922337203685477580.7", "-1", "1", "0.1", "-0.0", "1e-255", "-1e-300", "0e-300"}),
)

func exact(t *rapid.T, text string) *big.Rat {
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%q is no number", text)
	}
	return r
}

func TestArithmeticIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := texts.Draw(t, "x"), texts.Draw(t, "y")
		a, errA := Parse(x)
		b, errB := Parse(y)
		if errA != nil || errB != nil {
			t.Fatal(errA, errB)
		}
		p, q := exact(t, x), exact(t, y)
		for got, want := range map[Number]*big.Rat{a.Add(b): new(big.Rat).Add(p, q), a.Sub(b): new(big.Rat).Sub(p, q), a.Mul(b): new(big.Rat).Mul(p, q)} {
			if exact(t, got.String()).Cmp(want) != 0 {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
		if a.Add(b) != b.Add(a) || a.Add(b).Add(a) != a.Add(a).Add(b) || a.Compare(b) != p.Cmp(q) {
			t.Fatal("the order of a sum matters, or Compare is wrong")
		}
	})
}

func TestSumsAreSpeltAsPeopleExpect(t *testing.T) {
	for terms, want := range map[string]string{
		"0.1 0.2": "0.3", "12.50 1": "13.50", "1e3 -1.5e-1": "999.85", "-0.5 0.45": "-0.05", "1.0 -1": "0.0",
		"9223372036854775807 1": "9223372036854775808",
	} {
		var sum Number
		for term := range strings.FieldsSeq(terms) {
			n, _ := Parse(term)
			sum = sum.Add(n)
		}
		if sum.String() != want {
			t.Errorf("%s gave %v", terms, sum)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "-", ".", "1e", "1.2.3", "1-", "1e1001", "1e-1001", "1e99999999999", "-.5E+3", "0x10"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := Parse(text)
		if err != nil {
			return
		}
		want, ok := new(big.Rat).SetString(text)
		got, _ := new(big.Rat).SetString(n.String())
		if !ok || got.Cmp(want) != 0 || len(n.String()) > 2*MaxDigits+2 {
			t.Fatalf("%q gave %v", text, n)
		}
	})
}
