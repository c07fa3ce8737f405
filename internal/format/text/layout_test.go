package text

import (
	"strings"
	"testing"

	"github.com/muster-mr/muster/internal/format/content"
)

// These are for the tests of whole splits, which lie outside the package.
const QuoteSearch = quoteSearch

func IsPlainLines(name string, head []byte) bool { return layoutOf(name, head).shape == plainLines }

func TestLayouts(t *testing.T) {
	long := strings.Repeat("x", content.HeadSize)
	for _, c := range []struct {
		name, text string
		want       shape
	}{
		{"a.CSV", "\"one\ncolumn\"\n", tableRows},
		{"export", "Report\n\nid;note\n1;\"a\nb\"\n2;c\n", tableRows},
		{"export", strings.Repeat("1,2\n", content.HeadSize), tableRows},
		{"excel.txt", "id\tnote\n1\t\"a\nb\"\n", tableRows},
		{"notes", "\"one\ncolumn\"\n", tableRows},
		{"notes", "1,\"a\n" + long, tableRows},
		{"a.csv.1", "1,5\" nail\n2,\"a\nb\"\n", tableRows},
		{"part-00000", "\"hello\t1\nworld\"\t1\n", plainLines},
		{"counts", "\"A\t1\n\"B\t1\nc\t1\nd\t1\ne\t1\nf\"\t1\n", plainLines},
		{"book", "\"Well,\" she said.\n\"It is\nlate.\"\n", plainLines},
		{"genes", "\n;comment\n>one\nACGT\n", fasta},
		{"reads", "@one\r\nACGT\r\n+\r\nIIII\r\n", fastq},
		{"tweets", "@one hello\n@two hello\n", plainLines},
		{"a", "<?xml version=\"1.0\" encoding=\"latin1\"?>\n<rows>\n<row/>\n</rows>\n", document},
		{"a", "<?xml version=\"1.1\"?>\n<rows>\n</rows>\n", document},
		{"a", "{}\n[\n 1\n]\n", document},
		{"a", "<rows>" + long, plainLines},
		{"a.xml", "<rows>" + long, document},
		{"a", "<!DOCTYPE html>\n<p>a<br>\nb</p>", document},
		{"a", "<row a=\"1\"/>\n<row a=\"2\"/>\n", plainLines},
		{"a", "<http://a/> <http://b/> \"c\" .\n", plainLines},
		{"a", "<34>Oct 11 host su: failed\n", plainLines},
		{"a", "<nick> hello\n", plainLines},
		{"a", byteOrderMark + "{\r\n \"a\": NaN\r\n}", document},
		{"a", "[{\"a\": 1},\n {\"a\": 2}]", document},
		{"a.json", "{\"a\": 1, \"b\": \"c\"}\n{\"a\": 2, \"b\": \"d\"}\n", plainLines},
		{"a.jsonl", "{\"a\": \"" + long, plainLines},
		{"a.log", "[2026-01-02 03:04] started\n", plainLines},
	} {
		if got := layoutOf(c.name, []byte(c.text[:min(len(c.text), content.HeadSize)])); got.shape != c.want {
			t.Errorf("%s with %.60q has the shape %d, want %d", c.name, c.text, got.shape, c.want)
		}
	}
}
