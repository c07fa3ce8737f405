package text

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/row"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/format/table"
)

// Rows is a [*table.Reader] or a [*table.JSONReader].
type Rows interface {
	row.Reader
	Offset() int64
}

// OpenRows takes the place of [Decoder.Open] and [Decoder.Next]. It reads a piece as CSV or as JSON, whichever it is.
func (d *Decoder) OpenRows(file *source.File, wanted []string) (Rows, error) {
	if delimiter := strings.Trim(d.settings.delimiter, "\r\n"); delimiter != "" && bytes.Contains(file.Head, []byte(delimiter)) {
		return nil, fmt.Errorf("the rows of a table end in line ends, so it cannot be read with %s", conf.RecordDelimiter.Name())
	}
	d.begin(file, true)
	head := bytes.TrimLeft(bytes.TrimPrefix(file.Head, []byte(byteOrderMark)), " \t\r\n")
	isJSON, isDocument := table.IsJSON(head), IsDocument(file.Name, file.Head)
	switch {
	case isJSON && (head[0] == '[' || isDocument && !table.IsObjectOnSecondLine(head)):
		d.layout.shape = document
	case isDocument && head[0] == '<':
		return nil, fmt.Errorf("it is XML or HTML, not a table: read it with %s", conf.XMLInput)
	}
	d.scanner.SetDelimiter("")
	d.scanner.Reset(file, 0)
	d.scanner.TrimPrefix(byteOrderMark)
	d.textStart = d.scanner.Offset()
	if isJSON {
		rows := table.NewJSONReader(d.scanner, d.layout.shape == document, d.settings.limit, wanted, d.tables.Notation)
		return rows, d.narrow(&rows.Range)
	}
	options := d.tables
	if options.HeaderLine > 0 {
		isOutput, err := file.IsJobOutput()
		if err != nil {
			return nil, err
		} else if isOutput {
			options.HeaderLine = 0
		}
	}
	rows, err := table.NewReader(d.scanner, wanted, options)
	if err != nil {
		return nil, err
	}
	if quoting := rows.Quoting(); !quoting.IsOff {
		d.layout = layout{tableRows, quoting, quoting.Width}
	}
	return rows, d.narrow(&rows.Range)
}

// narrow confines a table to the rows of the piece.
func (d *Decoder) narrow(rows *table.Range) error {
	err := d.findRange()
	rows.Last = d.last
	if d.file.Piece.Start == 0 {
		rows.Last = max(d.last, d.textStart)
	}
	rows.End = func() error {
		d.offset = d.scanner.Offset()
		if d.offset > rows.Last {
			return d.checkCut()
		}
		return d.stop()
	}
	return d.explain(err)
}

func tableOptions(p conf.Properties) table.Options {
	o := table.Options{Separator: conf.InputSeparator.Get(p), HeaderLine: conf.HeaderLines.Get(p), Names: conf.InputHeader.Get(p)}
	for _, word := range conf.InputNotation.Get(p) {
		o.Notation |= map[string]row.Notation{
			conf.DecimalPoint: row.DecimalPoint, conf.DecimalComma: row.DecimalComma, conf.DayFirst: row.DayFirst, conf.MonthFirst: row.MonthFirst,
		}[word]
	}
	o.Encoding = map[string]*charmap.Charmap{
		"windows-1250": charmap.Windows1250, "windows-1251": charmap.Windows1251, "windows-1252": charmap.Windows1252,
		"windows-1253": charmap.Windows1253, "windows-1254": charmap.Windows1254, "windows-1255": charmap.Windows1255,
		"windows-1256": charmap.Windows1256, "windows-1257": charmap.Windows1257, "iso-8859-1": charmap.ISO8859_1,
		"iso-8859-2": charmap.ISO8859_2, "iso-8859-15": charmap.ISO8859_15, "koi8-r": charmap.KOI8R, "macintosh": charmap.Macintosh,
	}[conf.InputEncoding.Get(p)]
	return o
}
