package table

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/lines"
)

// oneColumn is the separator of a table that has none. It never occurs outside quotes.
const oneColumn = '\n'

// nearby is how many rows below the first that could be the header another is looked for.
const nearby = 10

// guess is the start of a text as one dialect reads it.
type guess struct {
	quoting lines.Quoting
	// rows starts with the header, unless the job names the columns.
	rows []sampleRow
	// width is that of most rows.
	width int
	// rival is another row that may be the header. It is nil if there is no doubt.
	rival *sampleRow
	// score orders guesses, by its first element first.
	score []int
}

// bestGuess tries each dialect that a head allows. Its rows are empty if the head has none.
func bestGuess(head []byte, isAll bool, wanted map[string]bool, o Options) (guess, error) {
	separators := append([]byte(lines.Separators), oneColumn)
	if o.Separator != 0 {
		separators = []byte{o.Separator}
	}
	var best, tie guess
	for _, separator := range separators {
		if len(separators) > 1 && separator != oneColumn && bytes.IndexByte(head, separator) < 0 {
			continue
		}
		for _, q := range Quotings(head, separator) {
			g := guess{quoting: q, rows: sample(head, isAll, q)}
			if len(g.rows) == 0 || !g.findHeader(wanted, o) {
				continue
			}
			switch order := slices.Compare(g.score, best.score); {
			case order > 0:
				best, tie = g, guess{}
			case order == 0 && separator != best.quoting.Separator:
				tie = g
			}
		}
	}
	if tie.rows != nil {
		return best, fmt.Errorf("its fields may be separated by %q or by %q: say which with -D %s=CHARACTER",
			best.quoting.Separator, tie.quoting.Separator, conf.InputSeparator.Name())
	}
	return best, nil
}

// Quotings returns the ways in which a text with this head and separator may quote its fields, the usual one first.
func Quotings(head []byte, separator byte) []lines.Quoting {
	all := []lines.Quoting{{Separator: separator}}
	if bytes.Contains(head, []byte(`\"`)) {
		all = append(all, lines.Quoting{Separator: separator, Backslash: true})
	}
	if all[0].MayBeOff() && bytes.IndexByte(head, '"') >= 0 {
		all = append(all, lines.Quoting{Separator: separator, IsOff: true})
	}
	return all
}

// findHeader drops the rows above the header and scores the guess. It reports whether the dialect is possible at all.
func (g *guess) findHeader(wanted map[string]bool, o Options) bool {
	g.width = usualWidth(g.rows)
	header := 0
	if o.Names == nil && o.HeaderLine == 0 {
		header = g.headerByShape()
		header = g.headerByNames(header, wanted)
	}
	g.rows = g.rows[header:]
	columns, matches := len(g.rows[0].cells), g.rows[0].matches(wanted)
	if o.Names != nil {
		columns, matches = len(o.Names), 0
	}
	if o.Separator == 0 && g.quoting.Separator != oneColumn && g.isOneColumn(header, columns, matches) {
		return false
	}
	if matches > 0 {
		g.rival = nil
	} else if g.rival == nil && o.Names == nil && o.HeaderLine == 0 {
		g.findRival()
	}
	misfits, quoted, data := 0, 0, 0
	for _, r := range g.rows {
		if r.isBroken || len(r.cells) != columns && (len(r.cells) != g.width || r.extent > columns || o.Names != nil && g.width < columns) {
			misfits++
		}
		data, quoted = data+r.data, quoted+count01(bytes.IndexByte(r.text, '"') >= 0)
	}
	if g.quoting.IsOff {
		misfits += quoted / 3 // A few broken quotes among many good ones do not show that quotes mean nothing.
	}
	g.score = []int{
		matches, count01(g.quoting.Separator != oneColumn), count01(2*misfits < len(g.rows)), count01(labelsData(g.rows, 1)),
		-g.rows[0].start, -misfits, count01(g.quoting.Separator == '\t'), count01(!g.quoting.IsOff), columns, data,
	}
	return true
}

