package conf

import (
	"errors"
	"strings"
)

// The items of [InputNotation].
const (
	DecimalPoint = "decimal-point"
	DecimalComma = "decimal-comma"
	DayFirst     = "day-first"
	MonthFirst   = "month-first"
)

var notation = valueType[[]string]{list.name, func(s string) (items []string, err error) {
	items, _ = list.parse(s)
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = choice(DecimalPoint, DecimalComma, DayFirst, MonthFirst).parse(items[i])
	}
	return items, err
}}

var fieldSeparator = valueType[byte]{"character", func(s string) (byte, error) {
	switch {
	case s == "":
		return 0, nil
	case s == "tab" || s == `\t`:
		return '\t', nil
	case len(s) > 1 || s[0] > 127 || strings.ContainsAny(s, " \"\r\n"):
		return 0, errors.New("use tab, or one ASCII character that is not a space, a quote or a line end")
	}
	return s[0], nil
}}

var textEncoding = valueType[string]{"encoding", choice("utf-8", "windows-1250", "windows-1251", "windows-1252", "windows-1253", "windows-1254",
	"windows-1255", "windows-1256", "windows-1257", "iso-8859-1", "iso-8859-2", "iso-8859-15", "koi8-r", "macintosh").parse}

// Properties that settle what a table leaves open.
var (
	InputHeader = define("muster.input.header", list, "",
		"The names of the columns, in order, of CSV files that have no header.")
	InputSeparator = define("muster.input.separator", fieldSeparator, "",
		"The character between the fields of CSV files, or tab. By default each file shows whether it has commas, semicolons, tabs or bars.")
	InputNotation = define("muster.input.notation", notation, "",
		"How to read numbers such as 1.234 and dates such as 01/02/2024: decimal-point or decimal-comma, and day-first or month-first.")
	InputEncoding = define("muster.input.encoding", textEncoding, "utf-8",
		"The encoding of those cells of CSV files that are not UTF-8, such as windows-1252.")
)
