package output

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/muster-mr/muster/internal/format/row"
)

const (
	// maxNameBytes is the longest name that local file systems and HDFS take.
	maxNameBytes = 255
	// maxFolders bounds the folders of one task, because it keeps the name of each in memory.
	maxFolders = 100_000
)

var partName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^part-(m-)?\d{5,}(\.(csv|jsonl|parquet))?(\.(gz|deflate|bz2|zst|snappy|lz4))?$`)
})

// IsPart reports whether a file has a name that a [Writer] gives.
func IsPart(name string) bool { return partName().MatchString(name) }

// appendEscaped writes as %XX the characters that Hive escapes, and what is a control character or not UTF-8.
// With escapeFirst it escapes the first character in any case.
func appendEscaped(dst, text []byte, escapeFirst bool) []byte {
	for isPlain := !escapeFirst; len(text) > 0; isPlain = true {
		r, size := utf8.DecodeRune(text)
		if isPlain && !unicode.IsControl(r) && (r != utf8.RuneError || size > 1) && !strings.ContainsRune(`"#%'*/:=?[\]^{`, r) {
			dst = append(dst, text[:size]...)
		} else {
			for _, b := range text[:size] {
				dst = fmt.Appendf(dst, "%%%02X", b)
			}
		}
		text = text[size:]
	}
	return dst
}

// namedFolder returns the folder of a named output, with a slash after it. It is never hidden or named like a part,
// so it can be neither ".." nor one of Muster's own names.
func namedFolder(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	folder := appendEscaped(nil, []byte(name), strings.IndexAny(name, "_.") == 0 || IsPart(name))
	if len(folder) > maxNameBytes {
		return "", refusef("the output %s has too long a name: a folder's may have %d bytes", row.Quote([]byte(name)), maxNameBytes)
	}
	return string(folder) + "/", nil
}

// appendPartition appends COLUMN=VALUE and a slash. Text that readers would take for null has its first letter escaped.
func appendPartition(dst []byte, name string, value []byte) ([]byte, error) {
	start := len(dst)
	dst = append(appendEscaped(dst, []byte(name), false), '=')
	if len(value) == 0 {
		dst = append(dst, row.NullPartition...)
	}
	dst = appendEscaped(dst, value, string(value) == row.NullPartition || bytes.EqualFold(value, []byte("null")))
	if len(dst)-start > maxNameBytes {
		return nil, refusef("the value %s of the column %q is too long for the name of a folder, which may have %d bytes: partition by a shorter column",
			row.Quote(value), name, maxNameBytes)
	}
	return append(dst, '/'), nil
}
