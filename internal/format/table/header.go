package table

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/lines"
	"github.com/muster-mr/muster/internal/format/row"
)

// A table's head is its first 64 KiB, or more if that holds too few rows.
const leastHead, mostHead = 64 << 10, 4 << 20

// readHeader finds the dialect and the columns, and leaves the scanner below the header. It looks at nothing but the
// first bytes, so every map of a file finds the same.
func (r *Reader) readHeader(wanted []string) error {
	o, s := r.options, r.scanner
	if separator := r.skipAbove(); o.Separator == 0 {
		o.Separator = separator
	}
	folded := map[string]bool{}
	for _, name := range wanted {
		folded[fold([]byte(name))] = true
	}
	var g guess
	var head []byte
	var err error
	for size := leastHead; ; size *= 4 {
		head = s.Peek(size)
		g, err = bestGuess(head, len(head) < size, folded, o)
		if len(head) < size || size == mostHead || len(g.rows) > 2 {
			break
		}
	}
	switch {
	case s.Err() != nil:
		return s.Err()
	case err != nil:
		return err
	case len(g.rows) == 0 && len(head) == mostHead:
		return fmt.Errorf("it has no whole row in its first %d MiB, so it is not a table", mostHead>>20)
	case len(g.rows) == 0:
		r.names, r.quoting.Separator = []string{}, oneColumn
		s.Discard(len(head))
		return nil
	}
	r.quoting, r.isPadded = g.quoting, isPadded(g.rows[0].text, g.quoting)
	body := 0
	if o.Names != nil {
		r.names, r.origin = slices.Clone(o.Names), conf.InputHeader.Name()
	} else {
		err, body = r.takeHeader(g, head, g.rows[0].matches(folded) > 0 || o.HeaderLine > 0), g.rows[0].end
	}
	if err != nil {
		return err
	}
	r.findWidths(g)
	r.quoting.Width = r.width
	if len(wanted) > 0 {
		r.notations = survey(head[body:], r.quoting, len(r.names))
	}
	s.Discard(body)
	return nil
}

// skipAbove passes over the lines that the job puts above the table, or else over comments and the line in which Excel
// names the separator. It returns that separator, or 0.
func (r *Reader) skipAbove() (separator byte) {
	s := r.scanner
	first, _ := lines.ScanBytes(s.Peek(leastHead)).Next()
	first = bytes.Trim(first, `"`)
	above := r.options.HeaderLine - count01(r.options.Names == nil)
	if len(first) >= 5 && string(first[:4]) == "sep=" && first[4] != ' ' && isBlank(first[5:], first[4]) {
		separator, above = first[4], max(above, 1)
	}
	for r.skipped < above && s.Skip() {
		r.skipped++
	}
	for r.options.HeaderLine == 0 && startsComment(s.Peek(2)) {
		// The last comment may be the header.
		ahead := s.Peek(leastHead)
		end := bytes.IndexAny(ahead, "\r\n")
		isLast := end < 0 || !startsComment(bytes.TrimPrefix(ahead[end+1:], []byte("\n")))
		if isLast && r.options.Names == nil || !s.Skip() {
			break
		}
		r.skipped++
	}
	return separator
}

// takeHeader takes the names from the first row of a guess, unless there is doubt that it is the header.
func (r *Reader) takeHeader(g guess, head []byte, isCertain bool) error {
	lineOf := func(of sampleRow) int {
		n := r.skipped + 1
		for s := lines.ScanBytes(head[:of.start]); s.Skip(); {
			n++
		}
		return n
	}
	header := g.rows[0]
	line := lineOf(header)
	switch {
	case len(header.cells) > row.MaxColumns:
		return row.ErrTooWide
	case header.isBroken:
		return fmt.Errorf("its header, on line %d, has broken quotes: %s", line, row.Quote(header.text))
	case g.rival != nil:
		return fmt.Errorf("its header may be line %d, %s, or line %d, %s: say which with -D %s=LINE",
			line, row.Quote(header.text), lineOf(*g.rival), row.Quote(g.rival.text), conf.HeaderLines.Name())
	case !isCertain && header.data > 0 && !labelsData(g.rows, 1):
		return fmt.Errorf("it seems to have no header, since line %d is %s: name its columns with -D %s=NAME,NAME or, if that is the header, add -D %s=%d",
			line, row.Quote(header.text), conf.InputHeader.Name(), conf.HeaderLines.Name(), line)
	}
	r.origin = "the header on line " + strconv.Itoa(line)
	for _, cell := range header.cells {
		name, _ := r.decode(cell)
		r.names = append(r.names, string(name))
	}
	return nil
}

