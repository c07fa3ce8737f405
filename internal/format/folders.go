package format

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/muster-mr/muster/internal/format/row"
)

// folderColumn is what a folder named NAME=VALUE says about all rows below it.
type folderColumn struct {
	name  string
	value row.Value
}

// folderColumns returns the columns of the folders above a file. Of two with one name, the inner one counts.
func folderColumns(file string) (columns []folderColumn) {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		name, text, found := strings.Cut(folder, "=")
		if !found || name == "" {
			continue
		}
		column := folderColumn{name: unescape(name)}
		if text != row.NullPartition {
			column.value = row.Value{Kind: row.Cell, Text: []byte(unescape(text))}
		}
		columns = slices.DeleteFunc(columns, func(outer folderColumn) bool { return row.SameName(outer.name, column.name) })
		columns = append(columns, column)
	}
	return columns
}

// unescape undoes Hive's %XX. A name that people have typed, such as 50%, stays as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
