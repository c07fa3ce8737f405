package workload

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster-mr/muster/conf"
)

// headerWithin is how many lines of titles and remarks may precede a table's header.
const headerWithin = 50

// table is a CSV workload whose header has been read.
type table struct {
	*csv.Reader
	header []string
	// skipped counts the lines above the header.
	skipped int
}

// findTable looks for a line with a submit column, under any of the usual separators.
func findTable(text string) (table, bool) {
	for skipped := 0; skipped < headerWithin && text != ""; skipped++ {
		for _, separator := range ",;\t|" {
			reader := csv.NewReader(strings.NewReader(text))
			reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
			header, err := reader.Read()
			if err == nil && text[0] != '#' && slices.ContainsFunc(header, func(title string) bool { return columnName(title) == "submit" }) {
				return table{reader, header, skipped}, true
			}
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return table{}, false
}

// columnName turns "Map Time" into map_time.
func columnName(title string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(title, "-", " "))), "_")
}

func (t table) place(path string) string {
	line, _ := t.FieldPos(0)
	return fmt.Sprintf("%s:%d", path, t.skipped+line)
}

func (t table) read(path string) (jobs []Job, _ error) {
	setters, err := t.setters()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.place(path), err)
	}
	var moments []time.Time
	for {
		cells, err := t.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("%s:%d: %w", path, t.skipped+malformed.StartLine, malformed.Err)
		}
		if strings.TrimSpace(strings.Join(cells, "")) == "" {
			continue
		}
		r, err := t.row(setters, cells)
		if err == nil && len(jobs) > 0 && r.moment.IsZero() != moments[0].IsZero() {
			err = errors.New("submit mixes moments and times from the start: use one kind")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.place(path), err)
		}
		jobs, moments = append(jobs, r.Job), append(moments, r.moment)
	}
	if len(jobs) > 0 && !moments[0].IsZero() {
		rebase(jobs, moments)
	}
	return jobs, nil
}

// setters has an entry for each column; nil for one without a title. A title with a dot names a job property.
func (t table) setters() ([]setter, error) {
	setters, seen := make([]setter, len(t.header)), map[string]bool{}
	for i, title := range t.header {
		name := columnName(title)
		switch setters[i] = columns[name]; {
		case name == "":
		case seen[name]:
			return nil, fmt.Errorf("there are two columns named %q", title)
		case name == DeadlineProperty || conf.Known(name) != nil:
			setters[i] = property(name)
		case strings.Contains(name, "."):
			setters[i] = property(strings.TrimSpace(title))
		case setters[i] == nil:
			return nil, fmt.Errorf("the column %q is not known: use %s, or the name of a job property", title, strings.Join(slices.Sorted(maps.Keys(columns)), ", "))
		}
		seen[name] = true
	}
	return setters, nil
}

func (t table) row(setters []setter, cells []string) (row, error) {
	r := row{Job: Job{Submit: -1, Properties: conf.Properties{}}}
	for i, cell := range cells {
		if cell = strings.TrimSpace(cell); cell == "" {
			continue
		}
		if i >= len(setters) || setters[i] == nil {
			return r, fmt.Errorf("%q is in column %d, which has no title: put a cell that holds the separator in quotes", cell, i+1)
		}
		if err := setters[i](&r, cell); err != nil {
			return r, fmt.Errorf("%s is %q: %w", strings.TrimSpace(t.header[i]), cell, err)
		}
	}
	switch {
	case r.Submit < 0 && r.moment.IsZero():
		return r, errors.New("submit is empty: say when the job is submitted")
	case r.maps().Times == nil && r.InputBytes == 0 && (r.maps().Count == nil || *r.maps().Count > 0):
		return r, errors.New("the job's maps have no length: give map_time or input_bytes")
	}
	return r, nil
}
