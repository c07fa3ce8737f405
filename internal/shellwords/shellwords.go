// Package shellwords cuts a streaming command into arguments: as a POSIX shell would, without expansion,
// while keeping what Hadoop's users write without quotes, such as `tr \t |`.
package shellwords

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	blanks    = " \t\r\n"
	operators = "|&;<>"
	// A backslash escapes only what is special where it stands. Before anything else it is kept.
	specialInQuotes = "\"\\$`\n"
	special         = specialInQuotes + blanks + operators + "'"
)

// word is an argument, and how it was written.
type word struct{ text, raw string }

// Split returns the arguments of command. It refuses one that only a shell could run.
func Split(command string) ([]string, error) {
	var words []word
	for rest := command; ; {
		if rest = strings.TrimLeft(rest, blanks); strings.HasPrefix(rest, "\\\n") {
			rest = rest[2:]
			continue
		}
		if rest == "" {
			break
		}
		w, err := nextWord(rest)
		if err != nil {
			return nil, err
		}
		words, rest = append(words, w), rest[len(w.raw):]
	}
	if len(words) == 0 || words[0].text == "" {
		return nil, errors.New("the command is empty")
	}
	args := make([]string, len(words))
	for i, w := range words {
		if needsShell(words, i) {
			return nil, fmt.Errorf("%s needs a shell, and commands run without one: write sh -c %s, or quote it if it is a plain argument", w.raw, Quote(command))
		}
		args[i] = w.text
	}
	return args, nil
}

// Quote returns text as one word.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func nextWord(source string) (word, error) {
	var text strings.Builder
	var quote byte
	i := 0
	for ; i < len(source) && (quote != 0 || !isOneOf(source[i], blanks)); i++ {
		switch c := source[i]; {
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(source) && escapes(quote, source[i+1]):
			if i++; source[i] != '\n' {
				text.WriteByte(source[i])
			}
		default:
			text.WriteByte(c)
		}
	}
	if quote != 0 {
		return word{}, fmt.Errorf("a %c quote is not closed", quote)
	}
	return word{text.String(), source[:i]}, nil
}

func escapes(quote, c byte) bool {
	return quote == 0 && isOneOf(c, special) || quote == '"' && isOneOf(c, specialInQuotes)
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// needsShell reports whether word i holds a pipe, a list or a redirection. The same characters are plain
// arguments in `cut -d | -f 1` and `grep a|b`, so one counts only in the program's name, or at the edge
// of a word with the name of a command or file after it.
func needsShell(words []word, i int) bool {
	raw := words[i].raw
	if i == 0 && raw == words[i].text && strings.ContainsAny(raw, operators) {
		return true
	}
	if i > 0 && isSet(words, i) {
		return false
	}
	if len(raw) > 1 && isOneOf(raw[0], "012") && isOneOf(raw[1], "<>") {
		raw = raw[1:]
	}
	if after := strings.TrimLeft(raw, operators); after != raw && after != "" {
		return isName(after) || strings.HasPrefix(raw, ">&")
	}
	before := strings.TrimRight(raw, operators)
	ends := before != raw && !strings.HasSuffix(before, `\`) && (before == "" || !strings.HasSuffix(raw, ">"))
	return ends && i+1 < len(words) && isName(words[i+1].text)
}

// isSet reports whether word i is the first set of characters of a tr(1), where no command can end.
func isSet(words []word, i int) bool {
	return path.Base(words[0].text) == "tr" && !slices.ContainsFunc(words[1:i], func(w word) bool { return !strings.HasPrefix(w.text, "-") })
}

// isName reports whether text could be the name of a command or file, and is not an option or mere punctuation.
func isName(text string) bool {
	isOther := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./$~+-={}", r)
	}
	return strings.ContainsFunc(text, unicode.IsLetter) && !isOneOf(text[0], "+-={}") && !strings.ContainsFunc(text, isOther)
}
