package storage

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// FuzzURL checks that a task reads a URL as the client that stored it did.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"file:///a b/%20", "S3A://bucket", "hdfs:///a/b:c", "file://localhost/x", "hdfs://user@host/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := Parse(text)
		if err != nil {
			return
		}
		u = u.Join(".")
		if again, err := Parse(u.String()); err != nil || again != u {
			t.Fatalf("%#v is written %s, which reads as %#v (%v)", u, u, again, err)
		}
	})
}

// FuzzGlob checks that a list loses nothing when it is cut, and that a quoted name is a glob of just that name.
func FuzzGlob(f *testing.F) {
	for _, seed := range []string{"a,{b,c{d,e}},f", `[!a]*?\,`, "}{", `a\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if items := SplitList(text); strings.Join(items, ",") != text {
			t.Fatalf("it is cut into %q", items)
		}
		name := "/" + text
		quoted := QuoteGlob(name)
		alternatives, err := expandBraces(nil, quoted)
		if want := []string{quoted}; err != nil || !slices.Equal(alternatives, want) || !slices.Equal(SplitList(quoted), want) {
			t.Fatalf("%q stands for %q (%v), in the list %q", quoted, alternatives, err, SplitList(quoted))
		}
		if fits, err := path.Match(negateWithCaret(quoted), name); !fits {
			t.Fatalf("%q does not match the name (%v)", quoted, err)
		}
	})
}
