package storage

import "strings"

// QuoteGlob returns the input pattern that stands for exactly this path.
func QuoteGlob(path string) string {
	origin, rest := cutOrigin(path)
	return origin + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, ",", `\,`).Replace(rest)
}