// isPadded reports whether a row has a space after each of its separators, as in a table that was typed.
func isPadded(text []byte, q lines.Quoting) bool {
	ends, _, _ := q.Split(nil, text, row.MaxColumns)
	isTight := func(end int32) bool { return int(end)+1 < len(text) && text[end+1] != ' ' }
	return len(ends) > 1 && int(ends[0])+1 < len(text) && !slices.ContainsFunc(ends, isTight)
}

// findWidths drops the empty columns that separators at the end of a line make. A row may have these only as the header
// or most rows do. Otherwise a separator inside a value, in a row whose last value is empty, would shift the row.
func (r *Reader) findWidths(g guess) {
	r.headerWidth, r.width = len(r.names), len(r.names)
	extent := 0
	for _, sampled := range g.rows {
		if len(sampled.cells) == g.width {
			extent = max(extent, sampled.extent)
		}
	}
	for len(r.names) > max(extent, 1) && r.names[len(r.names)-1] == "" {
		r.names = r.names[:len(r.names)-1]
	}
	if extent <= len(r.names) && g.width >= len(r.names) {
		r.width = g.width
	}
}

// uncomment drops the # before a header, which NumPy and many logs write, if the job asks for the name without it.
func (r *Reader) uncomment(wanted []string) {
	bare := strings.TrimLeft(r.names[0], "# ")
	isBare := func(name string) bool { return row.SameName(name, bare) }
	if slices.ContainsFunc(wanted, isBare) && !slices.ContainsFunc(r.names, isBare) && !slices.Contains(wanted, r.names[0]) {
		r.names[0] = bare
	}
}

// selectColumns gives each column a name of its own, and finds the wanted ones.
func (r *Reader) selectColumns(wanted []string) error {
	spelt := slices.Clone(r.names)
	uses := map[string]int{}
	for _, name := range spelt {
		uses[name] = 0
	}
	for i, name := range spelt {
		if name == "" {
			name = "column" + strconv.Itoa(i+1)
		}
		n, isTaken := uses[name]
		for r.names[i] = name; isTaken && (n > 0 || spelt[i] == ""); _, isTaken = uses[r.names[i]] {
			n = max(n, 1) + 1
			r.names[i] = name + "_" + strconv.Itoa(n)
		}
		uses[name], uses[r.names[i]] = max(n, 1), max(n, 1)
	}
	if len(r.names) > 0 {
		r.uncomment(wanted)
	}
	columns, err := row.Match(wanted, r.names)
	if err != nil {
		return err
	}
	isWanted, wantedAs := make([]bool, len(spelt)), map[string]bool{}
	r.values = make([]row.Value, len(columns))
	for i, column := range columns {
		if column < 0 {
			continue
		}
		if !utf8.ValidString(r.names[column]) {
			return notUTF8([]byte(r.names[column]))
		}
		isWanted[column], wantedAs[spelt[column]] = true, r.names[column] == spelt[column]
		r.values[i] = row.Value{Kind: row.Cell, Bits: int64(r.options.Notation)}
		if r.notations != nil {
			r.values[i].Bits = int64(r.options.Notation.Or(r.notations[column]))
		}
		r.picks = append(r.picks, pick{column, &r.values[i].Text})
	}
	for i, name := range spelt {
		if !isWanted[i] && wantedAs[name] {
			return fmt.Errorf("it has more than one column named %q: rename one, or name all columns with -D %s", name, conf.InputHeader.Name())
		}
	}
	r.wantsAll = len(r.picks) == len(r.names)
	r.repeats.learn(spelt)
	return nil
}