// isOneColumn reports whether the separator is just a character in some values of a table that has one column.
func (g *guess) isOneColumn(above, columns, matches int) bool {
	separated := 0
	for _, r := range g.rows {
		separated += count01(len(r.cells) > 1)
	}
	isUsual := separated > 1 && 2*separated > len(g.rows)
	switch {
	case columns == 1:
		return g.rival == nil || matches > 0 || !isUsual
	case above == 0 || matches > 0:
		return separated == 0
	}
	return !isUsual || separated < above && !labelsData(g.rows, 1)
}

func count01(b bool) int {
	if b {
		return 1
	}
	return 0
}

// headerByShape returns the first row that is as wide as the table, unless a row above may be a header that does not
// fit its rows. To take that one makes the rows fail, where to skip it would lose a row in silence.
func (g *guess) headerByShape() int {
	var extents []int
	for _, r := range g.rows {
		if len(r.cells) == g.width {
			extents = append(extents, r.extent)
		}
	}
	if len(extents) == 0 {
		return 0
	}
	slices.Sort(extents)
	full := 0
	for ; full < len(g.rows); full++ {
		r := g.rows[full]
		isWide := r.extent >= extents[len(extents)/2] && len(r.cells) >= extents[len(extents)-1]
		if isWide && !g.isComment(full) && (len(r.cells) <= g.width || r.data == 0) {
			break
		}
	}
	if full == len(g.rows) {
		return 0
	}
	hasData := g.rows[full].data > 0
	if !hasData && labelsData(g.rows[full:], 1) {
		return full
	}
	for i, r := range g.rows[:full] {
		switch {
		case g.isComment(i):
		case r.isBroken, r.filled > 1 && (r.data == 0 || labelsData(g.rows[i:], 1)):
			return i
		case hasData && !labelsData(g.rows[full:], 1) && (len(r.cells) > 1 || i == 0):
			return i
		case i == full-1 && !hasData && len(r.cells) == 1 && !g.rows[full].afterBlank && !bytes.ContainsAny(r.text, " :"):
			g.rival = &g.rows[full] // One word is a title, or the header of a column whose values hold the separator.
			return i
		}
	}
	return full
}

// isComment reports whether a row starts with # and is not a header that does.
func (g *guess) isComment(i int) bool {
	r := g.rows[i]
	if r.text[0] != '#' || i+1 == len(g.rows) {
		return false
	}
	return len(r.cells) != g.width || startsComment(r.text) && g.rows[i+1].data == 0 && (g.width == 1 || labelsData(g.rows[i+1:], 1))
}

// startsComment leaves out lines such as #ff0000, which are often data.
func startsComment(text []byte) bool {
	return len(text) > 1 && text[0] == '#' && bytes.ContainsAny(text[1:2], "# \r\n")
}

// headerByNames returns the row with the most wanted names. A row below the header by shape needs more evidence than
// one name, which may be a value.
func (g *guess) headerByNames(byShape int, wanted map[string]bool) int {
	best, most := byShape, g.rows[byShape].matches(wanted)
	for i, r := range g.rows[:min(byShape+1+nearby, len(g.rows))] {
		n := r.matches(wanted)
		if n > most && (i < byShape || n > 1 || r.data == 0 && r.filled >= g.width && (r.afterBlank || labelsData(g.rows[i:], 1))) {
			best, most = i, n
		}
	}
	return best
}

// findRival looks for a second row that looks like a header: below a row of groups, or below details and a blank row.
func (g *guess) findRival() {
	for i := 1; i < min(nearby, len(g.rows)); i++ {
		r := &g.rows[i]
		isRepeat := r.extent == g.rows[0].extent && slices.EqualFunc(r.cells[:r.extent], g.rows[0].cells[:r.extent], bytes.EqualFold)
		isAllWords := r.data == 0 && r.filled >= g.width && !slices.ContainsFunc(r.cells[:g.width], isNumberOrMissing)
		if (i == 1 || r.afterBlank) && isAllWords && !isRepeat && labelsData(g.rows[i:], 2) {
			g.rival = r
			return
		}
	}
}
